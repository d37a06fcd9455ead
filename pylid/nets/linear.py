"""A network's linear layer, with 8-bit weights or float32 ones. Both are called on (count, inputs) rows."""

import functools
from dataclasses import dataclass

import numpy as np

from pylid.arrays import check_shapes
from pylid.native.matmul import Packed, matmul, pack
from pylid.native.matmul8 import ADD, MAX_DEPTH, Packed8, matmul8, pack8
from pylid.native.simd import GROUP, LANES, WIDE_LANES


@dataclass(frozen=True)
class Linear8:
    """The fields are `Packed8`'s, so that a stored layer is used where it lies."""

    panels: np.ndarray
    scales: np.ndarray
    totals: np.ndarray
    bias: np.ndarray

    def __post_init__(self) -> None:
        check_shapes(self, panels=("panels", "groups", WIDE_LANES))
        inputs, outputs = self.shape
        check_shapes(self, scales=(outputs,), totals=(outputs,), bias=(outputs,))
        types = [each.dtype for each in (self.panels, self.scales, self.totals, self.bias)]
        if types != ["i4", "f4", "f4", "f4"] or not LANES <= inputs <= MAX_DEPTH or not outputs:
            raise ValueError("a layer's weights have a wrong type or size")

    @classmethod
    def of(cls, matrix: np.ndarray, bias: np.ndarray) -> "Linear8":
        """Round a float (inputs, outputs) matrix. Outputs are added, all zero, up to a whole panel."""
        if spare := -len(bias) % WIDE_LANES:
            matrix, bias = np.pad(matrix, ((0, 0), (0, spare))), np.pad(bias, (0, spare))
        scales = np.abs(matrix).max(axis=0).clip(1e-12) / 127
        return cls(*pack8(np.rint(matrix / scales).astype(np.int8), scales, bias))

    @property
    def shape(self) -> tuple[int, int]:
        """Its inputs and outputs."""
        return self.panels.shape[1] * GROUP, len(self.panels) * WIDE_LANES

    @functools.cached_property
    def packed(self) -> Packed8:
        return Packed8(self.panels, self.scales, self.totals, self.bias)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return matmul8(rows, self.packed)

    def add_to(self, total: np.ndarray, rows: np.ndarray) -> None:
        matmul8(rows, self.packed, ADD, total)


@dataclass(frozen=True)
class Linear32:
    packed: Packed

    @classmethod
    def of(cls, matrix: np.ndarray, bias: np.ndarray) -> "Linear32":
        return cls(pack(matrix, bias))

    @property
    def shape(self) -> tuple[int, int]:
        return self.packed.panels.shape[1], self.packed.columns

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return matmul(rows, self.packed)

    def add_to(self, total: np.ndarray, rows: np.ndarray) -> None:
        total += self(rows)


Linear = Linear8 | Linear32
