"""`attention.self_attention` with both of its products in 8 bits.

Most weights are far below a 255th of the largest, and together they matter. Plain rounding would make them all 0, so
each is first moved by up to half a level, and the weights are right on average.
"""

import functools
from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import TILE_ROWS
from pylid.native.matmul8 import (
    STORE,
    TOP_LEVEL,
    Packed8,
    Quantised,
    interleave,
    multiply8,
    quantise,
    quantised_room,
)
from pylid.native.simd import GROUP, LANES, WIDE_LANES, Vector, fma, load_wide, round_up
from pylid.nets.attention import HEAD_SIZE, key_bias, largest_of

QUERY_ROWS = 2 * TILE_ROWS  # whose scores stay in the nearest cache
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly over any run of keys
LEAST_SIZE = 1e-12


class _Head(NamedTuple):
    keys: Packed8
    values: Packed8
    rounded: np.ndarray  # (tokens, HEAD_SIZE) int8: keys or values on their way into panels
    dither: np.ndarray


class _Block(NamedTuple):
    """Of QUERY_ROWS queries."""

    rows: np.ndarray  # the queries, and then what they gather
    queries: Quantised
    scores: np.ndarray
    weights: Quantised


def self_attention8(own: np.ndarray, others: np.ndarray, log_counts: np.ndarray) -> np.ndarray:
    bias, depth = key_bias(own, others, log_counts), round_up(len(log_counts), LANES)
    keys = aligned_zeros(len(bias) // WIDE_LANES, HEAD_SIZE // GROUP, WIDE_LANES).view(np.int32)
    values = aligned_zeros(1, depth // GROUP, HEAD_SIZE, cleared=False).view(np.int32)
    scales, totals = aligned_zeros(2, len(bias))
    head = _Head(
        Packed8(keys, scales, totals, bias),
        Packed8(values, *aligned_zeros(3, HEAD_SIZE)),
        np.zeros((depth, HEAD_SIZE), np.int8),
        _dither(len(bias)),
    )
    block = _Block(
        aligned_zeros(QUERY_ROWS, HEAD_SIZE, cleared=False),
        quantised_room(QUERY_ROWS, HEAD_SIZE),
        aligned_zeros(QUERY_ROWS, len(bias), cleared=False),
        quantised_room(QUERY_ROWS, depth),
    )
    gathered = aligned_zeros(len(own), own.shape[1] // 3, cleared=False)
    _attend(own, others, head, block, gathered)
    return gathered


@functools.cache
def _dither(count: int) -> np.ndarray:
    """Just inside half a level each way, so that 0 and the top level stay what they are."""
    dither = aligned_zeros(count)
    dither[:] = 0.998 * (np.arange(count) * GOLDEN_RATIO % 1 - 0.5)
    return dither


@kernel
def _attend(own: np.ndarray, others: np.ndarray, head: _Head, block: _Block, gathered: np.ndarray) -> None:
    width = gathered.shape[1]
    for first in range(0, width, HEAD_SIZE):
        _pack_keys(own, first, 0, head)
        _pack_keys(others, first, len(own), head)
        _pack_values(own, others, width + first, head)
        for start in range(0, len(own), QUERY_ROWS):
            count = min(QUERY_ROWS, len(own) - start)
            rows = block.rows[:count]
            for row in range(count):
                simd.store(rows[row], 0, load_wide(own[start + row], 2 * width + first))
            quantise(rows, block.queries)
            multiply8(block.queries, head.keys, block.scores[:count], STORE)
            for row in range(count):
                _round_softmax(block.scores[row], head.dither, block.weights, row)
            multiply8(block.weights, head.values, rows, STORE)
            for row in range(count):
                simd.store(gathered[start + row], first, load_wide(rows[row], 0))


def _sizes(values: Vector) -> Vector:
    return simd.maximum(simd.maximum(values, 0.0 - values), LEAST_SIZE)


def _pack_keys(tokens: np.ndarray, first: int, before: int, head: _Head) -> None:
    """Each key is a column, with its own scale. They follow `before` others."""
    for row in range(len(tokens)):
        key = load_wide(tokens[row], first)
        scale = simd.max_lanes(_sizes(key)) / np.float32(127)
        levels = simd.nearest_integer(key * (np.float32(1) / scale))
        head.keys.scales[before + row], head.keys.totals[before + row] = scale, simd.sum_lanes(levels) * scale
        simd.store_bytes(head.rounded[row], 0, levels)
    for row in range(len(tokens)):
        panel, column = head.keys.panels[(before + row) // WIDE_LANES], (before + row) % WIDE_LANES
        for group in range(HEAD_SIZE // GROUP):
            panel[group, column] = simd.load_group(head.rounded[row], group * GROUP)


def _pack_values(own: np.ndarray, others: np.ndarray, first: int, head: _Head) -> None:
    """Each channel is a column, with its own scale. The weights' lowest level is 0, so no totals are needed."""
    sizes = _sizes(load_wide(own[0], first))
    for row in range(len(own)):
        sizes = simd.maximum(sizes, _sizes(load_wide(own[row], first)))
    for row in range(len(others)):
        sizes = simd.maximum(sizes, _sizes(load_wide(others[row], first)))
    simd.store(head.values.scales, 0, sizes / 127.0)
    factors = 127.0 / sizes
    for row in range(len(own) + len(others)):
        token = own[row] if row < len(own) else others[row - len(own)]
        simd.store_bytes(head.rounded[row], 0, simd.nearest_integer(load_wide(token, first) * factors))
    interleave(head.rounded, head.values.panels)


def _round_softmax(scores: np.ndarray, dither: np.ndarray, weights: Quantised, row: int) -> None:
    peak, levels, total = largest_of(scores), weights.levels[row], simd.splat(0.0)
    for at in range(0, len(levels), LANES):
        rounded = simd.nearest_integer(
            fma(simd.exp(simd.load(scores, at) - peak), TOP_LEVEL, simd.load(dither, at))
        )
        simd.store_bytes(levels, at, rounded)
        total += rounded
    weights.lows[row], weights.steps[row] = 0, 1 / simd.sum_lanes(total)
