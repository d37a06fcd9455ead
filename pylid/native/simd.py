"""Float32 vectors for kernels. Numba's loop vectoriser has no exp and keeps no tile in registers.

The primitives exist only inside a kernel; `simd_codegen` gives them their meaning. Vectors take + - * /,
and a number stands for a vector of it. Offsets count elements from the start of a C-contiguous array.
"""

from typing import Any

import numpy as np

Vector = Any
LANES = 16
WIDE_LANES = 64
GROUP = 4  # the bytes in a lane
LOG2_E = 1.4426950408889634
LN_2 = 0.6931471805599453


def load(array: np.ndarray, offset: int) -> Vector:
    """LANES values."""


def load_wide(array: np.ndarray, offset: int) -> Vector:
    """WIDE_LANES values."""


def load_like(vector: Vector, array: np.ndarray, offset: int) -> Vector:
    """As many values as `vector` has."""


def gather(array: np.ndarray, places: np.ndarray, offset: int) -> Vector:
    """array[places[offset : offset + LANES]], for uint32 places."""


def store(array: np.ndarray, offset: int, vector: Vector) -> None:
    """Write all of a vector's values."""


def splat(value: Any) -> Vector:
    """LANES copies of a number."""


def fma(a: Vector, b: Vector, c: Vector) -> Vector:
    """a * b + c."""


def maximum(a: Vector, b: Vector) -> Vector:
    """The larger, lane by lane."""


def minimum(a: Vector, b: Vector) -> Vector:
    """The smaller, lane by lane."""


def where_above(a: Vector, b: Vector, if_above: Vector, otherwise: Vector) -> Vector:
    """np.where(a > b, if_above, otherwise)."""


def interleave_low(a: Vector, b: Vector) -> Vector:
    """a[0], b[0], a[1], b[1] and so on, from their first halves."""


def interleave_high(a: Vector, b: Vector) -> Vector:
    """The same from their second halves."""


def mask_above(a: Vector, b: Vector) -> Any:
    """An integer with bit i set where a[i] > b[i]."""


def lowest_bit(mask: int) -> Any:
    """The position of the lowest set bit. `mask &= mask - 1` clears it."""


def count_bits(mask: int) -> Any:
    """How many bits are set."""


def sum_lanes(vector: Vector) -> Any:
    """The sum of a vector's values."""


def max_lanes(vector: Vector) -> Any:
    """The largest of a vector's values."""


def nearest_integer(vector: Vector) -> Vector:
    """np.rint."""


def power_of_two(integers: Vector) -> Vector:
    """2 ** n for whole n from -126 to 127, and 0 for -127."""


def exponent(vector: Vector) -> Vector:
    """floor(log2(x)) for positive normal x."""


def integer_zeros(like: Vector) -> Vector:
    """As many int32 zeros as `like` has values."""


def to_float(integers: Vector) -> Vector:
    """The nearest float32 values."""


def store_bytes(array: np.ndarray, offset: int, vector: Vector) -> None:
    """Write whole values from 0 to 255 into a uint8 array."""


def load_group(array: np.ndarray, offset: int) -> Any:
    """GROUP bytes, as one integer."""


def load_groups(array: np.ndarray, offset: int, stride: int) -> Vector:
    """LANES int32 values, of which each holds GROUP bytes that lie `stride` apart."""


def dot_bytes(sums: Vector, signed: Vector, unsigned: int) -> Vector:
    """Add to each int32 sum the products of its lane's GROUP signed bytes with the unsigned ones."""


def has_wide_registers() -> Any:
    """Whether the processor has AVX-512's 32 registers of 16 lanes. A constant in the compiled code."""


def exp(x: Vector) -> Vector:
    """exp(x) for x up to 88, within 3e-7 + 1e-7 |x| of its value. Below -70 it is 0: denormals are slow."""
    scaled = x * LOG2_E
    whole = nearest_integer(scaled)
    rest = scaled - whole
    # The minimax polynomial of 2 ** rest on [-0.5, 0.5].
    power = fma(rest, 1.3276472e-3, 9.6755413e-3)
    power = fma(power, rest, 5.5507133e-2)
    power = fma(power, rest, 2.4022120e-1)
    power = fma(power, rest, 6.9314697e-1)
    power = fma(power, rest, 1.0)
    return where_above(x, -70.0, power * power_of_two(whole), 0.0)


def log(x: Vector) -> Vector:
    """log(x) for positive normal x, by the series of 2 atanh."""
    octaves = exponent(x * 1.4142135)
    mantissa = x * power_of_two(0.0 - octaves)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    series = fma(fma(fma(fma(square, 2 / 9, 2 / 7), square, 2 / 5), square, 2 / 3), square, 2.0)
    return fma(octaves, LN_2, ratio * series)


def transpose(
    source: np.ndarray, start: int, stride: int, target: np.ndarray, at: int, step: int, spare: np.ndarray
) -> None:
    """Transpose the LANES vectors that lie `stride` apart into as many `step` apart, through `spare`.

    Four perfect shuffles of the rows make a transposition; each pass does two.
    """
    _shuffle_twice(source, start, stride, spare, 0, LANES)
    _shuffle_twice(spare, 0, LANES, target, at, step)


def _shuffle_twice(
    source: np.ndarray, start: int, stride: int, target: np.ndarray, at: int, step: int
) -> None:
    for row in range(LANES // 4):
        first, apart = start + row * stride, LANES // 4 * stride
        a, b = load(source, first), load(source, first + apart)
        c, d = load(source, first + 2 * apart), load(source, first + 3 * apart)
        low_ac, high_ac = interleave_low(a, c), interleave_high(a, c)
        low_bd, high_bd = interleave_low(b, d), interleave_high(b, d)
        store(target, at + 4 * row * step, interleave_low(low_ac, low_bd))
        store(target, at + (4 * row + 1) * step, interleave_high(low_ac, low_bd))
        store(target, at + (4 * row + 2) * step, interleave_low(high_ac, high_bd))
        store(target, at + (4 * row + 3) * step, interleave_high(high_ac, high_bd))


def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple
