"""How a kernel's arguments cross from Python: as one 64-bit word for each number and each array.

A signature is a tree of (kind, detail): a dtype and a rank, `int` or `float` and None, or a named tuple's
type and its fields' signatures. `compile._unpacking` is the other side.
"""

import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

NUMBERS = {float: (float, np.floating), int: (int, np.integer, np.bool_)}


def signature_of(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return type(argument), tuple(map(signature_of, argument))
    if type(argument) is np.ndarray and argument.flags.c_contiguous:
        return argument.dtype, argument.ndim
    for kind, members in NUMBERS.items():
        if isinstance(argument, members):
            return kind, None
    raise TypeError("kernels take numbers, plain C-contiguous arrays and named tuples of them")


def make_caller(signature: Any, native: Callable[[bytes], float | None]) -> Callable[[tuple[Any, ...]], Any]:
    """A function that passes on a tuple of arguments that have this signature, or returns NotImplemented.

    It is written out flat for the signature, since walking the tree would cost more than a short kernel does.
    """
    scope: dict[str, Any] = {"native": native, "ndarray": np.ndarray}
    words: list[tuple[str, str]] = []

    def checks(name: str, kind: Any, detail: Any) -> Iterator[str]:
        scope[f"{name}_kind"] = NUMBERS.get(kind, kind)
        if isinstance(kind, np.dtype):
            # The kernel reads the data pointer and the shape from the object: far quicker than `.ctypes`.
            words.append(("q", f"id({name})"))
            fits = f"{name}.dtype == {name}_kind and {name}.ndim == {detail} and {name}.flags.c_contiguous"
            yield f"if not (type({name}) is ndarray and {fits}): return NotImplemented"
        elif kind in NUMBERS:
            words.append(("d", name) if kind is float else ("q", f"int({name})"))
            yield f"if not isinstance({name}, {name}_kind): return NotImplemented"
        else:
            fields = [f"{name}_{number}" for number in range(len(detail))]
            yield f"if type({name}) is not {name}_kind: return NotImplemented"
            yield f"[{', '.join(fields)}] = {name}"
            for field, part in zip(fields, detail, strict=True):
                yield from checks(field, *part)

    lines = list(checks("arguments", *signature))
    scope["pack"] = struct.Struct("".join(code for code, _ in words)).pack
    lines.append(f"return native(pack({', '.join(word for _, word in words)}))")
    exec("\n    ".join(["def call(arguments):", *lines]), scope)
    return scope["call"]
