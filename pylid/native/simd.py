"""Float32 vectors for kernels. Numba's loop vectoriser has no exp and keeps no tile in registers.

A primitive's body says what it means, and runs when a kernel runs as plain Python; `simd_codegen` has the
instructions that are compiled in its place. Float vectors take + - * /, and a number stands for a vector of it.
Offsets count elements from the start of a C-contiguous array. An int32 array gives vectors of integers.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pylid.native.machine import processor
from pylid.native.plain import floats, span, vector

Vector = Any
LANES = 16
WIDE_LANES = 64
GROUP = 4  # the bytes in a lane
LOG2_E = 1.4426950408889634
LN_2 = 0.6931471805599453
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
PRIMITIVES: set[Any] = set()
Function = TypeVar("Function")


def primitive(function: Function) -> Function:
    PRIMITIVES.add(function)
    return function


@primitive
def load(array: np.ndarray, offset: int) -> Vector:
    """LANES values."""
    return vector(span(array, offset, LANES).copy())


@primitive
def load_wide(array: np.ndarray, offset: int) -> Vector:
    """WIDE_LANES values."""
    return vector(span(array, offset, WIDE_LANES).copy())


@primitive
def load_like(like: Vector, array: np.ndarray, offset: int) -> Vector:
    """As many values as `like` has."""
    return vector(span(array, offset, len(like)).copy())


@primitive
def gather(array: np.ndarray, places: np.ndarray, offset: int) -> Vector:
    """array[places[offset : offset + LANES]], for uint32 places."""
    chosen = span(places, offset, LANES)
    return vector(span(array, 0, int(chosen.max()) + 1)[chosen])


@primitive
def store(array: np.ndarray, offset: int, values: Vector) -> None:
    """Write all of a vector's values."""
    span(array, offset, len(values))[:] = values


@primitive
def prefetch(array: np.ndarray, offset: int) -> None:
    """Start bringing that element's line into the second-level cache."""
    span(array, offset, 1)


@primitive
def splat(value: Any) -> Vector:
    """LANES copies of a number."""
    return vector(np.full(LANES, value, np.float32))


@primitive
def fma(a: Vector, b: Vector, c: Vector) -> Vector:
    """a * b + c."""
    return vector(floats(floats(a).astype(float) * floats(b) + floats(c)))


@primitive
def maximum(a: Vector, b: Vector) -> Vector:
    """The larger, lane by lane."""
    return where_above(a, b, a, b)


@primitive
def minimum(a: Vector, b: Vector) -> Vector:
    """The smaller, lane by lane."""
    return where_above(b, a, a, b)


@primitive
def where_above(a: Vector, b: Vector, if_above: Vector, otherwise: Vector) -> Vector:
    """np.where(a > b, if_above, otherwise)."""
    return vector(np.where(floats(a) > floats(b), floats(if_above), floats(otherwise)))


@primitive
def interleave_low(a: Vector, b: Vector) -> Vector:
    """a[0], b[0], a[1], b[1] and so on, from their first halves."""
    return vector(np.stack([a, b], axis=1).ravel()[: len(a)])


@primitive
def interleave_high(a: Vector, b: Vector) -> Vector:
    """The same from their second halves."""
    return vector(np.stack([a, b], axis=1).ravel()[len(a) :])


@primitive
def mask_above(a: Vector, b: Vector) -> Any:
    """An integer with bit i set where a[i] > b[i]."""
    return int.from_bytes(np.packbits(floats(a) > floats(b), bitorder="little").tobytes(), "little")


@primitive
def lowest_bit(mask: int) -> Any:
    """The position of the lowest set bit. `mask &= mask - 1` clears it."""
    if not mask:
        raise ValueError("no bit is set")
    return int(mask & -mask).bit_length() - 1


@primitive
def count_bits(mask: int) -> Any:
    """How many bits are set."""
    return (int(mask) % 2**64).bit_count()


@primitive
def sum_lanes(values: Vector) -> Any:
    """The sum of a vector's values."""
    return _folded(np.add, values)


@primitive
def max_lanes(values: Vector) -> Any:
    """The largest of a vector's values."""
    return _folded(maximum, values)


def _folded(combine: Callable[..., Vector], values: Vector) -> Any:
    while (half := len(values) // 2) >= 1:
        values = combine(values[:half], values[half:])
    return values[0]


@primitive
def nearest_integer(values: Vector) -> Vector:
    """np.rint."""
    return np.rint(values)


@primitive
def power_of_two(integers: Vector) -> Vector:
    """2 ** n for whole n from -126 to 127, and 0 for -127."""
    return vector(((floats(integers).astype(np.int32) + EXPONENT_BIAS) << MANTISSA_BITS).view(np.float32))


@primitive
def exponent(values: Vector) -> Vector:
    """floor(log2(x)) for positive normal x."""
    return to_float((floats(values).view(np.int32) >> MANTISSA_BITS) - EXPONENT_BIAS)


@primitive
def integer_zeros(like: Vector) -> Vector:
    """As many int32 zeros as `like` has values."""
    return np.zeros(len(like), np.int32)


@primitive
def to_float(integers: Vector) -> Vector:
    """The nearest float32 values."""
    return vector(floats(integers))


@primitive
def store_bytes(array: np.ndarray, offset: int, values: Vector) -> None:
    """Write whole values into a uint8 or an int8 array, whose range they fit."""
    span(array, offset, len(values))[:] = values


@primitive
def load_group(array: np.ndarray, offset: int) -> Any:
    """GROUP bytes, as one integer."""
    return int(span(array, offset, GROUP).view(np.int32)[0])


@primitive
def load_groups(array: np.ndarray, offset: int, stride: int) -> Vector:
    """LANES int32 values, of which each holds GROUP bytes that lie `stride` apart."""
    rows = [span(array, offset + row * stride, LANES) for row in range(GROUP)]
    return np.stack(rows, axis=1).view(np.int32).ravel()


@primitive
def dot_bytes(sums: Vector, signed: Vector, unsigned: int) -> Vector:
    """Add to each int32 sum the products of its lane's GROUP signed bytes with the unsigned ones."""
    group = np.array([unsigned], np.int32).view(np.uint8).astype(np.int32)
    return sums + signed.view(np.int8).reshape(-1, GROUP) @ group


@primitive
def has_wide_registers() -> Any:
    """Whether the processor has AVX-512's 32 registers of 16 lanes. A constant in the compiled code."""
    return processor().has("avx512f")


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
