"""Compiles a kernel with Numba into object code that needs nothing but the C maths library."""

import ctypes
import itertools
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.extending import overload, register_jitable

from pylid.native import internals, simd_codegen
from pylid.native.machine import processor, target_machine

OPTIONS: Any = {"error_model": "numpy", "fastmath": {"contract"}, **internals.NO_RUNTIME}
_registered: dict[FunctionType, str] = {}
simd_codegen.define_primitives()


def compile_kernel(name: str, functions: dict[FunctionType, str], signature: Any) -> bytes:
    """What `machine.load` takes. `functions` is as in `Key`, and `name` becomes the kernel's symbol."""
    for function, digest in functions.items():
        _register(function, digest)
    kernel = next(iter(functions))
    entry, has_result = _entry(kernel, signature)

    module = llvm.parse_assembly(entry.inspect_llvm())
    if any(variable.name.startswith(internals.ADDRESS_PREFIX) for variable in module.global_variables):
        raise TypeError(
            f"kernel {kernel.__name__} uses a large or scattered constant array; pass it as an argument"
        )
    module.get_function(entry.native_name).name = name
    for symbol in module.functions:
        if not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    machine = target_machine(processor())
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    for symbol in module.functions:
        if symbol.is_declaration and not symbol.name.startswith("llvm.") and not _in_libm(symbol.name):
            raise TypeError(f"kernel {kernel.__name__} may raise or allocate: it needs {symbol.name}")
    return bytes([has_result]) + machine.emit_object(module)


def _register(function: FunctionType, digest: str) -> None:
    if function not in _registered:
        register_jitable(forceinline=True, **OPTIONS)(function)
    # Numba would use the code that it made before, and that would be stored under the new key.
    if _registered.setdefault(function, digest) != digest:
        raise TypeError(
            f"a constant of {function.__name__} changed after it was compiled; pass it as an argument"
        )


def _entry(kernel: FunctionType, signature: Any) -> tuple[Any, bool]:
    """A C function that unpacks the arguments and calls the kernel, and whether that gives a result."""
    has_result = False

    def as_float(result: Any) -> Any: ...

    @overload(as_float, jit_options=OPTIONS, strict=False)
    def _(result: Any) -> Any:
        nonlocal has_result
        has_result = result != types.none
        return (lambda result: np.float64(result)) if has_result else (lambda result: 0.0)

    scope: dict[str, Any] = {"kernel": kernel, "as_float": as_float, "array_at": internals.array_at, "np": np}
    positions = itertools.count()
    arguments = ", ".join(_unpacking(kind, positions, scope) for kind in signature)
    exec(f"def entry(words): return as_float(kernel({arguments}))", scope)
    entry = numba.cfunc(types.float64(types.CPointer(types.int64)), **OPTIONS)(scope["entry"])
    return entry, has_result


def _in_libm(name: str) -> bool:
    return not name.startswith(("Py", "_Py")) and hasattr(ctypes.CDLL(None), name)


def _unpacking(kind: Any, positions: Iterator[int], scope: dict[str, Any]) -> str:
    """The expression that rebuilds one argument from the words that `calling.make_caller` packs."""
    head, detail = kind
    if isinstance(head, np.dtype):
        return f"array_at(words[{next(positions)}], {(0,) * detail}, np.{head.name})"
    if head is int:
        return f"words[{next(positions)}]"
    if head is float:
        return f"np.int64(words[{next(positions)}]).view(np.float64)"
    name = f"tuple_{len(scope)}"  # two types may have one name
    scope[name] = head
    return f"{name}({', '.join(_unpacking(field, positions, scope) for field in detail)})"
