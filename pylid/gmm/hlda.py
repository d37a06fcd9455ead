"""Heteroscedastic LDA (Burget, section 6), with each Gaussian of the ML models as a class.

The square matrix is found row by row (Gales 1999). The rows that are kept see each class's own covariance;
the others see the covariance of all the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pylid.additive import Additive
from pylid.gmm.accumulate import FLUSH_FRAMES, Partial, Sums, scatter
from pylid.gmm.likelihood import (
    BLOCK_FRAMES,
    block_buffers,
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
)
from pylid.gmm.model import Gmms, PackedGmms
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, load, store

MIN_POSTERIOR = 0.01  # a triangle costs fifteen times a diagonal, and its class is smoothed anyway
ITERATIONS = 20  # with all rows kept, and again with the chosen ones
RIDGE = 1e-6  # of the mean variance: features may be linearly dependent


@dataclass(frozen=True)
class FullStats(Additive):
    counts: np.ndarray  # (classes,)
    sums: np.ndarray  # (classes, dimension)
    triangles: np.ndarray  # (classes, dimension * (dimension + 1) / 2): x xᵀ, as np.tril_indices orders it


class FullAccumulator:
    def __init__(self, gmms: Gmms, min_posterior: float = MIN_POSTERIOR) -> None:
        self._gmms, self._min_posterior = gmms, float(min_posterior)
        self._sums = Sums(len(gmms), gmms.gaussians, gmms.dimension * (gmms.dimension + 3) // 2)
        self._buffers = (*block_buffers(gmms), aligned_zeros(self._sums.partial.moments.shape[2] + LANES))

    def add(self, mixture: int, frames: np.ndarray) -> None:
        frames = checked_frames(frames, self._gmms.dimension)
        for start in range(0, len(frames), FLUSH_FRAMES):
            part = frames[start : start + FLUSH_FRAMES]
            _accumulate(
                part, self._gmms.packed, mixture, self._min_posterior, *self._buffers, self._sums.partial
            )
            self._sums.count_frames(mixture, len(part))

    def stats(self) -> FullStats:
        return FullStats(
            *(total.reshape(-1, *total.shape[2:]) for total in self._sums.totals(self._gmms.dimension))
        )


@kernel
def _accumulate(
    frames: np.ndarray,
    gmms: PackedGmms,
    mixture: int,
    min_posterior: float,
    expanded: np.ndarray,
    work: np.ndarray,
    products: np.ndarray,
    partial: Partial,
) -> None:
    dimension = frames.shape[1]
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], expanded)
        component_log_likelihoods(expanded[:block], gmms, mixture, work)
        for t in range(block):
            frame, at = expanded[t], 0
            for row in range(
                -1, dimension
            ):  # x, then the triangle; each row overwrites the last one's excess
                length, factor = (dimension, np.float32(1)) if row < 0 else (row + 1, frame[row])
                for column in range(0, length, LANES):
                    store(products, at + column, load(frame, column) * factor)
                at += length
            total = exponentiate(work[t], gmms.gaussians)[1]
            scatter(products[:-LANES], work[t], min_posterior * total, 1 / total, partial, mixture)


class Covariances:
    """Class covariances as triangles, each smoothed with `smoothing` frames of their mean."""

    def __init__(self, stats: FullStats, smoothing: float) -> None:
        self.dimension = stats.sums.shape[1]
        self._rows, self._columns = np.tril_indices(self.dimension)
        frames, counts = stats.counts.sum(), stats.counts.clip(1e-30)[:, None]
        scatters = stats.triangles - stats.sums[:, self._rows] * stats.sums[:, self._columns] / counts
        mean = stats.sums.sum(axis=0) / frames
        total = stats.triangles.sum(axis=0) / frames - mean[self._rows] * mean[self._columns]
        ridge = RIDGE * total[self._rows == self._columns].mean() * (self._rows == self._columns)
        self.shares = stats.counts / frames
        self.classes = (scatters + smoothing * scatters.sum(axis=0) / frames) / (counts + smoothing) + ridge
        self.total = self.square(total + ridge)

    def square(self, triangles: np.ndarray) -> np.ndarray:
        full = np.empty((*triangles.shape[:-1], self.dimension, self.dimension))
        full[..., self._rows, self._columns] = full[..., self._columns, self._rows] = triangles
        return full

    def class_variances(self, rows: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        twice = np.where(self._rows == self._columns, 1, 2)
        return (rows[:, self._rows] * rows[:, self._columns] * twice) @ self.classes.T

    def gains(self, rows: np.ndarray) -> np.ndarray:
        """Twice the log-likelihood a frame that each row wins by being kept."""
        return (
            np.log(np.sum(rows @ self.total * rows, axis=1))
            - np.log(self.class_variances(rows)) @ self.shares
        )

    def objective(self, matrix: np.ndarray, kept: int) -> float:
        """The log-likelihood of a frame, less a constant."""
        spread = np.log(np.sum(matrix @ self.total * matrix, axis=1)).sum()
        return float(np.linalg.slogdet(matrix)[1] + (self.gains(matrix[:kept]).sum() - spread) / 2)


def update_rows(matrix: np.ndarray, kept: int, covariances: Covariances) -> np.ndarray:
    """One sweep. Each row maximises a bound that touches the objective, so the objective cannot fall."""
    matrix = matrix.copy()
    weighted = covariances.square(
        covariances.shares / covariances.class_variances(matrix[:kept]) @ covariances.classes
    )
    for index, row in enumerate(matrix):
        g = weighted[index] if index < kept else covariances.total / (row @ covariances.total @ row)
        cofactor = np.linalg.inv(matrix)[:, index]
        direction = np.linalg.solve(g, cofactor)
        matrix[index] = direction / np.sqrt(cofactor @ direction)
    return matrix


def estimate_hlda(covariances: Covariances, kept: int) -> Iterator[tuple[np.ndarray, float]]:
    """The (kept, dimension) transform and its objective, after each sweep.

    Sweeps seldom move a direction into or out of the kept rows. So all rows are first fitted to the
    classes, and those that gain most are kept; LDA's order would miss classes that differ in variance only.
    """
    matrix = np.diag(covariances.total.diagonal() ** -0.5)
    for _ in range(ITERATIONS):
        matrix = update_rows(matrix, len(matrix), covariances)
    matrix = matrix[np.argsort(-covariances.gains(matrix), kind="stable")]
    for _ in range(ITERATIONS):
        matrix = update_rows(matrix, kept, covariances)
        yield matrix[:kept], covariances.objective(matrix, kept)
