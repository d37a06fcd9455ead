"""Many arrays in one file that is mapped from disk, so that memory does not grow with the hours."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pylid.files import atomic_write


def write_pool(path: Path, arrays: Iterable[np.ndarray]) -> None:
    """Arrays of equal width, as float16. The index appears last, and so marks the pool as whole."""
    sizes = []
    with atomic_write(path.with_suffix(".f16")) as file:
        for array in arrays:
            file.write(array.astype(np.float16).tobytes())
            sizes.append((len(array), array.size))
    with atomic_write(path.with_suffix(".npy")) as file:
        np.save(file, np.array(sizes, int).reshape(-1, 2))


def read_pools(paths: Sequence[Path]) -> list[np.ndarray]:
    arrays = []
    for path in paths:
        sizes = np.load(path.with_suffix(".npy"))
        if len(sizes):
            values = np.asarray(np.memmap(path.with_suffix(".f16"), np.float16, "r"))
            for part, (rows, size) in zip(np.split(values, sizes[:-1, 1].cumsum()), sizes, strict=True):
                arrays.append(part if rows == size else part.reshape(rows, -1))
    return arrays


def shards(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.npy"))
