"""Error, EER, DET points, Cavg and Cllr.

Scores are (trials, languages) natural-log likelihoods. Labels index the languages, and OUT_OF_SET marks a
trial of any other. Measures take (trials, weightings) weights, which is how the bootstrap does all its draws at once.
"""

from typing import NamedTuple

import numpy as np

from pylid.backend.posteriors import log_likelihood_ratios, log_posteriors, top_probabilities

OUT_OF_SET = -1
NO_DECISION = -2  # unlike any label, so it is always wrong
TARGET_PRIOR, OPEN_SET_PRIOR = 0.5, 0.2  # NIST LRE 2007
ACCEPT_ABOVE = 1e-9  # the Bayes threshold is 0, but the ratio of equal scores may round either way
BOOTSTRAP_DRAWS = 400
WEIGHTS_AT_ONCE = 1 << 18  # they stay in cache
RELIABILITY_BINS = 5


class Measures(NamedTuple):
    """Shares from 0 to 1, and Cllr in bits."""

    error: float
    eer: float
    cavg: float
    cllr: float


def decisions(scores: np.ndarray) -> np.ndarray:
    """The best language of each trial. Equal scores, as a clip with no speech has, name none."""
    return np.where(np.ptp(scores, axis=1) > 0, scores.argmax(axis=1), NO_DECISION)


def balanced_weights(groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Weights that sum to 1, and to the same in every group that has any."""
    weights = np.ones(len(groups)) if weights is None else weights
    group = np.unique(groups, return_inverse=True)[1]
    totals = np.bincount(group, weights)
    return weights / totals.clip(1e-30)[group] / np.count_nonzero(totals)


class Detector:
    """One language's trials, sorted once for any number of weightings."""

    def __init__(self, ratios: np.ndarray, is_target: np.ndarray) -> None:
        order = np.argsort(ratios, kind="stable")
        # A threshold lies under all trials, and over each distinct score: ties fall on one side.
        thresholds = np.r_[-np.inf, np.unique(ratios)]
        self._sides = [
            (trials, ratios[trials].searchsorted(thresholds, "right"))
            for trials in (order[is_target[order]], order[~is_target[order]])
        ]

    def det_points(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Misses and false alarms as the threshold rises; NaN if a side has no trials."""
        rejected = []
        for trials, under_each_threshold in self._sides:
            sums = np.zeros((len(trials) + 1, *weights.shape[1:]))
            np.cumsum(weights[trials], axis=0, out=sums[1:])
            with np.errstate(invalid="ignore"):
                rejected.append((sums / sums[-1])[under_each_threshold])
        return rejected[0], 1 - rejected[1]

    def eer(self, weights: np.ndarray) -> np.ndarray:
        """Where the line through the DET points has as many misses as false alarms."""
        misses, false_alarms = self.det_points(weights)
        gap = misses - false_alarms
        crossing = (gap >= 0).argmax(axis=0)
        around = np.array([crossing - 1, crossing])
        (short, over), (before, after) = (np.take_along_axis(each, around, axis=0) for each in (gap, misses))
        return before + (after - before) * short / (short - over)


def _mean_where(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Along the first axis; NaN where nothing counts."""
    with np.errstate(invalid="ignore"):
        return np.where(counted, values, 0).sum(axis=0) / counted.sum(axis=0)


class Evaluation:
    """The measures of one set of trials. They are closed-set unless their name says otherwise."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        self.scores, self.labels = scores, labels
        self.ratios = log_likelihood_ratios(scores)
        self.detectors = [Detector(ratios, labels == index) for index, ratios in enumerate(self.ratios.T)]
        self.in_set = (labels != OUT_OF_SET).astype(float)
        self.wrong = decisions(scores) != labels
        self._bits = -log_posteriors(scores)[np.arange(len(labels)), labels] / np.log(2)
        self._accepted = (self.ratios > ACCEPT_ABOVE).astype(float)
        self._groups = [np.flatnonzero(labels == label) for label in (*range(scores.shape[1]), OUT_OF_SET)]

    def measures(self) -> Measures:
        return Measures(*self._weighted_measures(np.ones((len(self.labels), 1)))[:, 0].tolist())

    def _weighted_measures(self, weights: np.ndarray) -> np.ndarray:
        """(measures, weightings)."""
        weights = weights * self.in_set[:, None]
        eers = self.language_eers(weights)
        bits = self._group_means(self._bits[:, None], weights)[:-1, 0]
        with np.errstate(invalid="ignore"):
            error = self.wrong @ weights / weights.sum(axis=0)
        cavg = self._cavg(weights, 0.0)
        return np.array([error, _mean_where(eers, ~np.isnan(eers)), cavg, _mean_where(bits, ~np.isnan(bits))])

    def _group_means(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(languages and then out of set, columns, weightings); NaN for a group with no weight."""
        with np.errstate(invalid="ignore"):
            return np.array(
                [values[rows].T @ weights[rows] / weights[rows].sum(axis=0) for rows in self._groups]
            )

    def language_eers(self, weights: np.ndarray | None = None) -> np.ndarray:
        return np.array(
            [detector.eer(self.in_set if weights is None else weights) for detector in self.detectors]
        )

    def mean_misses(self, false_alarms: np.ndarray) -> np.ndarray:
        """The DET curve: the languages' mean miss rate at each false-alarm rate."""
        curves = [detector.det_points(self.in_set) for detector in self.detectors]
        misses = [
            np.interp(false_alarms, alarms[::-1], missed[::-1])
            for missed, alarms in curves
            if np.isfinite(missed + alarms).all()
        ]
        return np.mean(misses, axis=0) if misses else np.full(len(false_alarms), np.nan)

    def open_set_cavg(self) -> float:
        """NaN without trials of other languages."""
        everything = np.ones((len(self.labels), 1))
        return np.nan if self.in_set.all() else float(self._cavg(everything, OPEN_SET_PRIOR)[0])

    def _cavg(self, weights: np.ndarray, out_of_set_prior: float) -> np.ndarray:
        """LRE07's cost, over the languages that have trials; NaN with fewer than two."""
        means = self._group_means(self._accepted, weights)
        accepted, out_of_set = means[:-1], np.nan_to_num(means[-1])  # (true, target, weightings)
        hits = accepted.diagonal().T
        present = ~np.isnan(hits)
        rivals = present[:, None] & ~np.eye(len(hits), dtype=bool)[..., None]
        other_prior = 1 - TARGET_PRIOR - out_of_set_prior
        false_alarms = other_prior * _mean_where(accepted, rivals) + out_of_set_prior * out_of_set
        return _mean_where(TARGET_PRIOR * (1 - hits) + false_alarms, present)

    def resampled(self, speakers: np.ndarray) -> np.ndarray:
        """(measures, draws) of a bootstrap over speakers, whose clips fail together. The draws are always the same."""
        names, speaker = np.unique(speakers, return_inverse=True)
        chances = np.full(len(names), 1 / len(names))
        draws = np.random.default_rng(0).multinomial(len(names), chances, BOOTSTRAP_DRAWS).T
        at_once = max(WEIGHTS_AT_ONCE // max(len(speaker), len(self.detectors) ** 2), 1)
        batches = (draws[speaker, first : first + at_once] for first in range(0, BOOTSTRAP_DRAWS, at_once))
        return np.concatenate([self._weighted_measures(batch) for batch in batches], axis=1)


def limits_of(draws: np.ndarray) -> tuple[Measures, Measures]:
    """The 95% limits of (measures, draws)."""
    known = [row[~np.isnan(row)] for row in draws]
    limits = np.array([np.percentile(row, [2.5, 97.5]) if len(row) else [np.nan] * 2 for row in known])
    return Measures(*limits[:, 0]), Measures(*limits[:, 1])


def reliability(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(bins, 2): the mean stated probability and the share right, in bins of equal count."""
    stated = top_probabilities(scores)
    right = decisions(scores) == labels
    parts = np.array_split(np.argsort(stated, kind="stable"), min(RELIABILITY_BINS, len(stated)))
    return np.array([(stated[part].mean(), right[part].mean()) for part in parts])


def calibration_error(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.abs(np.diff(reliability(scores, labels))).mean()) if len(labels) else np.nan


def best_scale(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor that gives raw scores their lowest Cllr, by bisection on its slope."""
    weights = balanced_weights(labels)
    own = scores[np.arange(len(labels)), labels]
    low, high = np.array([0.01, 100]) / max(scores.std(axis=1).mean(), 1e-12)
    for _ in range(16):
        middle = np.sqrt(low * high)
        expected = (np.exp(log_posteriors(middle * scores)) * scores).sum(axis=1)
        if weights @ (expected - own) > 0:
            high = middle
        else:
            low = middle
    return float(low)
