"""`@kernel`: a Numba function whose machine code is kept on disk and run without importing Numba.

A recipe starts hundreds of programs, and Numba's own cache costs each about half a second. It also misses
an edit to a callee in another file, races on NFS and fails on a read-only install.

A kernel takes numbers, C-contiguous arrays and named tuples of them. It allocates nothing, raises nothing,
checks no bounds, releases the GIL, and returns a float or nothing. The plain functions that it calls are
compiled into it.
"""

import ctypes
import functools
import hashlib
import math
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar

import numpy as np

from pylid.native import cache
from pylid.native.calling import make_caller, signature_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_loading = threading.Lock()


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    callers: list[Callable[[Any], Any]] = []  # one for each signature that it has been given

    @functools.wraps(function)
    def call(*arguments: Any) -> Result:
        for caller in callers:
            if (result := caller(arguments)) is not None:
                return result
        signature = signature_of(arguments)
        with _loading:
            new: Any = make_caller(signature, _load(function, signature[1]))
        callers.append(new)
        return new(arguments)

    return call  # type: ignore[return-value]


def _reachable(function: Any, found: dict[str, Any]) -> dict[str, Any]:
    """The functions and constants that `function` uses, itself included, by qualified name."""
    found[f"{function.__module__}.{function.__name__}"] = function
    names = function.__code__.co_names
    used = (function.__globals__.get(name) for name in names)
    modules = [
        value for value in used if isinstance(value, ModuleType) and value.__name__.startswith("pylid.")
    ]
    for scope in (function.__globals__, *map(vars, modules)):
        for name in filter(scope.__contains__, names):
            value = scope[name]
            if isinstance(value, int | float | tuple) or hasattr(value, "_fields"):
                found[f"{scope['__name__']}.{name}"] = value
            elif isinstance(value, FunctionType) and f"{value.__module__}.{value.__name__}" not in found:
                _reachable(value, found)
    return found


def _described(value: Any) -> Any:
    """All that the compiled code depends on, in a form whose repr is the same in every process."""
    if isinstance(value, FunctionType):
        code = value.__code__
        return (
            code.co_code,
            code.co_consts,
            code.co_names,
            value.__defaults__,
            bool(value.__annotations__.get("return")),
        )
    return (
        [_described(item) for item in value] if isinstance(value, tuple) else getattr(value, "_fields", value)
    )


@functools.cache
def _target() -> tuple[Any, str, Any]:
    """LLVM's machine, its features, and all that any kernel's code depends on."""
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    chosen_cpu = os.environ.get("NUMBA_CPU_NAME")
    cpu = chosen_cpu or llvm.get_host_cpu_name()
    features = os.environ.get(
        "NUMBA_CPU_FEATURES", "" if chosen_cpu else llvm.get_host_cpu_features().flatten()
    )
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, opt=3, jit=True)
    digest = hashlib.sha256(repr((sys.platform, llvmlite.__version__, cpu, features)).encode())
    for compiler in ("kernel.py", "calling.py", "compile.py", "simd_codegen.py"):
        digest.update(Path(__file__).with_name(compiler).read_bytes())
    return machine, features, digest


@functools.cache
def _engine() -> Any:
    """Owns the memory of the loaded kernels."""
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target()[0])


@functools.cache
def _load(function: Any, signature: Any) -> Any:
    import llvmlite.binding as llvm

    machine, features, common = _target()
    used, digest = _reachable(function, {}), common.copy()
    # The loaded code, not its files: they may have been edited or upgraded since.
    digest.update(repr(_described((signature, tuple(used.items())))).encode())
    name = f"{function.__name__}_{digest.hexdigest()[:24]}"

    def build() -> bytes:
        from pylid.native.compile import compile_kernel

        functions = [value for value in used.values() if isinstance(value, FunctionType)]
        return compile_kernel(name, functions, signature, machine, features.split(","))

    _engine().add_object_file(llvm.ObjectFileRef.from_data(cache.fetch(f"{name}.kernel", build)))
    _engine().finalize_object()
    return ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_char_p)(_engine().get_function_address(name))


def aligned_zeros(*shape: int, cleared: bool = True) -> np.ndarray:
    """A float32 array that starts on a cache line: a vector load across two lines costs double."""
    size = math.prod(shape)
    storage = (np.zeros if cleared else np.empty)(size + 16, np.float32)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(storage.data)) % 64 // 4
    return storage[start : start + size].reshape(shape)
