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
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

from pylid.native import simd_codegen

# Without Numba's runtime, taking a row of an array counts no references.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "fastmath": {"contract"}}
DATA_OFFSET, SHAPE_OFFSET = 0, 16  # in a PyArrayObject, after the header of every Python object
_registered: set[FunctionType] = set()


def compile_kernel(
    name: str, functions: list[FunctionType], signature: Any, machine: Any, features: list[str]
) -> bytes:
    """`functions` is the kernel, then all that it calls. `name` becomes its symbol."""
    simd_codegen.features[:] = features
    for function in set(functions) - _registered - simd_codegen.PRIMITIVES:
        register_jitable(forceinline=True, **OPTIONS)(function)
        _registered.add(function)

    scope: dict[str, Any] = {"kernel": functions[0], "array_at": _array_at, "np": np}
    positions = itertools.count()
    call = f"kernel({', '.join(_unpacking(kind, positions, scope) for kind in signature)})"
    body = f"return {call}" if functions[0].__annotations__.get("return") else f"{call}; return 0.0"
    exec(f"def entry(words): {body}", scope)
    entry = numba.cfunc(types.float64(types.CPointer(types.int64)), **OPTIONS)(scope["entry"])

    module = llvm.parse_assembly(entry.inspect_llvm())
    module.get_function(entry.native_name).name = name
    for symbol in module.functions:
        if not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    for symbol in module.functions:
        if symbol.is_declaration and not symbol.name.startswith("llvm.") and not _in_libm(symbol.name):
            raise TypeError(f"kernel {functions[0].__name__} may raise or allocate: it needs {symbol.name}")
    return machine.emit_object(module)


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
    scope[head.__name__] = head
    return f"{head.__name__}({', '.join(_unpacking(field, positions, scope) for field in detail)})"


@intrinsic
def _array_at(typing_context: Any, address: Any, axes: Any, scalar: Any) -> Any:
    """A view of the NumPy array object at that address, whose layout NumPy's C API fixes."""
    kind = types.Array(scalar.instance_type, len(axes), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def word(base: Any, offset: int) -> Any:
            return builder.load(
                builder.inttoptr(builder.add(base, base.type(offset)), base.type.as_pointer())
            )

        array = context.make_array(kind)(context, builder)
        data = word(values[0], object.__basicsize__ + DATA_OFFSET)
        shape = word(values[0], object.__basicsize__ + SHAPE_OFFSET)
        sizes = [word(shape, 8 * axis) for axis in range(kind.ndim)]
        strides = [context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        pointer = builder.inttoptr(data, array.data.type)
        populate_array(array, pointer, sizes, strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()

    return kind(address, axes, scalar), generate
