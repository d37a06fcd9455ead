"""Write the list of a published corpus, for `./run.sh --corpus LIST` or `--test NAME=LIST`.

The list points at the audio where it is. No speaker is in two splits.

Example:
  pylid prepare-corpus --languages=de,nl,sv --hours=10 commonvoice /data/cv-corpus-17.0 cv.tsv
"""

import argparse
from collections import Counter
from pathlib import Path

from pylid.corpora import callfriend, commonvoice, fleurs, lre03, speechdat, voxlingua
from pylid.corpora.layouts import Item, Wanted, language_label
from pylid.corpora.lists import write_list
from pylid.corpora.selection import cap_hours, settle_splits, thin_splits
from pylid.errors import PylidError
from pylid.options import Parser, bounded
from pylid.progress import log

READERS = {
    "callfriend": callfriend.read,
    "commonvoice": commonvoice.read,
    "fleurs": fleurs.read,
    "lre03": lre03.read,
    "speechdat": speechdat.read,
    "voxlingua107": voxlingua.read,
}


def add_arguments(parser: Parser) -> None:
    hours = bounded(float, 0)
    parser.option("--languages", "", "the labels to keep, such as de,nl (default: all)")
    parser.option(
        "--hours", None, "training hours a language, balanced over speakers (default: all)", type=hours
    )
    parser.option("--held-out-hours", None, "the same for dev and for test, each", type=hours)
    parser.option(
        "--small-set", False, "callfriend: train on segments over 2 s, 1 h a language unless --hours"
    )
    parser.option(
        "--lexicon-dir", None, "speechdat: receives <language>.txt (default: lexicon/ beside LIST)", type=Path
    )
    parser.add_argument("kind", metavar="KIND", choices=READERS, help=", ".join(READERS))
    parser.add_argument(
        "folders", metavar="FOLDER", nargs="+", type=Path, help="the unpacked corpus or its parts"
    )
    parser.add_argument("list", metavar="LIST", type=Path, help="the .tsv file to write")


def _check(args: argparse.Namespace) -> None:
    if args.list.suffix.lower() != ".tsv" or args.list.is_dir():
        raise PylidError(
            f"{args.list}: the last argument is the list to write; give a name that ends in .tsv"
        )
    if args.small_set and args.kind != "callfriend":
        raise PylidError("--small-set is for callfriend; use --hours")
    if args.lexicon_dir and args.kind != "speechdat":
        raise PylidError("only speechdat has lexicons; leave out --lexicon-dir")


def _read(args: argparse.Namespace) -> list[Item]:
    wanted = Wanted({language_label(code) for code in args.languages.replace(",", " ").split()})
    found = (item for folder in args.folders for item in READERS[args.kind](folder, wanted))
    items = list({item.clip.source: item for item in found}.values())  # folders may overlap
    folders = ", ".join(map(str, args.folders))
    if missing := set(wanted.languages) - {item.clip.language for item in items}:
        raise PylidError(f"{folders}: no clips of {', '.join(sorted(missing))}; correct --languages")
    if not items:
        raise PylidError(f"{folders}: has the layout of {args.kind} but no clips; unpack all of the corpus")
    return items


def run(args: argparse.Namespace) -> None:
    _check(args)
    items = settle_splits(_read(args))
    hours = {"train": args.hours, "dev": args.held_out_hours, "test": args.held_out_hours}
    if args.small_set:
        items = list(callfriend.segment_training(items))
        hours["train"] = callfriend.SMALL_SET_HOURS if args.hours is None else args.hours
    clips = [item.clip for item in cap_hours(items, hours)]
    if not clips:
        raise PylidError("the options leave no clips; raise --hours or --held-out-hours")
    args.list.parent.mkdir(parents=True, exist_ok=True)
    if args.kind == "speechdat":
        speechdat.write_lexicons(items, args.lexicon_dir or args.list.parent / "lexicon")
    write_list(args.list, clips)
    for remark in thin_splits(clips):
        log(remark)
    counts = Counter(clip.split for clip in clips)
    sizes = ", ".join(f"{counts[split]} {split}" for split in hours)
    languages = {clip.language for clip in clips}
    log(f"Listed {len(clips)} clips ({sizes}) in {len(languages)} languages: {args.list}")
