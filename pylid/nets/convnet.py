"""The built-in networks' architecture: residual blocks over 25 frames a second, with 8-bit weights.

A block filters each channel along time, normalises, and passes the result through one layer of ReLU units.
A frame's output depends on `reach` frames to each side, and on nothing else.
"""

import functools
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import BLOCK_ROWS
from pylid.native.matmul8 import (
    ADD,
    RELU,
    Packed8,
    Quantised,
    matmul8,
    multiply8,
    pack8,
    quantise,
    quantised_room,
)
from pylid.native.simd import GROUP, LANES, WIDE_LANES, fma, load, store
from pylid.nets.layers import layer_norm, layer_norm_into

STRIDE, SPAN = 4, 8  # input frames between two of the network's, and in one


@dataclass(frozen=True)
class Linear8:
    weights: np.ndarray  # (inputs, outputs) int8
    scales: np.ndarray  # (outputs,)
    bias: np.ndarray  # (outputs,)

    def __post_init__(self) -> None:
        inputs, outputs = self.weights.shape
        fits = self.scales.shape == self.bias.shape == (outputs,) and self.weights.dtype == np.int8
        if not fits or inputs < LANES or inputs % GROUP or not outputs or outputs % WIDE_LANES:
            raise ValueError("a layer's weights do not fit its scales and its bias")

    @classmethod
    def of(cls, matrix: np.ndarray, bias: np.ndarray) -> "Linear8":
        """Round a float (inputs, outputs) matrix. Outputs are added, all zero, up to a whole panel."""
        spare = -len(bias) % WIDE_LANES
        matrix, bias = np.pad(matrix, ((0, 0), (0, spare))), np.pad(bias, (0, spare))
        scales = np.abs(matrix).max(axis=0).clip(1e-12) / 127
        return cls(np.rint(matrix / scales).astype(np.int8), scales.astype("f4"), bias.astype("f4"))

    @functools.cached_property
    def packed(self) -> Packed8:
        return pack8(self.weights, self.scales, self.bias)


@dataclass(frozen=True)
class ConvBlock:
    taps: np.ndarray  # (an odd number, width) float32: each channel's filter
    dilation: int
    widen: Linear8
    narrow: Linear8

    def __post_init__(self) -> None:
        (count, width), hidden = self.taps.shape, self.widen.weights.shape[1]
        fits = self.widen.weights.shape == self.narrow.weights.shape[::-1] == (width, hidden)
        if not (fits and count % 2 and self.taps.dtype == np.float32 and 0 < self.dilation <= 64):
            raise ValueError("a block's layers do not fit each other")


class _Buffers(NamedTuple):
    before: np.ndarray  # the frames as the block found them
    mixed: np.ndarray  # these four hold BLOCK_ROWS frames
    mixed_bytes: Quantised
    hidden: np.ndarray
    hidden_bytes: Quantised


@dataclass(frozen=True)
class ConvNet:
    stem: Linear8  # from SPAN input frames
    blocks: tuple[ConvBlock, ...]
    head: Linear8  # from the normalised output of the last block

    def __post_init__(self) -> None:
        shapes = {block.widen.weights.shape for block in self.blocks}
        fits = shapes == {(self.width, self.hidden)} and len(self.head.weights) == self.width
        if not fits or len(self.stem.weights) % SPAN:
            raise ValueError("the network's layers do not fit each other")

    @property
    def bands(self) -> int:
        return len(self.stem.weights) // SPAN

    @property
    def width(self) -> int:
        return len(self.stem.bias)

    @property
    def hidden(self) -> int:
        return len(self.blocks[0].widen.bias)

    @property
    def reach(self) -> int:
        return 1 + sum(len(block.taps) // 2 * block.dilation for block in self.blocks)

    def forward(self, inputs: np.ndarray, pooled: Container[int] = ()) -> tuple[np.ndarray, list[np.ndarray]]:
        """The head's outputs for (frames, bands), and the mean hidden units of these blocks (from 1)."""
        count, lead = -(-len(inputs) // STRIDE), (SPAN - STRIDE) // 2
        padded = np.zeros((count + 1, STRIDE * self.bands), np.float32)
        padded.reshape(-1, self.bands)[lead : lead + len(inputs)] = inputs
        frames = matmul8(np.hstack([padded[:-1], padded[1:]]), self.stem.packed)
        buffers = _Buffers(
            aligned_zeros(count, self.width, cleared=False),
            aligned_zeros(BLOCK_ROWS, self.width, cleared=False),
            quantised_room(BLOCK_ROWS, self.width),
            aligned_zeros(BLOCK_ROWS, self.hidden, cleared=False),
            quantised_room(BLOCK_ROWS, self.hidden),
        )
        means = []
        for number, block in enumerate(self.blocks, 1):
            sums = np.zeros(self.hidden if number in pooled else 0, np.float32)
            layers = block.widen.packed, block.narrow.packed
            _apply_block(frames, block.taps, block.dilation, *layers, buffers, sums)
            if number in pooled:
                means.append(sums / count)
        return matmul8(layer_norm(frames), self.head.packed), means


@kernel
def _apply_block(
    frames: np.ndarray,
    taps: np.ndarray,
    dilation: int,
    widen: Packed8,
    narrow: Packed8,
    buffers: _Buffers,
    sums: np.ndarray,
) -> None:
    """Update the frames in place, and add their hidden units to `sums` unless that is empty."""
    for at in range(0, frames.size, LANES):
        store(buffers.before, at, load(frames, at))
    for start in range(0, len(frames), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(frames) - start)
        mixed, hidden = buffers.mixed[:count], buffers.hidden[:count]
        _filter_channels(buffers.before, start, taps, dilation, mixed)
        layer_norm_into(mixed, mixed)
        quantise(mixed, buffers.mixed_bytes)
        multiply8(buffers.mixed_bytes, widen, hidden, RELU)
        for row in range(count):
            for at in range(0, len(sums), LANES):
                store(sums, at, load(sums, at) + load(hidden[row], at))
        quantise(hidden, buffers.hidden_bytes)
        multiply8(buffers.hidden_bytes, narrow, frames[start : start + count], ADD)


def _filter_channels(
    frames: np.ndarray, start: int, taps: np.ndarray, dilation: int, out: np.ndarray
) -> None:
    """The frames from `start` on, each channel through its own filter. Zeros lie beyond the ends."""
    for row in range(len(out)):
        first = start + row - len(taps) // 2 * dilation
        for at in range(0, frames.shape[1], WIDE_LANES):
            total = simd.load_wide(taps, at) * 0.0
            for tap in range(len(taps)):
                t = first + tap * dilation
                if 0 <= t < len(frames):
                    total = fma(simd.load_wide(frames[t], at), simd.load_wide(taps[tap], at), total)
            store(out[row], at, total)
