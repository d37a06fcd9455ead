"""Gather MMI or MCE statistics for all the languages in one pass, and score DEV with the same model.

Example:
  pylid mmi-acc-stats --job=1/2 exp/map/final.mdl data/train data/dev 1.acc
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir
from pylid.gmm.mmi import Criterion, MmiAccumulator
from pylid.options import Parser, settings_from
from pylid.progress import log, progress
from pylid.systems.gmm import DiscriminativeStats, GmmSystem


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.add_settings(Criterion())
    for name in ("model", "data", "dev", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model, data = store.load(args.model, GmmSystem), FeatureDir(args.data)
    rows_a_segment = max(args.segment_frames // data.frames_a_row(model.features), 1)
    criterion = replace(settings_from(args, Criterion), segment_frames=rows_a_segment)
    accumulator = MmiAccumulator(model.gmms, criterion)
    even_share = sum(data.language_frames.values()) / len(data.languages)
    for clip, language, frames in progress(data.labelled(args.job, model.languages, model.features), "clips"):
        accumulator.add(language, model.project(frames), even_share / data.language_frames[clip.language])
    rows = [
        np.r_[language, model.score({model.features: segment})[0]]
        for _, language, frames in FeatureDir(args.dev).labelled(args.job, model.languages, model.features)
        for segment in criterion.segments(frames)
    ]
    stats, dev_scores = accumulator.stats(), np.reshape(rows, (-1, 1 + len(model.languages)))
    store.save(args.accs, DiscriminativeStats(model.languages, stats, {str(args.job[0]): dev_scores}))
    log(
        f"{stats.difference.frames:.0f} weighted frames, objective {stats.difference.objective_per_frame:.4f} a frame"
    )
