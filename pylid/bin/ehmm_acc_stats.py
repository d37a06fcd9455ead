"""Count the transitions between each language's Gaussians, never across removed silence.

MODEL is a GMM system, whose weights then stand for the transitions, or an ergodic one.

Example:
  pylid ehmm-acc-stats --job=1/2 exp/mmi/final.mdl data/train 1.acc
"""

from argparse import Namespace

import numpy as np

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir
from pylid.frontend.speech import runs
from pylid.hmm.ergodic import TransitionAccumulator
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.ergodic import ErgodicSystem, as_ergodic
from pylid.systems.gmm import GmmSystem


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model, data = as_ergodic(store.load(args.model, GmmSystem, ErgodicSystem)), FeatureDir(args.data)
    accumulator = TransitionAccumulator(model.hmms)
    for clip, language, frames in progress(
        data.labelled(args.job, model.languages, model.acoustic.features), "clips"
    ):
        ends = np.cumsum(np.diff(runs(data.read(clip, "vad") > 0))) * len(frames) // clip.frames
        for segment in np.split(model.acoustic.project(frames), ends[:-1]):
            accumulator.add(language, segment)
    stats = accumulator.stats()
    store.save(args.accs, stats)
    log(f"{stats.frames:.0f} frames")
