"""The float32 matrix product `rows @ matrix + bias`, for a matrix that is packed once and used often.

Unlike a BLAS call it runs inside other kernels, and a row's result never depends on the rows around it.
"""

from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, WIDE_LANES, Vector, fma, round_up

TILE_ROWS = 6  # 6 rows of 4 vectors fill 24 of AVX-512's 32 registers, and 6 of 2 fill 12 of AVX2's 16
BLOCK_ROWS = 96  # a multiple of TILE_ROWS that stays in cache while the panels pass


class Packed(NamedTuple):
    panels: np.ndarray  # (panels, depth, WIDE_LANES): the matrix, in strips of columns
    bias: np.ndarray  # (panels * WIDE_LANES,)
    columns: int


def pack(matrix: np.ndarray, bias: np.ndarray | float = 0.0, padding: float = 0.0) -> Packed:
    """Pack a (depth, columns) matrix. Products get `padding` in the columns up to a multiple of LANES."""
    depth, columns = matrix.shape
    width = round_up(columns, WIDE_LANES)
    panels = aligned_zeros(width // WIDE_LANES, depth, WIDE_LANES)
    for panel, start in zip(panels, range(0, columns, WIDE_LANES), strict=True):
        panel[:, : columns - start] = matrix[:, start : start + WIDE_LANES]
    padded_bias = aligned_zeros(width)
    padded_bias[:columns], padded_bias[columns:] = bias, padding
    return Packed(panels, padded_bias, columns)


def select_columns(matrix: Packed, columns: np.ndarray) -> Packed:
    """Some columns of a packed matrix. The padding repeats them."""
    depth, padded = matrix.panels.shape[1], np.resize(columns, round_up(len(columns), WIDE_LANES))
    panels = aligned_zeros(len(padded) // WIDE_LANES, depth, WIDE_LANES, cleared=False)
    bias = matrix.bias[padded]
    _gather(
        matrix.panels,
        (padded // WIDE_LANES * depth * WIDE_LANES + padded % WIDE_LANES).astype(np.uint32),
        panels,
    )
    return Packed(panels, bias, len(columns))


@kernel
def _gather(source: np.ndarray, places: np.ndarray, panels: np.ndarray) -> None:
    for index in range(len(panels)):
        for k in range(panels.shape[1]):
            for first in range(0, WIDE_LANES, LANES):
                simd.store(
                    panels[index, k], first, simd.gather(source[0, k], places, index * WIDE_LANES + first)
                )


def matmul(rows: np.ndarray, matrix: Packed) -> np.ndarray:
    """(count, depth) rows by a packed matrix: a (count, columns) array."""
    if rows.shape[1] != matrix.panels.shape[1]:
        raise ValueError(
            f"rows of {rows.shape[1]} values do not fit a matrix of depth {matrix.panels.shape[1]}"
        )
    product = aligned_zeros(len(rows), round_up(matrix.columns, LANES))
    _multiply_in_blocks(np.ascontiguousarray(rows, np.float32), matrix, product)
    return np.ascontiguousarray(product[:, : matrix.columns])


@kernel
def _multiply_in_blocks(rows: np.ndarray, matrix: Packed, product: np.ndarray) -> None:
    for start in range(0, len(rows), BLOCK_ROWS):
        multiply(rows[start : start + BLOCK_ROWS], matrix, product[start : start + BLOCK_ROWS])


def multiply(rows: np.ndarray, matrix: Packed, product: np.ndarray) -> None:
    """The product, inside a kernel. `product` has room for the columns up to a multiple of LANES."""
    width = round_up(matrix.columns, LANES)
    for index in range(len(matrix.panels)):
        panel, first = matrix.panels[index], index * WIDE_LANES
        if simd.has_wide_registers() and first + WIDE_LANES <= width:
            _multiply_strip(rows, panel, simd.load_wide(matrix.bias, first), product, first)
        else:
            for column in range(first, min(first + WIDE_LANES, width), LANES):
                _multiply_strip(rows, panel, simd.load(matrix.bias, column), product, column)


def _multiply_strip(
    rows: np.ndarray, panel: np.ndarray, bias: Vector, product: np.ndarray, column: int
) -> None:
    last = len(rows) - 1
    for i0 in range(0, len(rows), TILE_ROWS):
        # A tile that overhangs the end repeats the last row.
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        sums = multiply_tile(rows, (i0, i1, i2, i3, i4, i5), panel, WIDE_LANES, column % WIDE_LANES, bias)
        simd.store(product[i0], column, sums[0])
        simd.store(product[i1], column, sums[1])
        simd.store(product[i2], column, sums[2])
        simd.store(product[i3], column, sums[3])
        simd.store(product[i4], column, sums[4])
        simd.store(product[i5], column, sums[5])


def multiply_tile(
    rows: np.ndarray, chosen: tuple[int, ...], panel: np.ndarray, width: int, column: int, bias: Vector
) -> tuple[Vector, ...]:
    """TILE_ROWS chosen rows by as many columns of a (depth, width) panel as `bias` has."""
    row0, row1, row2 = rows[chosen[0]], rows[chosen[1]], rows[chosen[2]]
    row3, row4, row5 = rows[chosen[3]], rows[chosen[4]], rows[chosen[5]]
    sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = bias
    for k in range(len(panel)):
        weights = simd.load_like(bias, panel, k * width + column)
        sum0 = fma(weights, row0[k], sum0)
        sum1 = fma(weights, row1[k], sum1)
        sum2 = fma(weights, row2[k], sum2)
        sum3 = fma(weights, row3[k], sum3)
        sum4 = fma(weights, row4[k], sum4)
        sum5 = fma(weights, row5[k], sum5)
    return sum0, sum1, sum2, sum3, sum4, sum5
