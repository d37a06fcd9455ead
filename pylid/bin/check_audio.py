"""Decode the clips of a listing, and write each one's length and checksum, or why it cannot be read.

Unreadable clips do not fail this program: `pylid make-data-dirs` reports those of all jobs at once.

Example:
  pylid check-audio --job=1/2 data/listing data/findings.1
"""

import argparse

from pylid.corpora.findings import examine, write_findings
from pylid.corpora.listing import read_listing
from pylid.data.datadir import add_job_option
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.add_argument("listing", metavar="LISTING", help="from `pylid list-corpus`")
    parser.add_argument("findings", metavar="FINDINGS")


def run(args: argparse.Namespace) -> None:
    clips = read_listing(args.listing, args.job)
    findings = list(progress(examine(clip.source for _, clip in clips), "checking audio", len(clips)))
    write_findings(args.findings, zip((digest for digest, _ in clips), findings, strict=True))
    hours = sum(finding.seconds for finding in findings) / 3600
    unreadable = sum(bool(finding.problem) for finding in findings)
    log(f"Checked {len(clips)} clips, {hours:.2f} hours; {unreadable} cannot be read")
