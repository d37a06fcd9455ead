"""The layers that the networks share, over (tokens, width) float32 arrays. Widths are multiples of LANES.

Layer normalisation has no gain or offset here: those are folded into the matrix that follows it.
"""

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, Vector, fma

VARIANCE_FLOOR = 1e-5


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
