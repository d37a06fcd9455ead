"""Discriminative training: Burget's section 3, by extended Baum-Welch.

Equation 2 needs a scale that the paper omits. A segment's likelihoods are raised to the power C/T, for T
frames, in the language posterior; without that every posterior is 0 or 1 and nothing is learnt. A segment
counts in proportion to T, so its frames enter language s with the weight δ(s is true) - P(s | segment),
and the gradient of the objective is C times that of the statistics.

MCE maximises P(true | segment) in place of its logarithm, which multiplies those weights by it.
"""

from dataclasses import dataclass, replace

import numpy as np

from pylid.additive import Additive
from pylid.gmm.accumulate import Partial, Sums, add_scaled
from pylid.gmm.likelihood import checked_frames, list_above
from pylid.gmm.model import Gmms, Stats
from pylid.gmm.posteriors import Mixtures, Posteriors, Workspace
from pylid.native.kernel import kernel
from pylid.options import bounded, setting

MIN_WEIGHT = 2e-3  # a Gaussian's posterior under this is dropped, and a language's under a fifth of it
MIN_VARIANCE_RATIO = 0.25  # of the variance before the step: a guard that D alone does not give


@dataclass(frozen=True)
class Criterion:
    criterion: str = setting("mmi", "what is maximised", choices=("mmi", "mce"))
    scale: float = setting(
        1.5, "C: a segment counts as this many independent frames", type=bounded(float, 0.01)
    )
    segment_frames: int = setting(
        300, "clips are cut into segments of about this many frames of 10 ms", type=bounded(int, 1, 3000)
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


class MmiAccumulator:
    def __init__(self, gmms: Gmms, criterion: Criterion, min_weight: float = MIN_WEIGHT) -> None:
        self._gmms, self._criterion, self._min_weight = gmms, criterion, float(min_weight)
        longest = criterion.segment_frames * 3 // 2 + 1
        self._workspace = Workspace(Mixtures(gmms), longest)
        self._sums = Sums(len(gmms), gmms.gaussians, 2 * gmms.dimension)
        self._places = np.empty(longest * gmms.gaussians, np.uint32)
        self._denominator_counts = np.zeros(gmms.weights.shape)
        self._objective = self._frames = 0.0

    def add(self, language: int, frames: np.ndarray, weight: float = 1.0) -> None:
        """Add a clip. `weight` evens out the languages."""
        for segment in self._criterion.segments(checked_frames(frames, self._gmms.dimension)):
            self._add_segment(language, segment, weight)

    def _add_segment(self, language: int, frames: np.ndarray, weight: float) -> None:
        posteriors = self._workspace.fill(frames)
        scores = posteriors.log_likelihoods[: len(frames), : len(self._gmms)].sum(axis=0, dtype=float)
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
            posteriors, len(frames), float(factor), difference, denominator, self._min_weight,
            self._places, self._sums.partial, self._denominator_counts,
        )  # fmt: skip
        for each in range(len(scores)):
            self._sums.count_frames(each, len(frames))

    def stats(self) -> MmiStats:
        difference = Stats(*self._sums.totals(self._gmms.dimension), float(self._objective), self._frames)
        return MmiStats(difference, self._denominator_counts)


@kernel
def _accumulate(
    posteriors: Posteriors,
    frames: int,
    factor: float,
    difference: np.ndarray,
    denominator: np.ndarray,
    min_weight: float,
    places: np.ndarray,
    partial: Partial,
    denominator_counts: np.ndarray,
) -> None:
    slots = np.uint32(posteriors.gaussians.shape[1])
    # With many languages, each may have little while together they have much.
    min_language_weight = min_weight * min(0.2, 2 / len(difference))
    for language in range(len(difference)):
        if max(abs(difference[language]), denominator[language]) <= min_language_weight:
            continue
        scale, denominator_scale = np.float32(factor * difference[language]), factor * denominator[language]
        # The whole segment is listed at once: short loops of unknown length would cost more than the sums.
        values = posteriors.values[language]
        for place in places[: list_above(values, frames * values.shape[1], min_weight, places)]:
            t, slot = divmod(place, slots)
            gaussian, weight = posteriors.gaussians[t, slot], scale * values[t, slot]
            if gaussian < partial.counts.shape[1]:  # only an absurd frame prefers the padding
                partial.counts[language, gaussian] += weight
                denominator_counts[language, gaussian] += denominator_scale * values[t, slot]
                add_scaled(posteriors.expanded[t], weight, partial.moments[language, gaussian])


def extended_baum_welch(gmms: Gmms, stats: MmiStats, smoothing: float = 2.0, inertia: float = 0.0) -> Gmms:
    """The update of means and variances; weights stay.

    Each Gaussian's D is the larger of twice what keeps its variances positive and `smoothing` (Povey's E)
    times its denominator count. `inertia` frames more hold back Gaussians that saw little.
    """
    n, x, s = stats.difference.counts[..., None], stats.difference.sums, stats.difference.squares
    mean, variance = gmms.means.astype(float), gmms.variances.astype(float)
    linear, constant = s + n * (variance + mean**2) - 2 * x * mean, n * s - x**2
    roots = (np.sqrt((linear**2 - 4 * variance * constant).clip(0)) - linear) / (2 * variance)
    d = np.maximum(2 * roots.max(axis=2), smoothing * stats.denominator_counts)[..., None]
    d += max(inertia, 1e-6)  # never 0, so that a Gaussian that saw nothing stays as it is
    new_mean = (x + d * mean) / (n + d)
    new_variance = (s + d * (variance + mean**2)) / (n + d) - new_mean**2
    return replace(gmms, means=new_mean, variances=np.maximum(new_variance, MIN_VARIANCE_RATIO * variance))
