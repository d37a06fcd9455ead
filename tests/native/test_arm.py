"""The 8-bit product has instructions of its own on Arm. They are run here under QEMU."""

import shutil
import subprocess

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from pylid.native import machine, simd, simd_codegen

# Calls `dot` on the data, and prints the first vector.
PROGRAM = """
.data
data: .incbin "data"
.text
.global _start
_start: ldr x0, =data; bl dot
  mov x0, 1; ldr x1, =data; mov x2, 64; mov x8, 64; svc 0
  mov x0, 0; mov x8, 93; svc 0
"""
PROCESSORS = {"generic": "sadalp", "cortex-a72": "sadalp", "neoverse-n1": "sdot", "apple-m1": "sdot"}


def assembly(name, count, monkeypatch):
    """Code that adds the products of `count` pairs of vectors to the vector before them."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = machine.Processor("aarch64-linux-gnu", name, "")
    monkeypatch.setattr(simd_codegen, "processor", lambda: target)
    kind = ir.FunctionType(ir.VoidType(), [ir.VectorType(ir.IntType(32), simd.LANES).as_pointer()])
    function = ir.Function(ir.Module(), kind, "dot")
    builder, data = ir.IRBuilder(function.append_basic_block()), function.args[0]
    sums, *rest = (builder.load(builder.gep(data, [ir.IntType(64)(at)])) for at in range(1 + 2 * count))
    for weights, levels in zip(rest[::2], rest[1::2], strict=True):
        group = builder.sext(builder.extract_element(levels, ir.IntType(32)(0)), ir.IntType(64))
        sums = simd_codegen._dot_bytes(builder, sums, weights, group)
    builder.store(sums, data)
    builder.ret_void()
    return machine.target_machine(target).emit_assembly(llvm.parse_assembly(str(function.module)))


@pytest.mark.parametrize("name", PROCESSORS)
def test_each_processor_gets_its_instruction(name, monkeypatch):
    code = assembly(name, 1, monkeypatch)
    assert {word for word in PROCESSORS.values() if word in code} == {PROCESSORS[name]}


@pytest.mark.full
@pytest.mark.parametrize("name", ["cortex-a72", "neoverse-n1"])
def test_the_sums_are_numpys(name, shared, tmp_path, monkeypatch):
    assert shutil.which("qemu-aarch64"), "install qemu-user and binutils-aarch64-linux-gnu"
    rng = np.random.default_rng(0)
    data = rng.choice([0, 127, 128, 255, *rng.integers(0, 256, 4)], (41, 64)).astype(np.uint8)
    data[1:5] = [[128], [255], [127], [255]]  # the largest products
    (tmp_path / "data").write_bytes(data.tobytes())
    (tmp_path / "dot.s").write_text(assembly(name, 20, monkeypatch) + PROGRAM)
    line = (
        f"aarch64-linux-gnu-as -mcpu={name} dot.s && aarch64-linux-gnu-ld a.out -o dot"
        f" && qemu-aarch64 -cpu {name} dot"
    )
    output = subprocess.run(line, shell=True, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
    wanted, *rest = data.view(np.int32)
    for weights, levels in zip(rest[::2], rest[1::2], strict=True):
        wanted = simd.dot_bytes(wanted, weights, levels[0])
    assert np.array_equal(np.frombuffer(output, np.int32), wanted)
