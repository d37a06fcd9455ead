"""Write an untrained PPRLM system, with every recogniser of the MODELs as a tokeniser.

A recogniser of all speech, such as the seed, also gets a classifier of its expected counts.

Example:
  pylid pprlm-init 0.mdl exp/seed/final.mdl exp/units/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.phonefiles import load_recognisers
from pylid.hmm.ngrams import MAX_ORDER, Ngrams
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import POOLED
from pylid.systems.pprlm import PprlmSystem, Tokeniser


def add_arguments(parser: Parser) -> None:
    parser.option("--order", MAX_ORDER, "of the longest n-grams", type=bounded(int, 1, MAX_ORDER))
    parser.option(
        "--smoothing", 300.0, "the background's weight, in counts a history", type=bounded(float, 1e-3)
    )
    parser.add_argument("model_out", metavar="MODEL_OUT")
    parser.add_argument("models", metavar="MODEL", nargs="+")


def run(args: Namespace) -> None:
    tokenisers = tuple(
        Tokeniser(each, Ngrams.empty(len(each.phones), args.order, args.smoothing), model.languages == POOLED)
        for model in map(load_recognisers, args.models)
        for each in model.recognisers
    )
    store.save(args.model_out, PprlmSystem((), tokenisers))
    log(f"{len(tokenisers)} tokenisers, {sum(each.discriminative for each in tokenisers)} with a classifier")
