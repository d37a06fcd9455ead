"""Attention in float32, over tokens that may each stand for several, in heads of HEAD_SIZE values."""

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import BLOCK_ROWS, Packed, multiply
from pylid.native.simd import LANES, WIDE_LANES, round_up

HEAD_SIZE = WIDE_LANES  # in every size of Whisper, and so one head's values are one packed panel
ABSENT = -1e30  # the log weight of a key that only fills a panel


def key_bias(own: np.ndarray, others: np.ndarray, log_counts: np.ndarray) -> np.ndarray:
    """The log weight of each key, up to a whole panel. Raises ValueError unless the arguments fit each other."""
    count = len(own) + len(others)
    if 2 * own.shape[1] != 3 * others.shape[1] or own.shape[1] % (3 * HEAD_SIZE):
        raise ValueError("the tokens do not fit each other")
    bias = aligned_zeros(round_up(count, WIDE_LANES))
    bias[:count], bias[count:] = log_counts, ABSENT
    return bias


def self_attention(own: np.ndarray, others: np.ndarray, log_counts: np.ndarray) -> np.ndarray:
    """What the tokens `own` gather from themselves and from `others`: (tokens, width).

    A row of `own` holds a key, a value and a scaled query, and one of `others` a key and a value. A token is attended
    to as if there were exp(log_counts) copies of it.
    """
    bias, count, width = key_bias(own, others, log_counts), len(log_counts), own.shape[1] // 3
    keys = Packed(aligned_zeros(len(bias) // WIDE_LANES, HEAD_SIZE, WIDE_LANES), bias, count)
    values = Packed(aligned_zeros(1, count, HEAD_SIZE), aligned_zeros(HEAD_SIZE), HEAD_SIZE)
    weights = aligned_zeros(BLOCK_ROWS, round_up(count, LANES))
    heads = aligned_zeros(width // HEAD_SIZE, len(own), HEAD_SIZE)
    _attend(own, np.vstack([own[:, : 2 * width], others]), keys, values, weights, heads)
    return heads.transpose(1, 0, 2).reshape(len(own), width)


@kernel
def _attend(
    own: np.ndarray, every: np.ndarray, keys: Packed, values: Packed, weights: np.ndarray, heads: np.ndarray
) -> None:
    width = own.shape[1] // 3
    for head in range(len(heads)):
        first = head * HEAD_SIZE
        for token in range(len(every)):
            row = every[token]
            for k in range(HEAD_SIZE):
                keys.panels[token // WIDE_LANES, k, token % WIDE_LANES] = row[first + k]
            simd.store(values.panels, token * HEAD_SIZE, simd.load_wide(row, width + first))
        query = 2 * width + first
        for start in range(0, len(own), BLOCK_ROWS):
            block = heads[head][start : start + BLOCK_ROWS]
            multiply(own[start : start + len(block), query : query + HEAD_SIZE], keys, weights)
            _softmax(weights[: len(block)])
            multiply(weights[: len(block)], values, block)


@kernel
def apply_softmax(scores: np.ndarray) -> None:
    """Turn each row into probabilities."""
    _softmax(scores)


def _softmax(scores: np.ndarray) -> None:
    for index in range(len(scores)):
        row = scores[index]
        peak, total = largest_of(row), simd.splat(0.0)
        for at in range(0, len(row), LANES):
            weights = simd.exp(simd.load(row, at) - peak)
            simd.store(row, at, weights)
            total += weights
        scale = 1 / simd.sum_lanes(total)
        for at in range(0, len(row), LANES):
            simd.store(row, at, simd.load(row, at) * scale)


def largest_of(row: np.ndarray) -> float:
    """Inside a kernel, for a multiple of LANES values."""
    largest = simd.load(row, 0)
    for at in range(LANES, len(row), LANES):
        largest = simd.maximum(largest, simd.load(row, at))
    return simd.max_lanes(largest)
