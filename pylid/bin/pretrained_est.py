"""Sum the pretrained system's statistics and fit it, afresh or by adapting an earlier one.

With --init the statistics must cover all of that model's languages; any others are added.

Example:
  pylid pretrained-est exp/pretrained/final.mdl 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.pretrained import PretrainedStats, PretrainedSystem, adapt, estimate


def add_arguments(parser: Parser) -> None:
    parser.option("--shrinkage", 0.4, "of the covariance, towards its diagonal", type=bounded(float, 1e-3, 1))
    parser.option("--init", "", "the pretrained system to adapt", metavar="MODEL")
    parser.option(
        "--relevance", 100.0, "the most clips a language that it counts as", type=bounded(float, 1e-3)
    )
    parser.add_argument("model", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    stats = store.load_sum(args.accs, PretrainedStats)
    if args.init:
        system = adapt(store.load(args.init, PretrainedSystem), stats, args.shrinkage, args.relevance)
    else:
        system = estimate(stats, args.shrinkage)
    store.save(args.model, system)
    log(f"{len(system.languages)} languages, from {stats.clips.sum():.0f} clips")
