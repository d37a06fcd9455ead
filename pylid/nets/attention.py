"""Attention over tokens that may each stand for several, in heads of HEAD_SIZE values."""

from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import TILE_ROWS, Packed, multiply
from pylid.native.matmul8 import STORE, Packed8, Quantised, multiply8, quantise, quantised_room
from pylid.native.simd import GROUP, LANES, WIDE_LANES, load_wide, round_up

HEAD_SIZE = WIDE_LANES  # in every size of Whisper, and so one head's values are one packed panel
ABSENT = -1e30  # the log weight of a key that only fills a panel
QUERY_ROWS = 4 * TILE_ROWS  # whose weights stay in the nearest cache
SIGN_BITS = 0x80808080 - (1 << 32)  # which turn four bytes from 128 + x into x


class _Buffers(NamedTuple):
    """For one head. Its keys are in one of two forms."""

    keys: Packed
    key_bytes: Packed8
    values: Packed
    rows: np.ndarray  # these hold QUERY_ROWS: the queries, and then what they gather
    row_bytes: Quantised
    weights: np.ndarray
    totals: np.ndarray


def self_attention(own: np.ndarray, others: np.ndarray, log_counts: np.ndarray, rounded: bool) -> np.ndarray:
    """What the tokens `own` gather from themselves and from `others`: (tokens, width).

    A row of `own` holds a key, a value and a scaled query, and one of `others` a key and a value. A token is attended
    to as if there were exp(log_counts) copies of it. `rounded` compares queries with keys in 8 bits.
    """
    count, width = len(own) + len(others), own.shape[1] // 3
    if others.shape[1] != 2 * width:
        raise ValueError("the tokens do not fit each other")
    panels = round_up(count, WIDE_LANES) // WIDE_LANES
    scales, totals, bias = aligned_zeros(3, panels * WIDE_LANES)
    bias[:count], bias[count:] = log_counts, ABSENT
    key_bytes = aligned_zeros(panels if rounded else 0, HEAD_SIZE // GROUP, WIDE_LANES).view(np.int32)
    buffers = _Buffers(
        Packed(aligned_zeros(0 if rounded else panels, HEAD_SIZE, WIDE_LANES), bias, count),
        Packed8(key_bytes, scales, totals, bias),
        Packed(aligned_zeros(1, count, HEAD_SIZE, cleared=False), aligned_zeros(HEAD_SIZE), HEAD_SIZE),
        aligned_zeros(QUERY_ROWS, HEAD_SIZE, cleared=False),
        quantised_room(QUERY_ROWS, HEAD_SIZE),
        aligned_zeros(QUERY_ROWS, len(bias), cleared=False),
        np.empty(QUERY_ROWS, np.float32),
    )
    gathered = aligned_zeros(len(own), width, cleared=False)
    _attend(own, others, rounded, buffers, gathered)
    return gathered


@kernel
def _attend(
    own: np.ndarray, others: np.ndarray, rounded: int, buffers: _Buffers, gathered: np.ndarray
) -> None:
    width = gathered.shape[1]
    for first in range(0, width, HEAD_SIZE):
        _pack_head(own, first, width, 0, rounded, buffers)
        _pack_head(others, first, width, len(own), rounded, buffers)
        for start in range(0, len(own), QUERY_ROWS):
            count = min(QUERY_ROWS, len(own) - start)
            rows, weights = buffers.rows[:count], buffers.weights[:count]
            for row in range(count):
                simd.store(rows[row], 0, load_wide(own[start + row], 2 * width + first))
            if rounded:
                quantise(rows, buffers.row_bytes)
                multiply8(buffers.row_bytes, buffers.key_bytes, weights, STORE)
            else:
                multiply(rows, buffers.keys, weights)
            for row in range(count):
                buffers.totals[row] = _exponentiate(weights[row, : round_up(buffers.keys.columns, LANES)])
            multiply(weights, buffers.values, rows)
            for row in range(count):
                simd.store(gathered[start + row], first, load_wide(rows[row], 0) * (1 / buffers.totals[row]))


def _pack_head(
    tokens: np.ndarray, first: int, width: int, before: int, rounded: int, buffers: _Buffers
) -> None:
    """Lay out one head's keys and values, which follow `before` others."""
    for row in range(len(tokens)):
        token, place = tokens[row], before + row
        simd.store(buffers.values.panels, place * HEAD_SIZE, load_wide(token, width + first))
        if rounded:
            _round_key(load_wide(token, first), place, buffers.row_bytes.levels[0], buffers.key_bytes)
        else:
            for k in range(HEAD_SIZE):
                buffers.keys.panels[place // WIDE_LANES, k, place % WIDE_LANES] = token[first + k]


def _round_key(key: simd.Vector, column: int, spare: np.ndarray, keys: Packed8) -> None:
    scale = max(simd.max_lanes(simd.maximum(key, 0.0 - key)), np.float32(1e-12)) / np.float32(127)
    levels = simd.nearest_integer(key * (1 / scale))
    keys.scales[column], keys.totals[column] = scale, simd.sum_lanes(levels) * scale
    simd.store_bytes(spare, 0, levels + 128.0)
    for group in range(HEAD_SIZE // GROUP):
        word = simd.load_group(spare, group * GROUP) ^ SIGN_BITS
        keys.panels[column // WIDE_LANES, group, column % WIDE_LANES] = word


def _exponentiate(scores: np.ndarray) -> float:
    """Replace each by exp(score - the largest), and return their sum."""
    largest, total = simd.load(scores, 0), simd.splat(0.0)
    for at in range(0, len(scores), LANES):
        largest = simd.maximum(largest, simd.load(scores, at))
    peak = simd.max_lanes(largest)
    for at in range(0, len(scores), LANES):
        weights = simd.exp(simd.load(scores, at) - peak)
        simd.store(scores, at, weights)
        total += weights
    return simd.sum_lanes(total)


@kernel
def apply_softmax(scores: np.ndarray) -> None:
    """Turn each row into probabilities."""
    for index in range(len(scores)):
        row = scores[index]
        scale = 1 / _exponentiate(row)
        for at in range(0, len(row), LANES):
            simd.store(row, at, simd.load(row, at) * scale)
