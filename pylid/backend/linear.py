"""A linear classifier of long vectors from few examples: a Gaussian a language, one shrunk covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes

RANK = 128  # directions of the covariance that are kept for adaptation; more changed nothing
VARIANCE_FLOOR = 0.01  # added to each variance, as a share of their mean: some units hardly ever fire
SMALLEST_VARIANCE = 1e-8  # for a single example a language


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
        """Each language's log-likelihood, up to a constant."""
        return self.weights @ vector.astype(float) + self.bias

    def keeping(self, places: Sequence[int]) -> "LinearClassifier":
        return replace(self, weights=self.weights[places], bias=self.bias[places], means=self.means[places])

    def covariance(self) -> np.ndarray:
        factors = self.factors.astype(float)
        correlations = factors @ factors.T
        np.fill_diagonal(correlations, np.maximum(correlations.diagonal(), 1))
        return correlations * np.outer(self.deviations, self.deviations)


def fit_linear(moments: Moments, shrinkage: float) -> LinearClassifier:
    """`shrinkage`, above 0 and up to 1, is the share of the covariance that is only its diagonal."""
    variances = moments.covariance.diagonal().clip(SMALLEST_VARIANCE)
    scales = np.sqrt(variances + VARIANCE_FLOOR * variances.mean())
    spreads, directions = np.linalg.eigh(moments.covariance / np.outer(scales, scales))
    spreads = spreads.clip(0)
    shrunk = (1 - shrinkage) * spreads + shrinkage

    centre = moments.means.mean(axis=0)
    rotated = (moments.means - centre) / scales @ directions
    weights = (rotated / shrunk @ directions.T / scales).astype(np.float32)
    # The error in a mean lengthens it, which would count against a language with few clips.
    lengths = (rotated**2 / shrunk).sum(axis=1) - (spreads / shrunk).sum() / moments.clips
    deviations = np.sqrt(variances)
    factors = directions[:, -RANK:] * np.sqrt(spreads[-RANK:]) * (scales / deviations)[:, None]
    bias = -lengths / 2 - weights @ centre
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
