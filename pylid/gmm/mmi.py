"""Discriminative training: Burget's section 3, by extended Baum-Welch.

Equation 2 needs a scale that the paper omits. A segment's likelihoods are raised to the power C/T, for T
frames, in the language posterior; without that every posterior is 0 or 1 and nothing is learnt. A segment
counts in proportion to T, so its frames enter language s with the weight δ(s is true) - P(s | segment),
and the gradient of the objective is C times that of the statistics.

MCE maximises P(true | segment) in place of its logarithm, which multiplies those weights by it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.gmm.accumulate import Partial, Sums, scatter
from pylid.gmm.likelihood import (
    block_buffers,
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
)
from pylid.gmm.model import Gmms, PackedGmms, Stats
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, load, store
from pylid.options import bounded, setting

MIN_WEIGHT = 1e-3  # a language's or a Gaussian's posterior under this is dropped
MIN_VARIANCE_RATIO = 0.25  # of the variance before the step: a guard that D alone does not give


@dataclass(frozen=True)
class Criterion:
    criterion: str = setting("mmi", "what is maximised", choices=("mmi", "mce"))
    scale: float = setting(
        1.5, "C: a segment counts as this many independent frames", type=bounded(float, 0.01)
    )
    segment_frames: int = setting(
        300, "clips are cut into segments of about this many", type=bounded(int, 1, 3000)
    )

    def segments(self, frames: np.ndarray) -> list[np.ndarray]:
        """Equal parts, none over one and a half times `segment_frames`."""
        count = max(round(len(frames) / self.segment_frames), min(len(frames), 1))
        return [
            frames[part * len(frames) // count : (part + 1) * len(frames) // count] for part in range(count)
        ]


@dataclass(frozen=True)
class MmiStats(Additive):
    difference: Stats  # numerator less denominator
    denominator_counts: np.ndarray  # (languages, gaussians)


class _Posteriors(NamedTuple):
    """What the scoring pass leaves for the accumulating pass."""

    expanded: np.ndarray  # (frames, padded [x, x²])
    likelihoods: np.ndarray  # (languages, frames, padded gaussians), relative to each frame's best
    totals: np.ndarray  # (languages, frames): their sums


class MmiAccumulator:
    def __init__(self, gmms: Gmms, criterion: Criterion, min_weight: float = MIN_WEIGHT) -> None:
        self._gmms, self._criterion, self._min_weight = gmms, criterion, float(min_weight)
        longest = criterion.segment_frames * 3 // 2 + 1
        expanded, work = block_buffers(gmms, longest)
        self._kept = _Posteriors(
            expanded, aligned_zeros(len(gmms), *work.shape), aligned_zeros(len(gmms), longest)
        )
        self._sums = Sums(len(gmms), gmms.gaussians, 2 * gmms.dimension)
        self._occupancy = aligned_zeros(work.shape[1])
        self._denominator_counts = np.zeros(gmms.weights.shape)
        self._objective = self._frames = 0.0

    def add(self, language: int, frames: np.ndarray, weight: float = 1.0) -> None:
        """Add a clip. `weight` evens out the languages."""
        for segment in self._criterion.segments(checked_frames(frames, self._gmms.dimension)):
            self._add_segment(language, segment, weight)

    def _add_segment(self, language: int, frames: np.ndarray, weight: float) -> None:
        scores = np.empty(len(self._gmms))
        _score_and_keep(frames, self._gmms.packed, self._kept, scores)
        scores = (scores - scores.max()) * (self._criterion.scale / len(frames))
        log_posteriors = scores - np.log(np.exp(scores).sum())
        denominator = np.exp(log_posteriors)
        is_mmi = self._criterion.criterion == "mmi"
        self._objective += weight * len(frames) * (log_posteriors if is_mmi else denominator)[language]
        self._frames += weight * len(frames)

        difference = -denominator
        difference[language] += 1
        factor = weight if is_mmi else weight * denominator[language]
        _accumulate(
            self._kept, len(frames), float(factor), difference, denominator, self._min_weight,
            self._occupancy, self._sums.partial, self._denominator_counts,
        )  # fmt: skip
        for each in range(len(scores)):
            self._sums.count_frames(each, len(frames))

    def stats(self) -> MmiStats:
        difference = Stats(*self._sums.totals(self._gmms.dimension), float(self._objective), self._frames)
        return MmiStats(difference, self._denominator_counts)


@kernel
def _score_and_keep(frames: np.ndarray, gmms: PackedGmms, kept: _Posteriors, scores: np.ndarray) -> None:
    count = expand(frames, kept.expanded)
    for language in range(len(scores)):
        likelihoods = kept.likelihoods[language]
        component_log_likelihoods(kept.expanded[:count], gmms, language, likelihoods)
        score = 0.0
        for t in range(count):
            peak, total = exponentiate(likelihoods[t], gmms.gaussians)
            kept.totals[language, t] = total
            score += peak + np.log(total)
        scores[language] = score


@kernel
def _accumulate(
    kept: _Posteriors,
    frames: int,
    factor: float,
    difference: np.ndarray,
    denominator: np.ndarray,
    min_weight: float,
    occupancy: np.ndarray,
    partial: Partial,
    denominator_counts: np.ndarray,
) -> None:
    for language in range(len(difference)):
        # With many languages, each may have little while together they have much.
        if max(abs(difference[language]), denominator[language]) <= min_weight * min(1, 10 / len(difference)):
            continue
        for start in range(0, len(occupancy), LANES):
            store(occupancy, start, simd.splat(0.0))
        for t in range(frames):
            likelihoods, total = kept.likelihoods[language, t], kept.totals[language, t]
            for start in range(0, len(occupancy), LANES):
                store(occupancy, start, simd.fma(load(likelihoods, start), 1 / total, load(occupancy, start)))
            scatter(
                kept.expanded[t],
                likelihoods,
                min_weight * total,
                factor * difference[language] / total,
                partial,
                language,
            )
        for gaussian in range(denominator_counts.shape[1]):
            denominator_counts[language, gaussian] += factor * denominator[language] * occupancy[gaussian]


def extended_baum_welch(gmms: Gmms, stats: MmiStats, smoothing: float = 2.0, inertia: float = 0.0) -> Gmms:
    """The update of means and variances; weights stay.

    Each Gaussian's D is the larger of twice what keeps its variances positive and `smoothing` (Povey's E)
    times its denominator count. `inertia` frames more hold back Gaussians that saw little.
    """
    n, x, s = stats.difference.counts[..., None], stats.difference.sums, stats.difference.squares
    mean, variance = gmms.means.astype(float), gmms.variances.astype(float)
    linear, constant = s + n * (variance + mean**2) - 2 * x * mean, n * s - x**2
    roots = (np.sqrt((linear**2 - 4 * variance * constant).clip(0)) - linear) / (2 * variance)
    # The last term leaves a Gaussian that saw nothing as it is.
    d = np.maximum(2 * roots.max(axis=2), smoothing * stats.denominator_counts)[..., None] + max(
        inertia, 1e-6
    )
    new_mean = (x + d * mean) / (n + d)
    new_variance = (s + d * (variance + mean**2)) / (n + d) - new_mean**2
    return Gmms(gmms.weights, new_mean, np.maximum(new_variance, MIN_VARIANCE_RATIO * variance))
