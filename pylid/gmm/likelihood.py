"""The Gaussian likelihood kernel: a block of [x, x²] by a packed matrix, then a log-sum-exp a frame."""

from typing import Any

import numpy as np

from pylid.errors import PylidError
from pylid.gmm.model import Gmms, PackedGmms
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import Packed, multiply
from pylid.native.simd import LANES, WIDE_LANES, load, round_up, store

BLOCK_FRAMES = 192  # enough to pay for fetching each panel, few enough to stay in cache


def checked_frames(frames: np.ndarray, dimension: int) -> np.ndarray:
    if frames.ndim != 2 or (len(frames) and frames.shape[1] != dimension):
        raise PylidError(
            f"the features have {frames.shape[-1]} dimensions and the model {dimension}; "
            "use the front end that the model was trained with"
        )
    return np.ascontiguousarray(frames, np.float32)


def block_buffers(gmms: Gmms, frames: int = BLOCK_FRAMES) -> tuple[np.ndarray, np.ndarray]:
    """Room for `expand` and for one mixture's `component_log_likelihoods`."""
    expanded = aligned_zeros(frames, round_up(2 * gmms.dimension, LANES))
    return expanded, aligned_zeros(frames, gmms.packed.bias.shape[1])


def frame_log_likelihoods(gmms: Gmms, frames: np.ndarray) -> np.ndarray:
    """(mixtures, frames): log p(o(t) | s) of Burget's section 3."""
    out = np.empty((len(gmms), len(frames)), np.float32)
    buffers = block_buffers(gmms, min(BLOCK_FRAMES, len(frames)))
    _score(checked_frames(frames, gmms.dimension), gmms.packed, *buffers, out)
    return out


def mean_log_likelihoods(gmms: Gmms, frames: np.ndarray) -> np.ndarray:
    """(mixtures,): a clip's log-likelihood a frame."""
    return frame_log_likelihoods(gmms, frames).sum(axis=1, dtype=float) / max(len(frames), 1)


@kernel
def _score(
    frames: np.ndarray, gmms: PackedGmms, expanded: np.ndarray, work: np.ndarray, out: np.ndarray
) -> None:
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], expanded)
        for mixture in range(len(out)):
            component_log_likelihoods(expanded[:block], gmms, mixture, work)
            for t in range(block):
                peak, total = exponentiate(work[t], gmms.gaussians)
                out[mixture, start + t] = peak + np.log(total)


def expand(frames: np.ndarray, expanded: np.ndarray) -> int:
    """Write [x, x²] for each frame, and return how many there are."""
    dimension = frames.shape[1]
    for t in range(len(frames)):
        frame, row = frames[t], expanded[t]
        for d in range(0, dimension - LANES + 1, LANES):
            _expand_lanes(frame, row, d)
        if dimension >= LANES:
            _expand_lanes(frame, row, dimension - LANES)
        else:
            for d in range(dimension):
                row[d], row[dimension + d] = frame[d], frame[d] * frame[d]
    return len(frames)


def _expand_lanes(frame: np.ndarray, row: np.ndarray, start: int) -> None:
    values = load(frame, start)
    store(row, start, values)
    store(row, len(frame) + start, values * values)


def component_log_likelihoods(expanded: np.ndarray, gmms: PackedGmms, mixture: int, out: np.ndarray) -> None:
    multiply(expanded, Packed(gmms.panels[mixture], gmms.bias[mixture], gmms.gaussians), out)


def peak_of(row: np.ndarray, count: int) -> Any:
    """The largest of the first `count` values, rounded up to whole vectors."""
    largest = load(row, 0)
    for start in range(LANES, count, LANES):
        largest = simd.maximum(largest, load(row, start))
    return simd.max_lanes(largest)


def exponentiate(row: np.ndarray, count: int) -> tuple[float, float]:
    """Replace log-likelihoods by likelihoods relative to the largest. Return that largest, and their sum."""
    peak, total = peak_of(row, count), simd.splat(0.0)
    for start in range(0, count, LANES):
        relative = simd.exp(load(row, start) - peak)
        store(row, start, relative)
        total += relative
    return peak, simd.sum_lanes(total)


def bits_above(values: np.ndarray, first: int, end: int, threshold: float) -> int:
    """Bit i says whether value first + i is above the threshold, for 64 values or up to `end`."""
    if first + WIDE_LANES <= end:
        return simd.mask_above(simd.load_wide(values, first), threshold)
    bits = 0
    for start in range(first, end, LANES):
        bits |= simd.mask_above(load(values, start), threshold) << (start - first)
    return bits & (1 << end - first) - 1


def list_above(values: np.ndarray, end: int, threshold: float, out: np.ndarray) -> int:
    """Write the offsets before `end` of values above a threshold, as many as `out` holds, and count them."""
    count = 0
    for first in range(0, end, WIDE_LANES):
        chosen = bits_above(values, first, end, threshold)
        while chosen and count < len(out):
            out[count] = first + simd.lowest_bit(chosen)
            chosen &= chosen - 1
            count += 1
    return count
