"""Ridge regression from long vectors to languages.

With more dimensions than examples it is solved among the examples. It learns to ignore the directions in
which one language's speakers and channels differ, which counting n-grams cannot.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.metrics import balanced_weights

BLOCK_COLUMNS = 2048  # the examples stay in float16, and this many columns are widened at once


@dataclass(frozen=True)
class Ridge:
    """A vector is centred, and each of its parts is brought to the same length."""

    widths: tuple[int, ...]
    centre: np.ndarray
    weights: np.ndarray  # (languages, columns), in float16
    bias: np.ndarray

    def __post_init__(self) -> None:
        columns = sum(self.widths)
        check_shapes(self, centre=(columns,), weights=("languages", columns), bias=("languages",))

    @functools.cached_property
    def _weights(self) -> np.ndarray:
        return self.weights.astype(np.float32)

    def score(self, vector: np.ndarray) -> np.ndarray:
        centred = vector - self.centre
        for part in np.split(centred, np.cumsum(self.widths)[:-1]):
            part /= np.sqrt(len(self.widths) * (part @ part) + 1e-12)
        return self._weights @ centred + self.bias

    def keeping(self, places: Sequence[int]) -> "Ridge":
        return replace(self, weights=self.weights[places], bias=self.bias[places])

    def for_languages(self, places: Sequence[int], languages: int) -> "Ridge":
        """Its languages at those places among more, of which it knows nothing."""
        weights, bias = np.zeros((languages, len(self.centre)), np.float16), np.zeros(languages)
        weights[places], bias[places] = self.weights, self.bias
        return replace(self, weights=weights, bias=bias)


def untrained(widths: tuple[int, ...], vectors: Sequence[np.ndarray], languages: int) -> Ridge:
    centre = np.sum([each.sum(axis=0, dtype=float) for each in vectors], axis=0) / sum(map(len, vectors))
    return Ridge(
        widths, centre.astype(np.float32), np.zeros((languages, sum(widths)), np.float16), np.zeros(languages)
    )


def _blocks(ridge: Ridge, vectors: Sequence[np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
    """The examples as `Ridge.score` sees them, some columns at a time."""

    def centred(columns: slice) -> np.ndarray:
        return (
            np.concatenate([each[:, columns] for each in vectors], dtype=np.float32) - ridge.centre[columns]
        )

    for end, width in zip(np.cumsum(ridge.widths), ridge.widths, strict=True):
        spans = [slice(at, min(at + BLOCK_COLUMNS, end)) for at in range(end - width, end, BLOCK_COLUMNS)]
        squares = sum(np.einsum("ij,ij->i", block, block) for block in map(centred, spans))
        scale = 1 / np.sqrt(len(ridge.widths) * squares + 1e-12)[:, None]
        for columns in spans:
            yield columns, centred(columns) * scale


def fit_ridges(
    prior: Ridge,
    vectors: Sequence[np.ndarray],
    labels: np.ndarray,
    worth: np.ndarray,
    penalty: float,
    subsets: Sequence[np.ndarray],
) -> list[Ridge]:
    """For each subset of the examples, the least move of the prior's weights that explains it.

    The examples come in batches of rows, and a subset is a flag for each. Languages count equally, and within one
    the examples count by their `worth`.
    """
    from scipy.linalg import lu_factor, lu_solve

    errors = np.eye(len(prior.bias))[labels] - prior.bias
    gram = np.ones((len(labels), len(labels)), np.float32)  # the ones are the bias's input
    for columns, block in _blocks(prior, vectors):
        gram += block @ block.T
        errors -= block @ prior._weights[:, columns].T
    shares = np.zeros((len(subsets), len(prior.bias), len(labels)), np.float32)
    for own, rows in zip(shares, subsets, strict=True):
        if rows.any():
            part = gram[np.ix_(rows, rows)]
            part[np.diag_indices_from(part)] += penalty / (
                len(part) * balanced_weights(labels[rows], worth[rows])
            )
            factors = lu_factor(part.T, overwrite_a=True, check_finite=False)
            own[:, rows] = lu_solve(factors, np.float32(errors[rows])).T
    weights = np.stack([prior._weights] * len(subsets))
    for columns, block in _blocks(prior, vectors):
        weights[..., columns] += shares @ block
    return [
        replace(prior, weights=its.astype(np.float16), bias=prior.bias + own.sum(axis=1))
        for its, own in zip(weights, shares, strict=True)
    ]
