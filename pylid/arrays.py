"""Checks of arrays that came from a file. Kernels check no bounds, and NumPy would broadcast a short array."""

import numpy as np

LARGEST_SQUARE = 1e38  # about the most that float32 holds


def is_finite(array: np.ndarray) -> bool:
    """False too for values whose squares overflow. A product takes one pass and no copy."""
    if array.dtype.kind != "f":
        return True
    if array.dtype == np.float16:
        return bool(np.isfinite(array).all())
    return bool(np.vdot(array, array) < LARGEST_SQUARE)


def check_shapes(owner: object, **shapes: tuple[int | str, ...]) -> None:
    """Raise ValueError unless those fields have those shapes. A name stands for one size, wherever it occurs."""
    sizes: dict[str, int] = {}
    for field, axes in shapes.items():
        shape = getattr(owner, field).shape
        wanted = [
            sizes.setdefault(axis, size) if isinstance(axis, str) else axis
            for axis, size in zip(axes, shape, strict=False)
        ]
        if len(shape) != len(axes) or list(shape) != wanted:
            raise ValueError(f"{type(owner).__name__}.{field} has the wrong shape, {shape}")
