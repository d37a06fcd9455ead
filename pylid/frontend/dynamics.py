"""Filters along time: RASTA, shifted delta cepstra and ordinary deltas (Burget, section 2).

A frame's cepstra are one vector or a few. A vector that overhangs its row spills into the next, which is
written later, so the buffers end in LANES spare rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import kernel
from pylid.native.simd import LANES, fma, load, store

RASTA_NUMERATOR = (0.2, 0.1, 0.0, -0.1, -0.2)
SMALLEST_VARIANCE = 1e-4
Block = dict[int, float]  # a weight for each frame that it reads, counted from the present one


def _with_spare_room(frames: int, width: int) -> np.ndarray:
    return np.zeros((frames + LANES, width), np.float32)


def _spacious_copy(cepstra: np.ndarray) -> np.ndarray:
    copy = _with_spare_room(*cepstra.shape)
    copy[:-LANES] = cepstra
    return copy


def rasta(cepstra: np.ndarray, pole: float) -> np.ndarray:
    """Band-pass each trajectory. The filter starts as if the clip's mean had always been playing.

    Started from rest, its transient would fill a short clip.
    """
    out = _with_spare_room(*cepstra.shape)
    if cepstra.size:
        _rasta(_spacious_copy(cepstra), float(pole), out)
    return out[:-LANES]


@kernel
def _rasta(cepstra: np.ndarray, pole: float, out: np.ndarray) -> None:
    frames, width = len(cepstra) - LANES, cepstra.shape[1]
    for column in range((width - 1) // LANES * LANES, -1, -LANES):  # the overhanging vector first
        opening, total = load(cepstra, column), simd.splat(0.0)
        for t in range(frames):
            total += load(cepstra[t], column) - opening
        past1 = past2 = past3 = past4 = opening + total / frames
        level = simd.splat(0.0)
        for t in range(frames):
            now = load(cepstra[t], column)
            level = fma(
                level, pole, (now - past4) * RASTA_NUMERATOR[0] + (past1 - past3) * RASTA_NUMERATOR[1]
            )
            store(out[t], column, level)
            past1, past2, past3, past4 = now, past1, past2, past3


def regression_taps(window: int) -> np.ndarray:
    """Kaldi's delta: the slope of a line through 2 * window + 1 frames."""
    offsets = np.arange(-window, window + 1)
    return offsets / (offsets**2).sum()


def difference_taps(spread: int) -> np.ndarray:
    """The paper's delta: c(t + d) - c(t - d)."""
    return np.r_[-1.0, np.zeros(2 * spread - 1), 1.0]


def _centred(taps: np.ndarray, centre: int = 0) -> Block:
    return {offset: tap for offset, tap in enumerate(taps.tolist(), centre - len(taps) // 2) if tap}


def shifted_deltas(taps: np.ndarray, shift: int, blocks: int) -> list[Block]:
    """The statics, then for i = 0..k-1 the delta at t + iP. The printed formula applies P twice."""
    return [{0: 1.0}, *(_centred(taps, block * shift) for block in range(blocks))]


def double_deltas() -> list[Block]:
    """The statics and two derivatives, as Kaldi's add-deltas gives them."""
    taps = regression_taps(2)
    return [{0: 1.0}, _centred(taps), _centred(np.convolve(taps, taps))]


class Stacking(NamedTuple):
    """Blocks of features, each a weighted sum of nearby frames. Before the first frame, that one repeats."""

    offsets: np.ndarray
    weights: np.ndarray
    ends: np.ndarray  # of each block's terms
    skipped: int  # columns at the start of the first block that are left out
    loops: bool  # whether the opening follows the last frame; if not, that frame repeats

    @classmethod
    def of(cls, blocks: Sequence[Block], skipped: int = 0, loops: bool = False) -> "Stacking":
        offsets = np.array([offset for block in blocks for offset in block])
        weights = np.array([weight for block in blocks for weight in block.values()], np.float32)
        return cls(offsets, weights, np.cumsum([len(block) for block in blocks]), skipped, loops)

    def apply(self, cepstra: np.ndarray, stride: int = 1) -> np.ndarray:
        """The features of every `stride`th frame."""
        out = _with_spare_room(-(-len(cepstra) // stride), len(self.ends) * cepstra.shape[1] - self.skipped)
        _stack(_spacious_copy(cepstra), self, stride, out)
        return out[:-LANES]


@kernel
def _stack(cepstra: np.ndarray, stacking: Stacking, stride: int, out: np.ndarray) -> None:
    frames, width = len(cepstra) - LANES, cepstra.shape[1]
    for row in range(len(out) - LANES):
        term = 0
        for block in range(len(stacking.ends)):
            first, term = term, stacking.ends[block]
            for column in range(0 if block else stacking.skipped, width, LANES):
                total = simd.splat(0.0)
                for each in range(np.uint64(first), np.uint64(term)):
                    t = row * stride + stacking.offsets[each]
                    if np.uint64(t) >= np.uint64(frames):
                        t = 0 if t < 0 else t % frames if stacking.loops else frames - 1
                    total = fma(load(cepstra, t * width + column), stacking.weights[each], total)
                store(out[row], block * width + column - stacking.skipped, total)


def standardise(features: np.ndarray) -> None:
    """Bring each column of contiguous float32 features to zero mean and unit variance, in place."""
    _standardise(features, np.zeros(features.shape[1]), np.zeros(features.shape[1]))


@kernel
def _standardise(features: np.ndarray, means: np.ndarray, scales: np.ndarray) -> None:
    frames, width = features.shape
    for t in range(frames):
        for column in range(width):
            value = np.float64(features[t, column])
            means[column] += value
            scales[column] += value * value
    for column in range(width):
        means[column] /= frames
        scales[column] = 1 / np.sqrt(max(scales[column] / frames - means[column] ** 2, SMALLEST_VARIANCE))
    for t in range(frames):
        for column in range(width):
            features[t, column] = (features[t, column] - means[column]) * scales[column]
