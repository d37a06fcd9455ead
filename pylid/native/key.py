"""A digest of all that a kernel's machine code depends on.

It reads the loaded functions and not their files, which may have been edited or upgraded since.
"""

import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from enum import Enum, EnumMeta
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pylid.native.machine import processor
from pylid.native.simd import PRIMITIVES

COMPILER = ("calling", "compile", "internals", "key", "machine", "simd", "simd_codegen")
LIBRARIES = {"numpy", "numba", *sys.stdlib_module_names}  # their versions stand for their contents
LITERALS = (int, float, complex, str, bytes, slice, range, np.dtype)


class Key:
    def __init__(self, function: FunctionType, signature: Any) -> None:
        self.functions: dict[FunctionType, str] = {}  # the kernel, then all that it calls, with their digests
        self.digest = _digest((_toolchain(), self._described((function, signature), ())))

    def _described(self, value: Any, names: tuple[str, ...]) -> Any:
        """A form whose repr is the same in every process. Of a module, only `names` count."""
        if isinstance(value, np.ndarray | np.generic):
            return value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
        if value is None or isinstance(value, LITERALS):
            return value
        if isinstance(value, tuple):
            return getattr(value, "_fields", None), [self._described(item, names) for item in value]
        if isinstance(value, FunctionType) and value not in PRIMITIVES and _is_ours(value.__module__):
            return self._function(value)
        if isinstance(value, CodeType):
            variables = value.co_names, value.co_varnames, value.co_freevars
            return value.co_code, variables, self._described(value.co_consts, names)
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            return self._members(vars(value), names)
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, Enum):
            return self._described(value.value, names)
        if isinstance(value, EnumMeta):
            return self._members(dict(value.__members__), names)
        if hasattr(value, "_fields"):
            return value._fields
        if hasattr(value, "py_func"):  # under Numba's own decorator
            return self._described(value.py_func, names)
        return getattr(value, "__module__", None), getattr(value, "__name__", type(value).__name__)

    def _function(self, function: FunctionType) -> str:
        if function not in self.functions:
            self.functions[function] = function.__name__  # what a call of itself finds
            names = tuple(_names_in(function.__code__))
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            keywords = tuple((function.__kwdefaults__ or {}).items())
            own = self._described((function.__code__, cells, function.__defaults__, keywords), names)
            self.functions[function] = _digest((own, self._members(function.__globals__, names)))
        return self.functions[function]

    def _members(self, scope: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
        """Modules may import each other, so a name is followed only once on the way down."""
        return [
            (name, self._described(scope[name], names[:at] + names[at + 1 :]))
            for at, name in enumerate(names)
            if name in scope
        ]


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that it uses, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in LIBRARIES


def _digest(described: Any) -> str:
    return hashlib.sha256(repr(described).encode()).hexdigest()


@functools.cache
def _toolchain() -> str:
    import llvmlite

    # Importing Numba to ask for its version would take longer than most programs run.
    numba: Any = importlib.util.find_spec("numba")
    files = [
        Path(numba.origin).with_name("_version.py"),
        *(Path(__file__).with_name(f"{name}.py") for name in COMPILER),
    ]
    contents = hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()
    return _digest((sys.version_info[:2], np.__version__, llvmlite.__version__, processor(), contents))
