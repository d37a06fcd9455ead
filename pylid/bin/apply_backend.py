"""Turn a set's raw scores into each system's calibrated log-likelihoods, in OUT/<system>.ark.

Example:
  pylid apply-backend --scorer=mmi=exp/mmi exp/final.lid data/test exp/backend/test
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

import pylid
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_raw, write_scores
from pylid.errors import PylidError
from pylid.options import Parser, assignment
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    help_text = "a system whose scores are in FOLDER/scores/<set>/scores.ark"
    parser.option(
        "--scorer", None, help_text, metavar="NAME=FOLDER", required=True, action="append", type=assignment
    )
    for name in ("model", "data", "out"):
        parser.add_argument(name, metavar=name.upper(), type=Path)


def run(args: Namespace) -> None:
    model, data = pylid.load(args.model), FeatureDir(args.data)
    trials = data.trials
    folders, seconds = dict(args.scorer), np.array([trial.seconds for trial in trials])
    if missing := ", ".join(sorted(model.scorers.keys() - folders.keys())):
        raise PylidError(f"{args.model}: needs the scores of {missing}; add a --scorer for each")
    raw = read_raw(folders.items(), data).raw if seconds.any() else {}
    args.out.mkdir(parents=True, exist_ok=True)
    for system, calibration in model.calibrations.items():
        scores = (
            model.calibrate(calibration, raw, seconds)
            if raw
            else np.zeros((len(trials), len(model.languages)))
        )
        write_scores(args.out / f"{system}.ark", trials, scores)
    log(f"{args.data}: {len(trials)} trials, {len(model.systems)} systems")
