"""Write a data directory with the clips of FIRST, and those of SECOND that are in its languages.

Example:
  pylid combine-data --labels=exp/self_training/utt2lang data/train data/train.unlabelled data/more
"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from pylid.answers import UNKNOWN
from pylid.corpora.labels import MODEL_LABELLED
from pylid.data.datadir import read_data_dir, write_data_dir
from pylid.errors import PylidError
from pylid.io.keyed import read_table
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--labels", "", "take only the clips in this utt2lang, which a model wrote", metavar="FILE")
    parser.add_argument("first", metavar="FIRST", type=Path)
    parser.add_argument("others", metavar="SECOND", type=Path, nargs="*")
    parser.add_argument("out", metavar="OUT", type=Path)


def run(args: Namespace) -> None:
    folders = [args.first, *args.others]
    if args.out.resolve() in {folder.resolve() for folder in folders}:
        raise PylidError(f"{args.out}: is one of the inputs; give a new folder")
    clips, others = read_data_dir(args.first), [clip for data in args.others for clip in read_data_dir(data)]
    if args.labels:
        labels = read_table(args.labels)
        others = [
            replace(each, language=labels[each.key], origin=MODEL_LABELLED)
            for each in others
            if each.key in labels
        ]
    languages = {clip.language for clip in clips} | {UNKNOWN}
    added = [clip for clip in others if clip.language in languages]
    checksums = {
        key: value for folder in folders for key, value in read_table(folder / "utt2checksum").items()
    }
    write_data_dir(args.out, clips + added, checksums)
    left = f"; {len(others) - len(added)} in other languages are left out" if len(added) < len(others) else ""
    log(f"{args.out}: {len(clips)} clips, and {len(added)} more{left}")
