"""Speech as a supervector: how often a recogniser's units are expected in it, and how they sound.

Posteriors take the place of a best path, whose errors would drown the little that a few seconds tell.
"""

import numpy as np

from pylid.gmm.likelihood import (
    block_buffers,
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
)
from pylid.gmm.model import PackedGmms
from pylid.hmm.recogniser import Recogniser
from pylid.hmm.viterbi import BLOCK_FRAMES, POSITIONS
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, load, round_up, store

ACOUSTIC_SCALE = 0.5  # a frame's dimensions are not independent, so unscaled posteriors are too sure
MIN_POSTERIOR = 1e-6  # smaller ones become 0: their products would be denormal, and slow
LAGS = (4, 10)  # frames between the units of a pair: neighbours, and about one unit apart
TAU = 2.0  # MAP's prior weight: frames that say a state sounds as the model has it


def posteriors(recogniser: Recogniser, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's posterior for each state, and each Gaussian's sum of posteriors."""
    row, count = recogniser.emissions.row, len(recogniser.gmms)
    states, totals = aligned_zeros(len(frames), round_up(count, LANES)), aligned_zeros(row.packed.bias.size)
    buffers = block_buffers(row, BLOCK_FRAMES + 1)
    _posteriors(checked_frames(frames, row.dimension), row.packed, count, *buffers, states, totals)
    return states[:, :count], totals[: row.gaussians]


@kernel
def _posteriors(
    frames: np.ndarray,
    gmms: PackedGmms,
    count: int,
    expanded: np.ndarray,
    work: np.ndarray,
    states: np.ndarray,
    totals: np.ndarray,
) -> None:
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], expanded)
        component_log_likelihoods(expanded[:block], gmms, 0, work)
        for t in range(block):
            row = work[t]
            for first in range(0, gmms.gaussians, LANES):
                store(row, first, load(row, first) * ACOUSTIC_SCALE)
            scale = 1 / exponentiate(row, gmms.gaussians)[1]
            for first in range(0, gmms.gaussians, LANES):
                posterior = load(row, first) * scale
                posterior = simd.where_above(posterior, MIN_POSTERIOR, posterior, 0.0)
                store(row, first, posterior)
                store(totals, first, load(totals, first) + posterior)
            for first in range(0, count, LANES):
                total = simd.splat(0.0)
                for k in range(gmms.gaussians // count):
                    total += load(row, k * count + first)
                store(states[start + t], first, total)


def part_widths(recogniser: Recogniser) -> tuple[int, ...]:
    gmms, pairs = recogniser.gmms, recogniser.bigram.size
    return len(gmms) * gmms.dimension, gmms.weights.size, *(pairs for _ in LAGS)


def supervector(recogniser: Recogniser, frames: np.ndarray) -> np.ndarray:
    """Each state's shift from its mean, then the shares of the Gaussians and of pairs of units.

    Shares enter by their square roots, which makes rare and common ones equally noisy.
    """
    states, gaussians = posteriors(recogniser, frames)
    counts, units = states.sum(axis=0)[:, None], states.reshape(len(frames), POSITIONS, -1).sum(axis=1)
    shifts = (states.T @ frames - counts * recogniser.state_means) / np.sqrt(counts + TAU)
    shares = np.concatenate([gaussians, *((units[:-lag].T @ units[lag:]).ravel() for lag in LAGS)])
    return np.concatenate([shifts.ravel(), np.sqrt(shares / len(frames))], dtype=np.float16)
