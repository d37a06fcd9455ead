"""Score a data directory's clips and cuts with one system: a (subscores, languages) matrix a trial.

A trial with no speech gets an empty matrix.

Example:
  pylid compute-scores exp/mmi/final.mdl data/test ark,t:-
"""

from argparse import Namespace

import numpy as np

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems import System
from pylid.systems.folds import Folds


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--folds", "", "its twins, which score the clips that it has learnt from", metavar="FILE")
    for name in ("model", "data", "wspecifier"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    system: System = store.load_with(args.model, "score", "a system's final.mdl")
    data, folds = FeatureDir(args.data), store.load(args.folds, Folds) if args.folds else Folds((), {})
    trials = share(data.trials, args.job)
    with TableWriter(args.wspecifier) as table:
        for trial in progress(trials, "trials", len(trials)):
            scorer = folds.system_for(trial, system)
            table.write(trial.key, scorer.score(data.features(trial)) if trial.frames else np.zeros((0, 0)))
    log(f"scored {len(trials)} trials, {sum(not trial.frames for trial in trials)} of them with no speech")
