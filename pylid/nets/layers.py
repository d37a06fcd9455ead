"""The layers that the networks share, over (tokens, width) float32 arrays. Widths are multiples of HEAD_SIZE.

Layer normalisation has no gain or offset here: those are folded into the matrix that follows it.
"""

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import BLOCK_ROWS, Packed, multiply
from pylid.native.simd import LANES, WIDE_LANES, Vector, fma, round_up

HEAD_SIZE = WIDE_LANES  # in every size of Whisper, and so one head's values are one packed panel
VARIANCE_FLOOR = 1e-5
ABSENT = -1e30  # the log weight of a key that only fills a panel


def layer_norm(tokens: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and variance 1."""
    normalised = aligned_zeros(*tokens.shape)
    _layer_norm(tokens, normalised)
    return normalised


@kernel
def _layer_norm(tokens: np.ndarray, normalised: np.ndarray) -> None:
    layer_norm_into(tokens, normalised)


def layer_norm_into(tokens: np.ndarray, normalised: np.ndarray) -> None:
    """`layer_norm`, inside a kernel. It may work in place."""
    width = tokens.shape[1]
    for row in range(len(tokens)):
        total = squares = simd.splat(0.0)
        for at in range(row * width, (row + 1) * width, LANES):
            total += simd.load(tokens, at)
        mean = simd.sum_lanes(total) / width
        for at in range(row * width, (row + 1) * width, LANES):
            centred = simd.load(tokens, at) - mean
            squares = fma(centred, centred, squares)
        scale = 1 / np.sqrt(simd.sum_lanes(squares) / width + VARIANCE_FLOOR)
        for at in range(row * width, (row + 1) * width, LANES):
            simd.store(normalised, at, (simd.load(tokens, at) - mean) * scale)


@kernel
def apply_gelu(values: np.ndarray) -> None:
    """Replace x by x Φ(x)."""
    for at in range(0, values.size, LANES):
        x = simd.load(values, at)
        size = simd.maximum(x, 0.0 - x)
        simd.store(values, at, simd.maximum(x, 0.0) - size * _normal_tail(size))


def _normal_tail(x: Vector) -> Vector:
    """1 - Φ(x) for x >= 0, within 1e-7: Abramowitz and Stegun's 26.2.17."""
    t = 1.0 / fma(x, 0.2316419, 1.0)
    series = fma(fma(fma(fma(t, 1.330274429, -1.821255978), t, 1.781477937), t, -0.356563782), t, 0.31938153)
    return series * t * 0.3989422804 * simd.exp(x * x * -0.5)


@kernel
def apply_softmax(scores: np.ndarray) -> None:
    """Turn each row into probabilities."""
    _softmax(scores)


def _softmax(scores: np.ndarray) -> None:
    for index in range(len(scores)):
        row = scores[index]
        largest, total = simd.load(row, 0), simd.splat(0.0)
        for at in range(0, len(row), LANES):
            largest = simd.maximum(largest, simd.load(row, at))
        peak = simd.max_lanes(largest)
        for at in range(0, len(row), LANES):
            weights = simd.exp(simd.load(row, at) - peak)
            simd.store(row, at, weights)
            total += weights
        scale = 1 / simd.sum_lanes(total)
        for at in range(0, len(row), LANES):
            simd.store(row, at, simd.load(row, at) * scale)


def self_attention(projected: np.ndarray, log_counts: np.ndarray, asking: int) -> np.ndarray:
    """What the first `asking` tokens gather from all, whose rows hold scaled queries, keys and values.

    A token is attended to as if there were exp(log_counts) copies of it.
    """
    count, width = len(projected), projected.shape[1] // 3
    padded = round_up(count, WIDE_LANES)
    key_bias = np.full(padded, ABSENT, np.float32)
    key_bias[:count] = log_counts
    keys = Packed(aligned_zeros(padded // WIDE_LANES, HEAD_SIZE, WIDE_LANES), key_bias, count)
    values = Packed(aligned_zeros(1, count, HEAD_SIZE), aligned_zeros(HEAD_SIZE), HEAD_SIZE)
    weights = aligned_zeros(BLOCK_ROWS, round_up(count, LANES))
    heads = aligned_zeros(width // HEAD_SIZE, asking, HEAD_SIZE)
    _attend(projected, keys, values, weights, heads)
    return heads.transpose(1, 0, 2).reshape(asking, width)


@kernel
def _attend(
    projected: np.ndarray, keys: Packed, values: Packed, weights: np.ndarray, heads: np.ndarray
) -> None:
    count, width = len(projected), projected.shape[1] // 3
    for head in range(len(heads)):
        first = head * HEAD_SIZE
        for token in range(count):
            row = projected[token]
            for k in range(HEAD_SIZE):
                keys.panels[token // WIDE_LANES, k, token % WIDE_LANES] = row[width + first + k]
            simd.store(values.panels, token * HEAD_SIZE, simd.load_wide(row, 2 * width + first))
        for start in range(0, heads.shape[1], BLOCK_ROWS):
            block = heads[head][start : start + BLOCK_ROWS]
            multiply(projected[start : start + len(block), first : first + HEAD_SIZE], keys, weights)
            _softmax(weights[: len(block)])
            multiply(weights[: len(block)], values, block)
