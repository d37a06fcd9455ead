"""Calibrate other tools' scores of whole clips, and fuse them with the model's default system.

They are fitted on the first DATA, which is dev, and its own scores come from fits that left out the speaker. It reads
BACKEND/<set>/<default>.ark, and writes each NAME.ark beside it, and one for the fusion of all.

Example:
  pylid fuse-scores --scores=xvector=xvector.tsv exp/final.lid exp/backend data/dev data/test
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

import pylid
from pylid.backend.metrics import balanced_weights
from pylid.backend.training import Calibrator, Scored
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.outside import by_key, read_outside
from pylid.data.scores import read_scores, write_scores, write_spoken
from pylid.options import Parser, assignment
from pylid.progress import log
from pylid.systems.table import WITH_OUTSIDE


def add_arguments(parser: Parser) -> None:
    text = "a table with a header of languages, or an archive of vectors"
    parser.option(
        "--scores", None, text, metavar="NAME=PATH", required=True, action="append", type=assignment
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("backend", metavar="BACKEND", type=Path)
    parser.add_argument("sets", metavar="DATA", type=Path, nargs="+")


def as_logs(scores: np.ndarray) -> np.ndarray:
    """Calibration is linear, and so wants the logs of what are plainly probabilities."""
    are_probabilities = (scores >= 0).all() and np.allclose(scores.sum(axis=-1), 1, atol=0.02)
    return np.log(scores.clip(1e-10)) if are_probabilities else scores


def run(args: Namespace) -> None:
    model, paths = pylid.load(args.model), {name: Path(path) for name, path in args.scores}
    sets = [FeatureDir(data).clips for data in args.sets]
    # A file's name must tell a clip from those of every set.
    sources = {key: source for data in args.sets for key, source in read_sources(data).items()}
    raw = {}
    for name, path in paths.items():
        found = by_key(path, read_outside(path, model.languages), sources)
        scores = as_logs(np.array([found[clip.key] for clips in sets for clip in clips]))
        # Calibration expects small biases, and another tool may favour a language by any amount.
        raw[name] = (
            scores - balanced_weights(np.array([clip.language for clip in sets[0]])) @ scores[: len(sets[0])]
        )
    own = (args.backend / data.name / f"{model.default}.ark" for data in args.sets)
    raw[model.default] = np.concatenate([*map(read_scores, own, sets)])
    ends = np.cumsum([len(clips) for clips in sets])
    dev, *tests = (
        Scored(clips, {name: each[end - len(clips) : end, None] for name, each in raw.items()})
        for clips, end in zip(sets, ends, strict=True)
    )
    calibrator = Calibrator(model.languages, dev)
    fits = {name: calibrator.fit([name]) for name in paths} | {WITH_OUTSIDE: calibrator.fit(raw)}
    for name, fit in fits.items():
        write_spoken(args.backend / args.sets[0].name / f"{name}.ark", dev.trials, fit.of_dev)
        for data, (clips, inputs) in zip(args.sets[1:], tests, strict=True):
            seconds = np.array([clip.seconds for clip in clips])
            write_scores(
                args.backend / data.name / f"{name}.ark", clips, fit.calibration.apply(inputs, seconds)
            )
    log(f"{WITH_OUTSIDE} uses {', '.join(fits[WITH_OUTSIDE].calibration.inputs)}")
