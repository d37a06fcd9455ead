"""`@kernel`: a Numba function whose machine code is kept on disk and run without importing Numba.

A recipe starts hundreds of programs, and Numba's own cache costs each about half a second. It also misses
an edit to a callee in another file, races on NFS and fails on a read-only install.

A kernel takes numbers, C-contiguous arrays and named tuples of them. It allocates nothing, raises nothing,
checks no bounds, releases the GIL, and returns a float or nothing. The plain functions that it calls are
compiled into it. With NUMBA_DISABLE_JIT=1 it runs as plain Python, with its bounds checked.
"""

import ctypes
import functools
import math
import os
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from pylid.native import cache, machine, plain
from pylid.native.calling import make_caller, signature_of
from pylid.native.key import Key

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_loading = threading.Lock()


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    callers: list[Callable[[Any], Any]] = []  # one for each signature that it has been given

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        for caller in callers:
            if (result := caller(arguments)) is not NotImplemented:
                return result
        signature = signature_of(arguments)
        if os.environ.get("NUMBA_DISABLE_JIT", "") not in ("", "0"):
            return plain.run(function, arguments)
        with _loading:
            new = make_caller(signature, _load(function, signature[1]))
        callers.append(new)
        return new(arguments)

    return call  # type: ignore[return-value]


def _load(function: Any, signature: Any) -> Callable[[bytes], float | None]:
    key = Key(function, signature)
    name = f"{function.__name__}_{key.digest[:24]}"

    def build() -> bytes:
        from pylid.native.compile import compile_kernel

        return compile_kernel(name, key.functions, signature)

    return machine.load(name, cache.fetch(f"{name}.kernel", build))


def aligned_zeros(*shape: int, cleared: bool = True) -> np.ndarray:
    """A float32 array that starts on a cache line: a vector load across two lines costs double."""
    size = math.prod(shape)
    storage = (np.zeros if cleared else np.empty)(size + 16, np.float32)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(storage.data)) % 64 // 4
    return storage[start : start + size].reshape(shape)
