"""Check a listed corpus, split its speakers, and write Kaldi data directories.

Writes DATA/train, DATA/dev, DATA/test and one for each added test set; DATA/sets names them, and
DATA/summary.txt holds what is printed.

Example:
  pylid make-data-dirs data/listing data data/findings.1 data/findings.2
"""

import argparse
from pathlib import Path

from pylid.corpora.entries import set_names
from pylid.corpora.findings import read_findings
from pylid.corpora.listing import write_listing
from pylid.corpora.prepare import PrepareSettings, prepare, summary, write_sets
from pylid.options import Parser, settings_from
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.add_settings(PrepareSettings())
    parser.option("--skipped", "", "write a listing of the clips that are skipped, if any", metavar="FILE")
    parser.add_argument("listing", metavar="LISTING", help="from `pylid list-corpus`")
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument(
        "findings", metavar="FINDINGS", nargs="+", help="from every job of `pylid check-audio`"
    )


def run(args: argparse.Namespace) -> None:
    found = read_findings(args.listing, args.findings)
    entries, notes = prepare(found, settings_from(args, PrepareSettings))
    lines = summary(entries, notes)
    write_sets(args.data, entries, lines)
    if args.skipped:
        Path(args.skipped).unlink(missing_ok=True)
        if skipped := [clip for clip, finding in found if finding.problem]:
            write_listing(args.skipped, skipped)
    print("\n".join(lines).encode(errors="backslashreplace").decode(), flush=True)
    log(f"Wrote {len(entries)} utterances in {len(set_names(entries))} data directories")
