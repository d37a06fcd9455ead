"""List a corpus's clips, with each file's size and time of change, without decoding any.

CORPUS is a list (CSV, TSV, JSON lines or .xlsx, with the columns path and language), a folder of
<language>/<audio>, a Kaldi data directory, or a folder of those. The listing changes only when the corpus does.

Example:
  pylid list-corpus --test calls=calls.tsv corpus.tsv data/listing
"""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path

from pylid.corpora.labels import SPLITS
from pylid.corpora.listing import write_listing
from pylid.corpora.prepare import MARK
from pylid.corpora.reading import read_corpus
from pylid.corpora.unlabelled import read_unlabelled
from pylid.errors import PylidError
from pylid.experiment.stamps import Step
from pylid.options import Parser
from pylid.progress import log


def named_path(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not path or not re.fullmatch(r"\w[-\w]{0,63}", name):
        raise argparse.ArgumentTypeError(
            f"expected NAME=PATH, the name of letters, digits, - and _, not {text!r}"
        )
    return name, path


def add_arguments(parser: Parser) -> None:
    parser.option(
        "--test",
        None,
        "add a corpus as a test set; may be repeated",
        type=named_path,
        action="append",
        metavar="NAME=PATH",
    )
    parser.option("--unlabelled", "", "add a folder or a list of clips with no languages", metavar="PATH")
    parser.option("--called-from", ".", "where a wav.scp's relative paths are first sought", metavar="FOLDER")
    parser.option(
        "--step", "", "stage 0's folder: what the recipe wrote is no part of a corpus", metavar="FOLDER"
    )
    parser.add_argument("corpus", metavar="CORPUS")
    parser.add_argument("listing", metavar="LISTING")


def written_by(step: str) -> set[Path]:
    """The data directories that stage 0 wrote. They lie inside a corpus whose folder is called `data`."""
    marks = (Path(path) for path in Step(step).claimed if Path(path).name == MARK)
    return {mark.parent.resolve() for mark in marks if mark.exists()}


def run(args: argparse.Namespace) -> None:
    ours = written_by(args.step) if args.step else set()
    corpus, listing = Path(args.corpus).absolute(), Path(args.listing).absolute()
    tests = [(name, Path(path).absolute()) for name, path in args.test or []]
    unlabelled = Path(args.unlabelled).absolute() if args.unlabelled else None
    os.chdir(args.called_from)
    clips = read_corpus(corpus, ours, run_commands=True)
    for name, path in tests:
        if name.lower() in {*SPLITS, "sets", *(clip.split.lower() for clip in clips)}:
            raise PylidError(f"--test {name}={path}: the name {name} is taken; choose another")
        clips += [replace(clip, split=name) for clip in read_corpus(path, ours, run_commands=True)]
    if unlabelled:
        clips += read_unlabelled(unlabelled, run_commands=True)
    write_listing(listing, clips)
    log(f"Listed {len(clips)} clips")
