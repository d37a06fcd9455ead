"""Grow a GMM for each language by splitting, on a sample of its speech, and write its statistics.

Jobs share the languages; `pylid lid-est` joins their statistics into the first model.

Example:
  pylid lid-init-stats --gaussians=128 data/train 0.acc
"""

from argparse import Namespace

import numpy as np

from pylid.data import store
from pylid.data.datadir import add_job_option, job_share
from pylid.data.featuredir import FeatureDir, spread_sample
from pylid.errors import PylidError
from pylid.gmm.ml import FRAMES_A_GAUSSIAN, automatic_size, grow
from pylid.gmm.model import Stats
from pylid.io.tables import read_matrix
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import FEATURES, POOLED, GmmStats, Projection

MAX_GAUSSIANS, MAX_SAMPLE_FRAMES = 8192, 400_000


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--gaussians",
        0,
        "in each mixture; 0 chooses from the amount of speech",
        type=bounded(int, 0, MAX_GAUSSIANS),
    )
    parser.option("--pooled", False, "grow one background model for all the languages")
    parser.option("--variance-floor", 0.3, "as a share of the data's variance", type=bounded(float, 0, 1))
    parser.option("--features", FEATURES, "train on DATA/<features>.scp")
    parser.option("--transform", "", "a matrix to apply to the features", metavar="FILE")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("accs", metavar="ACCS")


def run(args: Namespace) -> None:
    data, project = FeatureDir(args.data), Projection(read_matrix(args.transform) if args.transform else None)
    speech, step = list(data.language_frames.values()), data.frames_a_row(args.features)
    gaussians = args.gaussians or automatic_size([frames // step for frames in speech], args.pooled)
    languages = POOLED if args.pooled else data.languages
    wanted = min(FRAMES_A_GAUSSIAN * gaussians, MAX_SAMPLE_FRAMES) * step
    dimension = project(data.read(next(clip for clip in data.clips if clip.frames), args.features)).shape[1]
    shape = (len(languages), gaussians, dimension)
    counts, sums, squares, objective, total = np.zeros(shape[:2]), np.zeros(shape), np.zeros(shape), 0.0, 0.0
    for number in job_share(range(len(languages)), [1] * len(languages), args.job):
        clips = spread_sample(
            [clip for clip in data.clips if args.pooled or clip.language == languages[number]], 4 * wanted
        )
        stride = max(1, sum(clip.frames for clip in clips) // wanted)  # more voices, fewer frames of each
        frames = np.concatenate([project(data.read(clip, args.features)[::stride].copy()) for clip in clips])
        if len(frames) < gaussians:
            raise PylidError(
                f"{args.data}: {languages[number]} has {len(frames)} frames of speech, "
                f"too few for {gaussians} Gaussians; ask for fewer"
            )
        grown = grow(frames, gaussians, args.variance_floor)
        counts[number], sums[number], squares[number] = grown.counts[0], grown.sums[0], grown.squares[0]
        objective, total = objective + grown.objective, total + grown.frames
    store.save(args.accs, GmmStats(languages, Stats(counts, sums, squares, objective, total), args.features))
    log(f"grew {gaussians} Gaussians on {total:.0f} frames")
