"""Gather ML statistics: each language's GMM on that language's clips.

Example:
  pylid lid-acc-stats --job=1/2 exp/ml/final.mdl data/train 1.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir
from pylid.gmm.accumulate import Accumulator
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.gmm import POOLED, GmmStats, GmmSystem


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--adapt", False, "give each of DATA's languages a copy of the model's GMM for it, for MAP")
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model, data = store.load(args.model, GmmSystem), FeatureDir(args.data)
    if args.adapt:
        model = model.for_languages(data.languages)
    pooled = model.languages == POOLED
    accumulator = Accumulator(model.gmms)
    for _, language, frames in progress(
        data.labelled(args.job, data.languages if pooled else model.languages, model.features), "clips"
    ):
        accumulator.add(0 if pooled else language, model.project(frames))
    stats = accumulator.stats()
    store.save(args.accs, GmmStats(model.languages, stats, model.features))
    log(f"{stats.frames:.0f} frames, log-likelihood {stats.objective_per_frame:.4f} a frame")
