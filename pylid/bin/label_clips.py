"""Label audio by a model, in a few rounds, and write a list of the clips that it is sure of.

AUDIO is a folder or a list. The new list's column `source` says that its rows are model-labelled.

Example:
  pylid label-clips exp/final.lid new_calls/ new_calls.tsv
"""

from argparse import Namespace
from pathlib import Path

import pylid
from pylid.bin._labelling import label_clips
from pylid.bin._workers import add_cores_option
from pylid.corpora.lists import write_list
from pylid.corpora.unlabelled import read_unlabelled
from pylid.errors import PylidError
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    add_cores_option(parser)
    parser.option("--skip-unreadable", False, "go on without the clips that cannot be read")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("audio", metavar="AUDIO", type=Path)
    parser.add_argument("list", metavar="NEW_LIST", type=Path)


def run(args: Namespace) -> None:
    if args.list.exists():
        raise PylidError(f"{args.list}: exists, and stays; give the new list another name")
    clips, _ = label_clips(pylid.load(args.model), read_unlabelled(args.audio), args.nj, args.skip_unreadable)
    write_list(args.list, clips)
