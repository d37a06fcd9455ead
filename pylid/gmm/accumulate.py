"""Gathers `Stats`. A frame touches only the few Gaussians that explain it, so the sums are sparse."""

from typing import NamedTuple

import numpy as np

from pylid.gmm.likelihood import (
    BLOCK_FRAMES,
    bits_above,
    block_buffers,
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
)
from pylid.gmm.model import Gmms, PackedGmms, Stats
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, WIDE_LANES, load, round_up, store

MIN_POSTERIOR = 1e-4  # smaller ones are dropped: together about 1e-4 of a frame
FLUSH_FRAMES = 8192  # float32 sums move to float64 ones before they lose precision


class Partial(NamedTuple):
    """Float32 sums since the last flush."""

    counts: np.ndarray  # (mixtures, gaussians)
    moments: np.ndarray  # (mixtures, gaussians, padded [x, x²])


class Sums:
    """Running counts and moments, for kernels to `scatter` into."""

    def __init__(self, mixtures: int, gaussians: int, width: int) -> None:
        shape = (mixtures, gaussians, round_up(width, LANES))
        self.partial = Partial(np.zeros(shape[:2]), aligned_zeros(*shape))
        self._moments = np.zeros((mixtures, gaussians, width))
        self._pending = [0] * mixtures

    def count_frames(self, mixture: int, frames: int) -> None:
        self._pending[mixture] += frames
        if self._pending[mixture] >= FLUSH_FRAMES:
            self._flush(mixture)

    def _flush(self, mixture: int) -> None:
        self._moments[mixture] += self.partial.moments[mixture, :, : self._moments.shape[2]]
        self.partial.moments[mixture] = self._pending[mixture] = 0

    def totals(self, dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The counts, the first `dimension` moments, and the rest."""
        for mixture in range(len(self._pending)):
            self._flush(mixture)
        return self.partial.counts, self._moments[..., :dimension], self._moments[..., dimension:]


class Accumulator:
    """The E step of ML training: each mixture on its own frames (Burget, equation 1)."""

    def __init__(self, gmms: Gmms, min_posterior: float = MIN_POSTERIOR) -> None:
        self._gmms, self._min_posterior = gmms, float(min_posterior)
        self._sums = Sums(len(gmms), gmms.gaussians, 2 * gmms.dimension)
        self._buffers = block_buffers(gmms)
        self._log_likelihood = self._frames = 0.0

    def add(self, mixture: int, frames: np.ndarray, weights: np.ndarray | None = None) -> None:
        frames = checked_frames(frames, self._gmms.dimension)
        weights = np.ones(len(frames), np.float32) if weights is None else weights.astype(np.float32)
        for start in range(0, len(frames), FLUSH_FRAMES):
            part = slice(start, start + FLUSH_FRAMES)
            self._log_likelihood += _accumulate(
                frames[part],
                weights[part],
                self._gmms.packed,
                mixture,
                self._min_posterior,
                *self._buffers,
                self._sums.partial,
            )
            self._sums.count_frames(mixture, len(weights[part]))
        self._frames += float(weights.sum(dtype=float))

    def stats(self) -> Stats:
        return Stats(*self._sums.totals(self._gmms.dimension), self._log_likelihood, self._frames)


@kernel
def _accumulate(
    frames: np.ndarray,
    weights: np.ndarray,
    gmms: PackedGmms,
    mixture: int,
    min_posterior: float,
    expanded: np.ndarray,
    work: np.ndarray,
    partial: Partial,
) -> float:
    log_likelihood = 0.0
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], expanded)
        component_log_likelihoods(expanded[:block], gmms, mixture, work)
        for t in range(block):
            peak, total = exponentiate(work[t], gmms.gaussians)
            log_likelihood += weights[start + t] * (peak + np.log(total))
            scatter(expanded[t], work[t], min_posterior * total, weights[start + t] / total, partial, mixture)
    return log_likelihood


def scatter(
    expanded: np.ndarray,
    likelihoods: np.ndarray,
    threshold: float,
    scale: float,
    partial: Partial,
    mixture: int,
) -> None:
    """Add one frame, weighted by `scale` times the likelihood, to each Gaussian above the threshold."""
    counts, moments = partial.counts[mixture], partial.moments[mixture]
    for first in range(0, len(counts), WIDE_LANES):
        chosen = bits_above(likelihoods, first, len(counts), threshold)
        while chosen:
            gaussian = np.uint32(first + simd.lowest_bit(chosen))
            chosen &= chosen - 1
            weight = np.float32(scale) * likelihoods[gaussian]
            counts[gaussian] += weight
            add_scaled(expanded, weight, moments[gaussian])


def add_scaled(values: np.ndarray, weight: np.float32, sums: np.ndarray) -> None:
    for d in range(0, len(values), LANES):
        store(sums, d, simd.fma(load(values, d), weight, load(sums, d)))
