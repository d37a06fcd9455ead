"""The built-in networks' architecture: residual blocks over 25 frames a second, with 8-bit weights.

A block filters each channel along time, normalises, and passes the result through one layer of ReLU units.
A frame's output depends on `reach` frames to each side, and on nothing else.
"""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import BLOCK_ROWS
from pylid.native.matmul8 import ADD, RELU, Packed8, Quantised, multiply8, quantise, quantised_room
from pylid.native.simd import LANES, WIDE_LANES, fma, load, store
from pylid.nets.layers import layer_norm, layer_norm_into
from pylid.nets.linear import Linear8

STRIDE, SPAN = 4, 8  # input frames between two of the network's, and in one


@dataclass(frozen=True)
class ConvBlock:
    taps: np.ndarray  # (an odd number, width) float32: each channel's filter
    dilation: int
    widen: Linear8
    narrow: Linear8

    def __post_init__(self) -> None:
        (count, width), hidden = self.taps.shape, self.widen.shape[1]
        fits = self.widen.shape == self.narrow.shape[::-1] == (width, hidden)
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
        shapes = {block.widen.shape for block in self.blocks}
        fits = shapes == {(self.width, self.hidden)} and self.head.shape[0] == self.width
        if not fits or self.stem.shape[0] % SPAN:
            raise ValueError("the network's layers do not fit each other")

    @property
    def bands(self) -> int:
        return self.stem.shape[0] // SPAN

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
        frames = self.stem(np.hstack([padded[:-1], padded[1:]]))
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
        return self.head(layer_norm(frames)), means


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
