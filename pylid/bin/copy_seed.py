"""Take the multilingual seed, or the front end that it needs, out of an earlier run's model.

Example:
  pylid copy-seed old/exp/final.lid exp/seed/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.phonefiles import load_recognisers
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--front-end", False, "write the front end instead")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("out", metavar="OUT")


def run(args: Namespace) -> None:
    seed = load_recognisers(args.model).as_seed()
    store.save(args.out, seed.front_end if args.front_end else seed)
    log(f"{args.model}: a seed of {len(seed.multilingual.phones)} phones on {seed.front_end.kind} features")
