"""The system `bn-quadratic`: ridge regression on the mean products of pairs of bottleneck features.

Its score is a quadratic form of each frame, as a Gaussian's with a full covariance would be. But it is fitted
to whole segments, and so learns to ignore the products in which one language's speakers differ.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pylid.additive import Additive
from pylid.arrays import check_shapes
from pylid.backend.folds import FOLDS
from pylid.backend.ridge import Ridge
from pylid.errors import PylidError
from pylid.nets.convnet import STRIDE
from pylid.systems.examples import Examples, fit_examples, segments
from pylid.systems.folds import Folds
from pylid.systems.ppr import check_has_languages

FEATURES = "bn"
TINY = np.float32(1e-12)  # for a row of zeros


@functools.cache
def _pairs(dimension: int) -> np.ndarray:
    return np.flatnonzero(np.tri(dimension))


def second_moments(rows: np.ndarray) -> np.ndarray:
    """The weighted mean of each product of two columns, with the rows brought to one length.

    A row's weight is one over the sum of its squared cosines with all the rows, so that a long vowel or a pause
    counts little more than a rare sound.
    """
    rows = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + TINY)[:, None]
    cosines = rows @ rows.T
    weights = 1 / (np.einsum("ij,ij->i", cosines, cosines) + TINY)
    rows *= np.sqrt(weights * (rows.shape[1] / weights.sum()))[:, None]
    return (rows.T @ rows).take(_pairs(rows.shape[1]))


@dataclass(frozen=True)
class QuadraticSystem:
    languages: tuple[str, ...]
    dimension: int
    classifier: Ridge
    feature_names = (FEATURES,)
    subscores = 1

    def __post_init__(self) -> None:
        check_shapes(
            self.classifier, weights=(len(self.languages), self.dimension * (self.dimension + 1) // 2)
        )

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        scores = [
            self.classifier.score(second_moments(each)) for each in segments(features[FEATURES], STRIDE)
        ]
        return np.mean(scores, axis=0, keepdims=True)

    def keeping(self, places: Sequence[int]) -> "QuadraticSystem":
        languages = tuple(self.languages[place] for place in places)
        return QuadraticSystem(languages, self.dimension, self.classifier.keeping(places))


@dataclass(frozen=True)
class QuadraticStats(Additive):
    languages: tuple[str, ...]
    dimensions: tuple[int]  # in a tuple, which is compared and not added
    examples: dict[str, Examples]  # by job
    clips: dict[str, int] = field(default_factory=dict)  # the fold of each


def accumulate(
    labelled: Iterable[tuple[int, int, np.ndarray]], languages: tuple[str, ...], dimension: int, job: str
) -> QuadraticStats:
    """The statistics of segments, each the number of its language, its fold and its rows."""
    described = [
        (label, fold, len(rows) * STRIDE, second_moments(rows).astype(np.float16))
        for label, fold, rows in labelled
    ]
    if not described:
        return QuadraticStats(languages, (dimension,), {})
    labels, folds, frames, vectors = map(np.array, zip(*described, strict=True))
    return QuadraticStats(
        languages, (dimension,), {job: Examples(labels, frames, {FEATURES: vectors}, folds)}
    )


def estimate(
    stats: QuadraticStats, penalty: float, prior: QuadraticSystem | None = None
) -> tuple[QuadraticSystem, Folds]:
    """Fit afresh, or move a prior to the channel of the statistics and add their new languages."""
    (dimension,), count, start = stats.dimensions, len(stats.languages), None
    if not stats.examples or (prior and prior.dimension != dimension):
        raise PylidError(
            "the statistics do not fit the model; give every job's, from the model's own features"
        )
    if prior:
        check_has_languages(stats.languages, prior.languages)
        start = prior.classifier.for_languages([*map(stats.languages.index, prior.languages)], count)
    batches, widths = list(stats.examples.values()), (len(_pairs(dimension)),)
    ridges = fit_examples(start, batches, FEATURES, widths, count, penalty, FOLDS if stats.clips else 0)
    whole, *others = (QuadraticSystem(stats.languages, dimension, each) for each in ridges)
    return whole, Folds(tuple(others), stats.clips)
