"""Score archives: a (subscores, languages) matrix a trial for a system, and a vector a trial after calibration."""

from collections.abc import Sequence

import numpy as np

from pylid.backend.trials import Trial
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.tables import TableWriter, read_entries


def read_scores(path: PathLike, trials: Sequence[Trial], shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Stacked in the trials' order. A trial with no speech has an empty entry, and gets zeros."""
    entries = {key: entry for key, entry in read_entries(f"ark:{path}") if entry.size}
    if missing := [trial.key for trial in trials if trial.frames and trial.key not in entries]:
        raise PylidError(f"{path}: has no scores for {missing[0]}; give this set's, or run stage 8 again")
    shapes = {entry.shape for entry in entries.values()} | ({shape} if shape else set())
    if not shapes:
        raise PylidError(f"{path}: no clip of this set has any speech; listen to them, or give others")
    if len(shapes) > 1:
        raise PylidError(
            f"{path}: does not fit the model; give its own scores, as in exp/backend/<set>/<system>.ark"
        )
    silent = np.zeros(shapes.pop())
    return np.stack([entries.get(trial.key, silent) for trial in trials])


def write_scores(path: PathLike, trials: Sequence[Trial], scores: np.ndarray) -> None:
    with TableWriter(f"ark:{path}") as table:
        for trial, row in zip(trials, scores, strict=True):
            table.write(trial.key, row)
