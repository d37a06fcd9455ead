"""Write the end-pointer that stage 1 applies and the final model keeps.

Example:
  pylid make-endpointer --kind=level exp/vad/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.endpointers import KINDS, built_in_endpointer, load_endpointer
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--kind", KINDS[0], "the built-in speech detector, or by level", choices=KINDS)
    parser.add_argument(
        "--model",
        "--recogniser",
        default="",
        help="in their place, a detector.mdl of your own or an earlier run's phone recogniser",
    )
    parser.add_argument("endpointer", metavar="ENDPOINTER")


def run(args: Namespace) -> None:
    store.save(args.endpointer, load_endpointer(args.model) if args.model else built_in_endpointer(args.kind))
    log(f"end-pointer: {args.model or args.kind}")
