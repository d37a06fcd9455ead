"""The processor that kernels are compiled for, and the loading of their code. It needs llvmlite, not Numba."""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

DOT_PRODUCT = """
define i32 @dot(<16 x i8> %a, <16 x i8> %b) {
  %x = sext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %products = mul <16 x i32> %x, %y
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
  ret i32 %sum
}
"""


class Processor(NamedTuple):
    """In LLVM's words."""

    triple: str
    name: str
    features: str

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))


@functools.cache
def processor() -> Processor:
    """This one, unless Numba's variables choose another."""
    import llvmlite.binding as llvm

    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name else llvm.get_host_cpu_features().flatten())
    return Processor(llvm.get_default_triple(), name or llvm.get_host_cpu_name(), features)


@functools.cache
def target_machine(target: Processor) -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = target
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=3, jit=True)


@functools.cache
def has_sdot(target: Processor) -> bool:
    """Whether it has Arm's dot product. LLVM knows that from its name, and leaves it out of the features."""
    import llvmlite.binding as llvm

    return "sdot" in target_machine(target).emit_assembly(llvm.parse_assembly(DOT_PRODUCT))


@functools.cache
def _engine() -> Any:
    """Owns the memory of the loaded kernels."""
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(processor()))


@functools.cache
def load(name: str, code: bytes) -> Callable[[bytes], float | None]:
    """The function in what `compile_kernel` made: a byte that says if it has a result, then an object file."""
    import llvmlite.binding as llvm

    _engine().add_object_file(llvm.ObjectFileRef.from_data(code[1:]))
    _engine().finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_double if code[0] else None, ctypes.c_char_p)
    return prototype(_engine().get_function_address(name))
