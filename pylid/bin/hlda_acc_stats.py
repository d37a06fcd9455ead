"""Gather full-covariance statistics, with each Gaussian of each language as a class.

Example:
  pylid hlda-acc-stats --job=1/2 exp/ml/final.mdl data/train 1.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir
from pylid.gmm.hlda import FullAccumulator
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.gmm import GmmSystem


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model = store.load(args.model, GmmSystem)
    accumulator = FullAccumulator(model.gmms)
    for _, language, frames in progress(
        FeatureDir(args.data).labelled(args.job, model.languages, model.features), "clips"
    ):
        accumulator.add(language, frames)
    stats = accumulator.stats()
    store.save(args.accs, stats)
    log(f"{stats.counts.sum():.0f} frames in {len(stats.counts)} classes")
