"""Copy the tables of some of a data directory's clips, for the steps after stage 2 to train on or score.

The copy points at the same archives, and has no cuts.

Example:
  pylid subset-clips --languages=de,en --source=mobile --clips=1000 data/train data/train_1000
"""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from pylid.data.featuredir import CUTS
from pylid.errors import PylidError
from pylid.hashing import stable_hash
from pylid.io.keyed import read_table, write_table
from pylid.options import Parser, bounded
from pylid.progress import log

TABLES = ("utt2lang", "utt2spk", "utt2num_frames", "text", "vad.scp", "feats.scp", "mfcc.scp")


def add_arguments(parser: Parser) -> None:
    parser.option("--languages", "", "keep these, such as de,en; by default all")
    parser.option("--source", "", "keep the clips with this in the corpus's column `source`")
    parser.option("--clips", 0, "keep this many, equally of each language; 0 for all", type=bounded(int, 0))
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("out", metavar="OUT", type=Path)


def run(args: Namespace) -> None:
    if args.out.resolve() == args.data.resolve() or (args.out / "wav.scp").exists():
        raise PylidError(f"{args.out}: is a whole data directory; give a new folder for the subset")
    sources = read_table(args.data / "utt2source") if args.source else {}
    keys = defaultdict(list)
    for key, language in read_table(args.data / "utt2lang").items():
        if sources.get(key, "") == args.source:
            keys[language].append(key)
    languages = args.languages.split(",") if args.languages else sorted(keys)
    if missing := [language for language in languages or ["any language"] if not keys[language]]:
        raise PylidError(f"{args.data}: has no such clips in {missing[0]}; check --languages and --source")
    # By a hash, so that a smaller subset lies within a larger one.
    each = max(args.clips // len(languages), 1) if args.clips else None
    kept = [key for language in languages for key in sorted(keys[language], key=stable_hash)[:each]]
    (args.out / CUTS).mkdir(parents=True, exist_ok=True)
    for name in (name for name in TABLES if (args.data / name).exists()):
        table = read_table(args.data / name)
        write_table(args.out / name, {key: table[key] for key in kept if key in table})
        if (args.data / CUTS / name).exists():
            write_table(args.out / CUTS / name, {})
    log(f"{args.out}: {len(kept)} clips in {len(languages)} languages")
