"""Sum the statistics of bn-quadratic and fit it, afresh or by adapting an earlier one.

Example:
  pylid quadratic-est exp/bn-quadratic/final.mdl 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.quadratic import QuadraticStats, QuadraticSystem, estimate


def add_arguments(parser: Parser) -> None:
    parser.option("--penalty", 0.3, "of the ridge regression", type=bounded(float, 1e-2))
    parser.option("--init", "", "the system to adapt", metavar="MODEL")
    parser.option("--folds", "", "write its twins, each without one fold of the speakers", metavar="FILE")
    parser.add_argument("model", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    stats = store.load_sum(args.accs, QuadraticStats)
    prior = store.load(args.init, QuadraticSystem) if args.init else None
    system, folds = estimate(stats, args.penalty, prior)
    store.save(args.model, system)
    if args.folds:
        store.save(args.folds, folds)
    log(
        f"{len(stats.languages)} languages, {sum(len(each.labels) for each in stats.examples.values())} segments"
    )
