"""Sum a linear system's statistics and fit it, afresh or by adapting an earlier one.

With --init the statistics must cover all of that model's languages; any others are added.

Example:
  pylid pretrained-est --folds=exp/pretrained/folds.mdl exp/pretrained/final.mdl 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.backgrounds import background_for
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.pretrained import PretrainedSystem
from pylid.systems.pretrained_training import Estimator, FoldedStats


def add_arguments(parser: Parser) -> None:
    parser.option("--shrinkage", 0.4, "of the covariance, towards its diagonal", type=bounded(float, 1e-3, 1))
    parser.option("--init", "", "the pretrained system to adapt", metavar="MODEL")
    parser.option(
        "--relevance", 100.0, "the most clips a language that it counts as", type=bounded(float, 1e-3)
    )
    parser.option("--folds", "", "write its twins, each without one fold of the speakers", metavar="FILE")
    parser.add_argument("model", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    stats = store.load_sum(args.accs, FoldedStats)
    prior = store.load(args.init, PretrainedSystem) if args.init else None
    background = background_for(stats.folds["0"].encoder)
    system, folds = Estimator(args.shrinkage, background, prior, args.relevance).cross_validated(stats)
    store.save(args.model, system)
    if args.folds:
        store.save(args.folds, folds)
    owners = ", ".join(folds.own_microphones)
    ignoring = f"; it ignores the microphones that set apart {owners}" if owners else ""
    log(f"{len(system.languages)} languages, from {len(stats.clips)} clips{ignoring}")
