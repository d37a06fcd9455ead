"""The 8-bit matrix product `rows @ (weights * scales) + bias`, for int8 weights that are packed once.

Each float32 row is rounded to 256 levels between its own least and greatest value. The sums of the bytes'
products are exact, and so the same on every processor. A row's result never depends on the rows around it.
"""

from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import TILE_ROWS
from pylid.native.simd import GROUP, LANES, WIDE_LANES, Vector, dot_bytes, fma

STORE, RELU, ADD = 0, 1, 2  # what becomes of a product: it is stored, stored if above 0, or added
TOP_LEVEL = 255.0
LEAST_RANGE = 1e-30  # keeps a constant row from dividing by zero
MAX_DEPTH = 1 << 16  # 255 * 128 * depth must fit in an int32
LEAST_FETCHED_GROUPS = 64  # shallower matrices are small, and in the cache


class Packed8(NamedTuple):
    panels: np.ndarray  # (panels, depth / GROUP, WIDE_LANES) int32: each holds GROUP weights of one column
    scales: np.ndarray  # (columns,)
    totals: np.ndarray  # (columns,): the sum of each column's weights, times its scale
    bias: np.ndarray  # (columns,)


class Quantised(NamedTuple):
    """Rows that stand for `lows + steps * levels`."""

    levels: np.ndarray  # (count, depth) uint8
    lows: np.ndarray  # (count,)
    steps: np.ndarray  # (count,)


def pack8(weights: np.ndarray, scales: np.ndarray, bias: np.ndarray | float = 0.0) -> Packed8:
    """Pack (depth, columns) int8 weights, with a scale and a bias for each column."""
    depth, columns = weights.shape
    if weights.dtype != np.int8 or depth % GROUP or not LANES <= depth <= MAX_DEPTH or columns % WIDE_LANES:
        raise ValueError(
            f"cannot pack {weights.dtype} weights of shape {weights.shape}: they must be int8, with a depth from "
            f"{LANES} to {MAX_DEPTH} that is a multiple of {GROUP}, and a multiple of {WIDE_LANES} columns"
        )
    panels = aligned_zeros(columns // WIDE_LANES, depth // GROUP, WIDE_LANES, cleared=False).view(np.int32)
    _interleave(np.ascontiguousarray(weights), panels)
    packed = Packed8(panels, *aligned_zeros(3, columns))
    packed.scales[:], packed.totals[:], packed.bias[:] = (
        scales,
        weights.sum(axis=0, dtype=np.int32) * scales,
        bias,
    )
    return packed


@kernel
def _interleave(weights: np.ndarray, panels: np.ndarray) -> None:
    interleave(weights, panels)


def interleave(weights: np.ndarray, panels: np.ndarray) -> None:
    """Lay (depth, columns) int8 weights out in panels, inside a kernel."""
    columns = weights.shape[1]
    for group in range(panels.shape[1]):
        for first in range(0, columns, LANES):
            words = simd.load_groups(weights, group * GROUP * columns + first, columns)
            simd.store(panels[first // WIDE_LANES, group], first % WIDE_LANES, words)


def quantised_room(count: int, depth: int) -> Quantised:
    """Buffers for `quantise`, which hold up to `count` rows."""
    return Quantised(np.empty((count, depth), np.uint8), *np.empty((2, count), np.float32))


def matmul8(
    rows: np.ndarray, matrix: Packed8, finish: int = STORE, product: np.ndarray | None = None
) -> np.ndarray:
    """(count, depth) rows by a packed matrix, into a (count, columns) float32 `product` or a new one."""
    depth, shape = matrix.panels.shape[1] * GROUP, (len(rows), len(matrix.bias))
    if rows.shape[1] != depth:
        raise ValueError(f"rows of {rows.shape[1]} values do not fit a matrix of depth {depth}")
    if product is None:
        product = aligned_zeros(*shape, cleared=finish == ADD)
    if product.shape != shape or product.dtype != np.float32:
        raise ValueError(f"the product is float32 of shape {shape}, not {product.dtype} of {product.shape}")
    rows = np.ascontiguousarray(rows, np.float32)
    _quantise_and_multiply(rows, quantised_room(*rows.shape), matrix, product, finish)
    return product


@kernel
def _quantise_and_multiply(
    rows: np.ndarray, room: Quantised, matrix: Packed8, product: np.ndarray, finish: int
) -> None:
    quantise(rows, room)
    multiply8(room, matrix, product, finish)


def quantise(rows: np.ndarray, room: Quantised) -> None:
    """Round float32 rows into the first rows of `room`, inside a kernel. `room` may be deeper than they."""
    depth = rows.shape[1]
    for index in range(len(rows)):
        row, levels = rows[index], room.levels[index]
        least = greatest = simd.load(row, 0)
        for start in range(0, depth, LANES):
            values = simd.load(row, min(start, depth - LANES))  # the last vector may overlap the one before
            least, greatest = simd.minimum(least, values), simd.maximum(greatest, values)
        low = -simd.max_lanes(0.0 - least)
        extent = max(simd.max_lanes(greatest) - low, np.float32(LEAST_RANGE))
        step = extent / np.float32(TOP_LEVEL)
        if low < 0 < low + extent:  # 0 is made a level, or all the zeros of a sparse row would err alike
            low = np.rint(low / step) * step
        room.lows[index], room.steps[index] = low, step
        for start in range(0, depth, LANES):
            at = min(start, depth - LANES)
            scaled = (simd.load(row, at) - low) * (TOP_LEVEL / extent)
            simd.store_bytes(
                levels, at, simd.nearest_integer(simd.minimum(simd.maximum(scaled, 0.0), TOP_LEVEL))
            )


def multiply8(rows: Quantised, matrix: Packed8, product: np.ndarray, finish: int) -> None:
    """The product of the first len(product) rows, inside a kernel. `product` may be wider than the matrix."""
    for index in range(len(matrix.panels)):
        first = index * WIDE_LANES
        if simd.has_wide_registers():
            _multiply_strip(rows, matrix, simd.load_wide(matrix.bias, first), product, first, finish)
        else:
            for column in range(first, first + WIDE_LANES, LANES):
                _multiply_strip(rows, matrix, simd.load(matrix.bias, column), product, column, finish)


def _multiply_strip(
    rows: Quantised,
    matrix: Packed8,
    bias: Vector,
    product: np.ndarray,
    column: int,
    finish: int,
) -> None:
    levels, last, index = rows.levels, len(product) - 1, column // WIDE_LANES
    panel, following = matrix.panels[index], matrix.panels[min(index + 1, len(matrix.panels) - 1)]
    # A large network's weights come from main memory, so each tile asks for a share of the next panel.
    share = len(panel) * TILE_ROWS // max(len(product), 1) + 1 if len(panel) >= LEAST_FETCHED_GROUPS else 0
    for i in range(0, len(product), TILE_ROWS):
        for k in range(i // TILE_ROWS * share, min((i // TILE_ROWS + 1) * share, len(panel))):
            for lane in range(0, WIDE_LANES, LANES):
                simd.prefetch(following, k * WIDE_LANES + lane)
        # A tile that overhangs the end repeats the last row.
        row0, row1, row2 = levels[i], levels[min(i + 1, last)], levels[min(i + 2, last)]
        row3, row4, row5 = levels[min(i + 3, last)], levels[min(i + 4, last)], levels[min(i + 5, last)]
        sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = simd.integer_zeros(bias)
        for k in range(len(panel)):
            weights = simd.load_like(bias, panel, k * WIDE_LANES + column % WIDE_LANES)
            sum0 = dot_bytes(sum0, weights, simd.load_group(row0, k * GROUP))
            sum1 = dot_bytes(sum1, weights, simd.load_group(row1, k * GROUP))
            sum2 = dot_bytes(sum2, weights, simd.load_group(row2, k * GROUP))
            sum3 = dot_bytes(sum3, weights, simd.load_group(row3, k * GROUP))
            sum4 = dot_bytes(sum4, weights, simd.load_group(row4, k * GROUP))
            sum5 = dot_bytes(sum5, weights, simd.load_group(row5, k * GROUP))
        _finish_row(sum0, i, rows, matrix, product, column, finish)
        _finish_row(sum1, i + 1, rows, matrix, product, column, finish)
        _finish_row(sum2, i + 2, rows, matrix, product, column, finish)
        _finish_row(sum3, i + 3, rows, matrix, product, column, finish)
        _finish_row(sum4, i + 4, rows, matrix, product, column, finish)
        _finish_row(sum5, i + 5, rows, matrix, product, column, finish)


def _finish_row(
    sums: Vector, index: int, rows: Quantised, matrix: Packed8, product: np.ndarray, column: int, finish: int
) -> None:
    if index >= len(product):
        return
    values = simd.to_float(sums)
    bias, totals = simd.load_like(values, matrix.bias, column), simd.load_like(values, matrix.totals, column)
    values *= simd.load_like(values, matrix.scales, column)
    values = fma(values, rows.steps[index], fma(totals, rows.lows[index], bias))
    if finish == RELU:
        values = simd.maximum(values, 0.0)
    elif finish == ADD:
        values += simd.load_like(values, product[index], column)
    simd.store(product[index], column, values)
