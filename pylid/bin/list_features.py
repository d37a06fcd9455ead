"""Print the names of the features that a system reads.

Example:
  pylid list-features exp/mmi/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL")


def run(args: Namespace) -> None:
    print(*store.load_with(args.model, "score", "a system's final.mdl").feature_names)
