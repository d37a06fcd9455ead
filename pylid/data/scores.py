"""Score archives: a (subscores, languages) matrix a trial for a system, and a vector a trial after calibration."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pylid.backend.training import Scored
from pylid.backend.trials import Trial
from pylid.data.featuredir import FeatureDir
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


def read_raw(scorers: Iterable[tuple[str, str]], data: FeatureDir, name: str = "") -> Scored:
    """A set's scores by each scorer, given as its name and its folder. They lie under the set's `name`."""
    trials, name = data.trials, name or data.path.name
    return Scored(
        trials,
        {
            scorer: read_scores(Path(folder, "scores", name, "scores.ark"), trials)
            for scorer, folder in scorers
        },
    )


def write_spoken(path: PathLike, trials: Sequence[Trial], scores: np.ndarray) -> None:
    """From the scores of those with speech. The others get zeros."""
    everyone = np.zeros((len(trials), scores.shape[1]))
    everyone[[trial.frames > 0 for trial in trials]] = scores
    write_scores(path, trials, everyone)


def write_scores(path: PathLike, trials: Sequence[Trial], scores: np.ndarray) -> None:
    with TableWriter(f"ark:{path}") as table:
        for trial, row in zip(trials, scores, strict=True):
            table.write(trial.key, row)
