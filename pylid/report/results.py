"""The rows of exp/results.tsv and of the tables that go with it."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.backend.metrics import OUT_OF_SET, Evaluation, Measures, calibration_error, limits_of
from pylid.backend.trials import Trial
from pylid.frontend.cuts import OPENING

WHOLE_CLIPS = "all"
NOT_DURATIONS = {"", OPENING, WHOLE_CLIPS}  # conditions that get no row of their own
KEY_COLUMNS = ("system", "set", "duration")
RESULT_COLUMNS = (*KEY_COLUMNS, "trials", *Measures._fields)
INTERVAL_COLUMNS = (
    *KEY_COLUMNS,
    *(f"{measure}_{end}" for measure in Measures._fields for end in ("low", "high")),
    "out_of_set_trials",
    "open_set_cavg",
    "calibration_error",
)
COLUMNS: dict[str, Sequence[str]] = {
    "report/intervals.tsv": INTERVAL_COLUMNS,
    "report/languages.tsv": (*KEY_COLUMNS, "language", "trials", "error", "eer"),
    "report/det.tsv": (*KEY_COLUMNS, "false_alarms", "misses"),
    "results.tsv": RESULT_COLUMNS,
}
DET_FALSE_ALARMS = np.geomspace(0.001, 0.8, 40)


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def formatted(measures: Measures) -> list[str]:
    return [*map(percent, measures[:3]), f"{measures.cllr:.3f}"]


@dataclass(frozen=True, eq=False)
class Result:
    """One system on one set at one duration."""

    system: str
    set: str
    duration: str
    languages: Sequence[str]
    trials: Sequence[Trial]
    scores: np.ndarray  # (trials, languages), calibrated

    @property
    @functools.lru_cache(maxsize=1)  # noqa: B019  (it is several times the scores: keep only the latest)
    def evaluation(self) -> Evaluation:
        numbers = {language: number for number, language in enumerate(self.languages)}
        labels = np.array([numbers.get(trial.language, OUT_OF_SET) for trial in self.trials])
        return Evaluation(self.scores, labels)

    @functools.cached_property
    def measures(self) -> Measures:
        return self.evaluation.measures()

    @functools.cached_property
    def resampled(self) -> np.ndarray:
        return self.evaluation.resampled(np.array([trial.speaker for trial in self.trials]))

    @property
    def intervals(self) -> tuple[Measures, Measures]:
        return limits_of(self.resampled)

    @functools.cached_property
    def in_set(self) -> np.ndarray:
        return self.evaluation.labels != OUT_OF_SET

    @property
    def key(self) -> list[str]:
        return [self.system, self.set, self.duration]

    def tables(self) -> dict[str, list[Sequence[str]]]:
        """Its rows in each of the files in COLUMNS."""
        return {
            "report/intervals.tsv": [self.interval_row()],
            "report/languages.tsv": list(self.language_rows()),
            "report/det.tsv": list(self.det_rows()),
            "results.tsv": [self.row()],
        }

    def row(self) -> list[str]:
        return [*self.key, str(self.in_set.sum()), *formatted(self.measures)]

    def interval_row(self) -> list[str]:
        limits = [limit for pair in zip(*map(formatted, self.intervals), strict=True) for limit in pair]
        miscalibration = calibration_error(self.scores[self.in_set], self.evaluation.labels[self.in_set])
        return [
            *self.key,
            *limits,
            str((~self.in_set).sum()),
            percent(self.evaluation.open_set_cavg()),
            percent(miscalibration),
        ]

    def language_rows(self) -> Iterator[list[str]]:
        for number, eer in enumerate(self.evaluation.language_eers()):
            if (own := self.evaluation.labels == number).any():
                yield [
                    *self.key,
                    self.languages[number],
                    str(own.sum()),
                    percent(self.evaluation.wrong[own].mean()),
                    percent(eer),
                ]

    def det_rows(self) -> Iterator[list[str]]:
        curve = self.evaluation.mean_misses(DET_FALSE_ALARMS)
        for false_alarms, misses in zip(DET_FALSE_ALARMS, curve, strict=True):
            yield [*self.key, percent(false_alarms), percent(misses)]


def results_of(
    set_name: str, languages: Sequence[str], trials: Sequence[Trial], scores: Mapping[str, np.ndarray]
) -> Iterator[Result]:
    """For each system: the whole clips, then each duration that the set has."""
    conditions = np.array([trial.condition for trial in trials])
    durations = sorted(set(conditions.tolist()) - NOT_DURATIONS, key=lambda name: (len(name), name))
    groups = {WHOLE_CLIPS: np.array([not trial.pieces for trial in trials])}
    for duration in durations:
        groups[duration] = conditions == duration
    for system, matrix in scores.items():
        for duration, rows in groups.items():
            chosen = [trials[row] for row in np.flatnonzero(rows).tolist()]
            yield Result(system, set_name, duration, languages, chosen, matrix[rows])
