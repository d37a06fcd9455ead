"""Runs a kernel as plain Python, where a debugger can follow it and every access is checked."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Checked(np.ndarray):
    """A kernel's argument, or a part of one. In a kernel, a negative index is a mistake."""

    argument: np.ndarray  # the whole of it, flat

    def __array_finalize__(self, source: Any) -> None:
        self.argument = source.argument if isinstance(source, Checked) else source.reshape(-1)

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(_not_negative(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(_not_negative(index), value)


class Lanes(np.ndarray):
    """A float32 vector. As in a register, numbers are rounded to its type and `+=` makes a new one."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *values: Any, **_: Any) -> Any:
        return vector(getattr(ufunc, method)(*map(floats, values)))


def floats(values: Any) -> np.ndarray:
    return np.asarray(values, np.float32)


def vector(values: np.ndarray) -> np.ndarray:
    return values.view(Lanes) if values.dtype == np.float32 else values


def _not_negative(index: Any) -> Any:
    for part in index if isinstance(index, tuple) else (index,):
        if isinstance(part, int | np.integer) and part < 0:
            raise IndexError(f"index {part} is negative")
    return index


def span(array: np.ndarray, offset: int, count: int) -> np.ndarray:
    """A view of `count` elements. They may run on past the end of a row, but not past that of the argument."""
    if not array.flags.c_contiguous:
        raise TypeError("vectors live in contiguous arrays")
    whole = array.argument if isinstance(array, Checked) else array.reshape(-1)
    start = (array.ctypes.data - whole.ctypes.data) // array.itemsize + int(offset)
    if offset < 0 or not array.size or start + count > len(whole):
        raise IndexError(
            f"{count} values at offset {offset} of an array of shape {array.shape} "
            f"are out of bounds: they start at {start} in an argument of {len(whole)}"
        )
    return whole[start : start + count]


def run(function: Callable[..., Any], arguments: tuple[Any, ...]) -> float | None:
    with np.errstate(all="ignore"):  # spare lanes hold anything
        result = function(*map(_checked, arguments))
    return None if result is None else float(result)


def _checked(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return type(argument)(*map(_checked, argument))
    if isinstance(argument, np.ndarray):
        return argument.view(Checked)
    return np.float64(argument) if isinstance(argument, float | np.floating) else int(argument)
