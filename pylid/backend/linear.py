"""A linear classifier of long vectors from few examples: a mean a language, and one shrunk covariance.

A language's score is how far the whitened vector goes in the direction of its mean, seen from the centre of all
speech. A Gaussian would weigh the mean's length too. But a mean from few speakers is too long, and noise draws every
vector towards the centre, so the languages that lie nearest to it would take all unclear speech.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes

RANK = 128  # directions of the covariance that are kept for adaptation; more changed nothing
VARIANCE_FLOOR = 0.01  # added to each variance, as a share of their mean: some units hardly ever fire
SMALLEST_VARIANCE = 1e-8  # for a single example a language
SPARE_DIRECTIONS, POWER_STEPS = 32, 3  # of the subspace iteration that finds the main factors


@dataclass(frozen=True)
class Moments:
    clips: np.ndarray  # (languages,)
    means: np.ndarray  # (languages, dimension)
    covariance: np.ndarray  # (dimension, dimension), about each example's own language's mean


@dataclass(frozen=True)
class LinearClassifier:
    weights: np.ndarray  # (languages, dimension)
    bias: np.ndarray  # (languages,)
    # What adaptation starts from. The covariance is kept as its diagonal and the main factors of the rest.
    means: np.ndarray
    deviations: np.ndarray  # (dimension,)
    factors: np.ndarray  # (dimension, rank), of the correlations

    def __post_init__(self) -> None:
        rows, columns = self.weights.shape
        check_shapes(
            self, bias=(rows,), means=(rows, columns), deviations=(columns,), factors=(columns, "rank")
        )

    def score(self, vector: np.ndarray) -> np.ndarray:
        return self.weights @ vector.astype(float) + self.bias

    def as_far_apart_as(self, old: "LinearClassifier", places: Sequence[int]) -> "LinearClassifier":
        """Scaled so that the old languages, now at those places, lead by as much at their own means."""
        offsets = old.means - old.means.mean(axis=0)
        factor = float(np.vdot(old.weights, offsets)) / max(
            float(np.vdot(self.weights[places], offsets)), 1e-12
        )
        return replace(self, weights=self.weights * np.float32(factor), bias=self.bias * factor)

    def keeping(self, places: Sequence[int]) -> "LinearClassifier":
        return replace(self, weights=self.weights[places], bias=self.bias[places], means=self.means[places])

    def covariance(self) -> np.ndarray:
        return covariance_of(self.deviations, self.factors)


def covariance_of(deviations: np.ndarray, factors: np.ndarray) -> np.ndarray:
    columns = factors * deviations.astype(np.float32)[:, None]
    covariance = columns @ columns.T
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), deviations**2))
    return covariance


def main_factors(times: Callable[[np.ndarray], np.ndarray], dimension: int, rank: int) -> np.ndarray:
    """Orthogonal columns, strongest last, whose outer products nearly sum to the matrix that `times` multiplies by."""
    from scipy.linalg import qr

    shape = dimension, min(rank + SPARE_DIRECTIONS, dimension)
    basis = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(POWER_STEPS):
        basis = qr(times(basis), mode="economic", check_finite=False)[0]
    variances, rotation = np.linalg.eigh(basis.T @ times(basis))
    return (basis @ (rotation * np.sqrt(variances.clip(0))))[:, -rank:]


def fit_linear(
    moments: Moments, shrinkage: float, centre: np.ndarray | None = None, ignored: np.ndarray | None = None
) -> LinearClassifier:
    """`shrinkage`, above 0 and up to 1, is the share of the covariance that is only its diagonal.

    `centre` is by default that of the means. Each row of `ignored` is a shift that should change no score.
    """
    from scipy.linalg import lu_factor, lu_solve

    variances = moments.covariance.diagonal().clip(SMALLEST_VARIANCE)
    scales = np.sqrt(variances + VARIANCE_FLOOR * variances.mean(), dtype=np.float32)
    spread = moments.covariance.astype(np.float32) / scales / scales[:, None]
    if ignored is not None:
        shifts = (ignored / scales).astype(np.float32)
        spread += shifts.T @ shifts
    shrunk = np.float32(1 - shrinkage) * spread
    shrunk[np.diag_indices_from(shrunk)] += shrinkage

    centre = moments.means.mean(axis=0) if centre is None else centre
    offsets = ((moments.means - centre) / scales).astype(np.float32)
    solved = lu_solve(lu_factor(shrunk, overwrite_a=True, check_finite=False), offsets.T).T
    weights = solved / scales / np.sqrt((solved * offsets).sum(axis=1, keepdims=True).clip(1e-12))
    deviations = np.sqrt(variances)
    factors = main_factors(spread.__matmul__, len(spread), RANK) * (scales / deviations)[:, None]
    bias = -weights @ centre.astype(float)
    return LinearClassifier(
        weights, bias, moments.means.astype(np.float32), deviations, factors.astype(np.float16)
    )


def with_prior(new: Moments, prior: Moments) -> Moments:
    """Pool the two, after moving the prior by the shift that their common languages share.

    The shift is the new channel. Without it, a language that only the new data has would own that channel.
    """
    clips = prior.clips + new.clips
    trust = (prior.clips / clips)[:, None]
    shift = np.average(new.means - prior.means, axis=0, weights=trust[:, 0] * new.clips)
    means = trust * (prior.means + shift) + (1 - trust) * new.means
    share = prior.clips.sum() / clips.sum()
    return Moments(clips, means, share * prior.covariance + (1 - share) * new.covariance)
