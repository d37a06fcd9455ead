"""Sum the tokenisers' statistics, and add them to a PPRLM system: an untrained one, or one to adapt.

Example:
  pylid pprlm-est 0.mdl exp/pprlm/final.mdl 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.pprlm import PprlmSystem, TokenStats, estimate


def add_arguments(parser: Parser) -> None:
    parser.option("--penalty", 0.5, "of the classifiers' ridge regression", type=bounded(float, 1e-2))
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("model_out", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    total = store.load_sum(args.accs, TokenStats)
    store.save(args.model_out, estimate(store.load(args.model, PprlmSystem), total, args.penalty))
    tokens = sum(int(each.counts.sum()) for each in total.trigrams.values())
    examples = sum(len(batch.labels) for batch in total.examples.values())
    log(f"{len(total.languages)} languages, {tokens} tokens, {examples} segments")
