"""Write the end-pointer that stage 1 applies and the final model keeps.

Example:
  pylid make-endpointer exp/vad/final.mdl
"""

from argparse import Namespace

from pylid.frontend.endpoint import EnergyEndpointer
from pylid.io import store
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.add_argument("endpointer", metavar="ENDPOINTER")


def run(args: Namespace) -> None:
    store.save(args.endpointer, EnergyEndpointer())
    log("end-pointing by level and change of spectrum")
