"""Covariances of long vectors, kept as a diagonal and a few factors, and the transform that undoes one."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.linear import RANK, SMALLEST_VARIANCE, VARIANCE_FLOOR, main_factors


@dataclass(frozen=True)
class Spread:
    deviations: np.ndarray  # (dimension,)
    factors: np.ndarray  # (dimension, rank), of the correlations

    def __post_init__(self) -> None:
        check_shapes(self, deviations=("dimension",), factors=("dimension", "rank"))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-12))


def _factors_of(columns: np.ndarray, rank: int) -> np.ndarray:
    """At most that many, whose outer products sum most nearly to those of these columns."""
    if columns.shape[1] <= min(2 * rank, len(columns)):  # few enough to solve among themselves
        return (columns @ np.linalg.eigh(columns.T @ columns)[1][:, -rank:]).astype(np.float16)
    return main_factors(lambda basis: columns @ (columns.T @ basis), len(columns), rank).astype(np.float16)


def spread_of(residuals: np.ndarray, rank: int = RANK) -> Spread:
    """Of rows from which their own language's mean was taken."""
    deviations = np.sqrt((residuals**2).mean(axis=0).clip(SMALLEST_VARIANCE))
    columns = (residuals / deviations).T / np.float32(np.sqrt(len(residuals)))
    return Spread(deviations, _factors_of(columns, rank))


def mixed(parts: Sequence[tuple[float, Spread]], rank: int = RANK) -> Spread:
    """The sum of some covariances, each times its weight."""
    deviations = np.sqrt(sum(weight * each.deviations**2 for weight, each in parts))
    columns = [
        each.factors * (np.sqrt(weight) * each.deviations / deviations)[:, None] for weight, each in parts
    ]
    return Spread(deviations, _factors_of(np.hstack(columns, dtype=np.float32), rank))


@dataclass(frozen=True)
class Whitener:
    """Divides by the scales, and then takes away most of what lies along the factors."""

    scales: np.ndarray  # (dimension,)
    factors: np.ndarray  # (dimension, rank), in float16

    def __post_init__(self) -> None:
        check_shapes(self, scales=("dimension",), factors=("dimension", "rank"))

    @classmethod
    def of(cls, spread: Spread, shrinkage: float) -> "Whitener":
        """`shrinkage` is as in `fit_linear`."""
        variances, factors = spread.deviations**2, spread.factors.astype(np.float32)
        diagonal = shrinkage * (variances + VARIANCE_FLOOR * variances.mean())
        diagonal += (1 - shrinkage) * variances * (1 - (factors**2).sum(axis=1)).clip(0)
        factors *= np.sqrt((1 - shrinkage) * variances / diagonal)[:, None]
        return cls(np.sqrt(diagonal, dtype=np.float32), factors.astype(np.float16))

    @functools.cached_property
    def _removed(self) -> np.ndarray:
        """R, for which I - RR' is the inverse square root of I + FF'."""
        factors = self.factors.astype(np.float32)
        strengths, rotation = np.linalg.eigh(factors.T @ factors)
        roots = np.sqrt(1 + strengths.clip(0))
        return factors @ (rotation / np.sqrt(roots * (1 + roots)))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self._deflated((rows / self.scales).astype(np.float32))

    def weights_for(self, whitened: np.ndarray) -> np.ndarray:
        """The rows whose product with a vector is that of these with the whitened vector."""
        return self._deflated(whitened) / self.scales

    def _deflated(self, rows: np.ndarray) -> np.ndarray:
        return rows - rows @ self._removed @ self._removed.T
