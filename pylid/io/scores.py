"""Score archives: a (views, languages) matrix a trial for a system, and a vector a trial after calibration."""

from collections.abc import Sequence

import numpy as np

from pylid.errors import PylidError
from pylid.frontend.cuts import Trial
from pylid.io.files import PathLike
from pylid.io.tables import TableWriter, read_entries


def read_scores(path: PathLike, trials: Sequence[Trial]) -> np.ndarray:
    """Stacked in the trials' order. A trial with no speech has an empty entry, and gets zeros."""
    entries = dict(read_entries(f"ark:{path}"))
    if missing := [trial.key for trial in trials if trial.key not in entries]:
        raise PylidError(
            f"{path}: has no scores for {missing[0]} ({len(missing)} in all); run stage 8 with --force true"
        )
    if not any(entry.size for entry in entries.values()):
        raise PylidError(f"{path}: no clip of this set has any speech; listen to them, or leave the set out")
    silent = np.zeros_like(max(entries.values(), key=np.size))
    return np.stack([entries[trial.key] if entries[trial.key].size else silent for trial in trials])


def write_scores(path: PathLike, trials: Sequence[Trial], scores: np.ndarray) -> None:
    with TableWriter(f"ark:{path}") as table:
        for trial, row in zip(trials, scores, strict=True):
            table.write(trial.key, row)
