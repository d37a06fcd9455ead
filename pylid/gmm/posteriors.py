"""Every language's mixture on the same frames: exactly, or on each frame's shortlist where the model has one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pylid.gmm import shortlist
from pylid.gmm.likelihood import (
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
    mean_log_likelihoods,
)
from pylid.gmm.model import Gmms, PackedGmms
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, load, round_up, store

LISTED_FRAMES = 450  # in a block: enough to pay for fetching every Gaussian, few enough to stay in cache
DENSE_VALUES = 1 << 18  # posteriors in a block, which stay in cache


class Posteriors(NamedTuple):
    """A block of frames. With no shortlist, slot i is Gaussian i. An unused slot has a posterior of 0."""

    expanded: np.ndarray  # (frames, padded [x, x²])
    log_likelihoods: np.ndarray  # (frames, padded mixtures)
    values: np.ndarray  # (mixtures, frames, slots)
    gaussians: np.ndarray  # (frames, slots)


class Mixtures:
    def __init__(self, gmms: Gmms) -> None:
        self.gmms = gmms
        self._shortlister = shortlist.make_shortlister(gmms) if shortlist.saves_time(gmms) else None

    def mean_log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """(mixtures,): a clip's log-likelihood a frame."""
        if self._shortlister is None:
            return mean_log_likelihoods(self.gmms, frames)
        total = np.zeros(len(self.gmms))
        for count, block in self.blocks(frames, with_posteriors=False):
            total += block.log_likelihoods[:count, : len(total)].sum(axis=0, dtype=float)
        return total / max(len(frames), 1)

    def blocks(self, frames: np.ndarray, with_posteriors: bool = True) -> Iterator[tuple[int, Posteriors]]:
        """Each block's number of frames, and its posteriors, which the next block overwrites."""
        frames = checked_frames(frames, self.gmms.dimension)
        longest = LISTED_FRAMES if self._shortlister else max(DENSE_VALUES // self.gmms.weights.size, 48)
        count = max(-(-len(frames) // longest), 1)
        workspace = Workspace(self, -(-len(frames) // count), with_posteriors)
        for part in range(count):
            block = frames[part * len(frames) // count : (part + 1) * len(frames) // count]
            yield len(block), workspace.fill(block)


class Workspace:
    """Room for the posteriors of up to that many frames."""

    def __init__(self, mixtures: Mixtures, frames: int, with_posteriors: bool = True) -> None:
        self._gmms, self._shortlister = mixtures.gmms, mixtures._shortlister
        rows = len(self._gmms)
        if self._shortlister:
            self._lists = shortlist.make_lists(self._shortlister, frames)
            gaussians, rows = self._lists.gaussians, round_up(rows, LANES)
        else:
            slots = np.arange(self._gmms.packed.bias.shape[1], dtype=np.uint32)
            gaussians = np.tile(slots, (frames, 1))
        self._posteriors = Posteriors(
            aligned_zeros(frames, round_up(2 * self._gmms.dimension, LANES)),
            aligned_zeros(frames, round_up(rows, LANES), cleared=False),
            aligned_zeros(rows * with_posteriors, *gaussians.shape, cleared=not self._shortlister),
            gaussians,
        )

    def fill(self, frames: np.ndarray) -> Posteriors:
        if self._shortlister:
            shortlist.score_shortlists(frames, self._shortlister, self._lists, *self._posteriors[:3])
        else:
            _score_all(frames, self._gmms.packed, self._posteriors)
        return self._posteriors


@kernel
def _score_all(frames: np.ndarray, gmms: PackedGmms, out: Posteriors) -> None:
    count = expand(frames, out.expanded)
    for mixture in range(len(out.values)):
        component_log_likelihoods(out.expanded[:count], gmms, mixture, out.values[mixture])
        for t in range(count):
            out.log_likelihoods[t, mixture] = normalise(out.values[mixture, t], gmms.gaussians)


def normalise(row: np.ndarray, count: int) -> float:
    """Replace one mixture's weighted log-likelihoods by posteriors, and return the frame's log-likelihood."""
    peak, total = exponentiate(row, count)
    for start in range(0, count, LANES):
        store(row, start, load(row, start) * (1 / total))
    return peak + np.log(total)
