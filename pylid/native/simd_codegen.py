"""The LLVM instructions behind `simd`. LLVM splits a vector to fit the registers of any processor."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from pylid.native import simd
from pylid.native.internals import Array, lowering
from pylid.native.machine import has_sdot, processor
from pylid.native.simd import EXPONENT_BIAS, GROUP, LANES, MANTISSA_BITS, WIDE_LANES

FLOAT = ir.FloatType()
BIT, INT8, INT16, INT32, INT64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
ELEMENTS = {types.float32: FLOAT, types.int32: INT32}


class Vector(types.Type):
    def __init__(self, lanes: int, dtype: Any = types.float32) -> None:
        self.lanes, self.dtype = lanes, dtype
        super().__init__(name=f"Vector{lanes}x{dtype}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(ELEMENTS[kind.dtype], kind.lanes))


def _vector_among(*kinds: Any) -> Vector | None:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _define(function: Any, result: Any, generate: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    """`result` is a Numba type, or a function from the argument types to one."""

    def result_of(*kinds: Any) -> Any:
        return result if isinstance(result, types.Type) else result(*kinds)

    typers: list[Any] = [  # Numba reads the number of arguments from the typer's signature
        lambda: result_of(),
        lambda a: result_of(a),
        lambda a, b: result_of(a, b),
        lambda a, b, c: result_of(a, b, c),
        lambda a, b, c, d: result_of(a, b, c, d),
    ]
    type_callable(function)(lambda context: typers[len(patterns[0])])
    for pattern in patterns:
        lower_builtin(function, *pattern)(lowering(generate))


def _lanewise(function: Any, arity: int, generate: Callable[..., Any], result: Any = _vector_among) -> None:
    """Define an operation on vectors, in which numbers are broadcast."""

    def broadcasting(builder: Any, *values: Any) -> Any:
        lanes = max(getattr(value.type, "count", 0) for value in values)
        return generate(builder, *(_floats(builder, value, lanes) for value in values))

    patterns = [(types.Number,) * at + (Vector,) + (types.Any,) * (arity - at - 1) for at in range(arity)]
    _define(function, result, broadcasting, *patterns)


def _floats(builder: Any, value: Any, lanes: int = LANES) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    return _repeated(builder, value if value.type == FLOAT else builder.sitofp(value, FLOAT), lanes)


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    return _pick(builder, builder.insert_element(empty, value, INT32(0)), [0] * lanes)


def _pick(builder: Any, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
    """Some lanes of a vector, or of two end to end."""
    mask = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, second or vector, mask)


def _joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    first, second = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return _pick(builder, first, range(2 * first.type.count), second)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """One of LLVM's intrinsics."""
    prototype = ir.FunctionType(result, [value.type for value in values])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, prototype, name), values
    )


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda builder, a, *rest: _call(builder, f"llvm.{name}.v{a.type.count}f32", a.type, a, *rest)


def _pointer(builder: Any, array: Array, offset: Any, dtype: Any, pointee: Any) -> Any:
    if array.kind.dtype != dtype or array.kind.layout != "C":
        raise TypeError(f"these values live in contiguous {dtype} arrays, not in {array.kind}")
    return builder.bitcast(builder.gep(array.data, [offset]), pointee.as_pointer())


def _byte_pointer(builder: Any, array: Array, offset: Any, pointee: Any) -> Any:
    return _pointer(
        builder, array, offset, types.int8 if array.kind.dtype == types.int8 else types.uint8, pointee
    )


def _prefetch(builder: Any, array: Array, offset: Any) -> None:
    reading, second_level, of_data = INT32(0), INT32(2), INT32(1)
    line = _pointer(builder, array, offset, array.kind.dtype, INT8)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, reading, second_level, of_data)


def _load(builder: Any, array: Array, offset: Any, lanes: int = LANES) -> Any:
    vector = ir.VectorType(ELEMENTS[array.kind.dtype], lanes)
    return builder.load(_pointer(builder, array, offset, array.kind.dtype, vector), align=4)


def _load_wide(builder: Any, array: Array, offset: Any) -> Any:
    return _load(builder, array, offset, WIDE_LANES)


def _load_like(builder: Any, like: Any, array: Array, offset: Any) -> Any:
    return _load(builder, array, offset, like.type.count)


def _gather(builder: Any, array: Array, places: Array, offset: Any) -> Any:
    vector = ir.Constant(ir.VectorType(FLOAT, LANES), ir.Undefined)
    for lane in range(LANES):
        place = builder.load(_pointer(builder, places, builder.add(offset, INT64(lane)), types.uint32, INT32))
        value = builder.load(_pointer(builder, array, builder.zext(place, INT64), types.float32, FLOAT))
        vector = builder.insert_element(vector, value, INT32(lane))
    return vector


def _store(builder: Any, array: Array, offset: Any, vector: Any) -> None:
    dtype = types.float32 if vector.type.element == FLOAT else types.int32
    builder.store(vector, _pointer(builder, array, offset, dtype, vector.type), align=4)


def _store_bytes(builder: Any, array: Array, offset: Any, vector: Any) -> None:
    lanes = vector.type.count
    levels = builder.trunc(builder.fptosi(vector, ir.VectorType(INT32, lanes)), ir.VectorType(INT8, lanes))
    builder.store(levels, _byte_pointer(builder, array, offset, levels.type), align=1)


def _load_group(builder: Any, array: Array, offset: Any) -> Any:
    return builder.load(_byte_pointer(builder, array, offset, INT32), align=1)


def _load_groups(builder: Any, array: Array, offset: Any, stride: Any) -> Any:
    rows = []
    for _ in range(GROUP):
        rows.append(
            builder.load(_pointer(builder, array, offset, types.int8, ir.VectorType(INT8, LANES)), align=1)
        )
        offset = builder.add(offset, stride)
    order = [row * LANES + lane for lane in range(LANES) for row in range(GROUP)]
    return builder.bitcast(_pick(builder, _joined(builder, rows), order), ir.VectorType(INT32, LANES))


def _dot_bytes(builder: Any, sums: Any, signed: Any, group: Any) -> Any:
    """Exact on every processor, by the best instructions that it has."""
    unsigned = _repeated(builder, builder.trunc(group, INT32), sums.type.count)
    if processor().has("avx512vnni") or processor().has("avxvnni"):
        lanes = 16 if processor().has("avx512vnni") else 8
        name = f"x86.avx512.vpdpbusd.{32 * lanes}"  # LLVM 22 converts this older form, whose lanes are int32
        return _by_register(builder, name, lanes, sums, unsigned, signed)
    if processor().is_arm and has_sdot(processor()):
        return _sdot(builder, sums, signed, unsigned)
    # Widen the even bytes, then the odd ones, to 16 bits: x86's product of bytes would saturate.
    halves = ir.VectorType(INT16, 2 * sums.type.count)
    signed, unsigned, eight = builder.bitcast(signed, halves), builder.bitcast(unsigned, halves), halves(8)
    for a, b in ((builder.shl(signed, eight), builder.shl(unsigned, eight)), (signed, unsigned)):
        sums = builder.add(sums, _dot_pairs(builder, builder.ashr(a, eight), builder.lshr(b, eight)))
    return sums


def _sdot(builder: Any, sums: Any, signed: Any, unsigned: Any) -> Any:
    """Arm's instruction takes two signed bytes, so w u is computed as w (u - 128) - w (-128)."""
    name, kind = "aarch64.neon.sdot.v4i32.v16i8", ir.VectorType(INT8, GROUP * sums.type.count)
    signed, lowest = builder.bitcast(signed, kind), kind(-128)
    shifted = builder.xor(builder.bitcast(unsigned, kind), lowest)
    excess = _by_register(builder, name, 4, sums.type(0), signed, lowest)  # a tile's rows share it
    return _by_register(builder, name, 4, builder.sub(sums, excess), signed, shifted)


def _dot_pairs(builder: Any, a: Any, b: Any) -> Any:
    """a[0] b[0] + a[1] b[1] and so on, as int32. Each product fits an int16."""
    lanes = a.type.count
    if processor().is_arm:
        return _by_register(builder, "aarch64.neon.saddlp.v4i32.v8i16", 4, builder.mul(a, b))
    products = builder.mul(*(builder.sext(each, ir.VectorType(INT32, lanes)) for each in (a, b)))
    return builder.add(*(_pick(builder, products, range(first, lanes, 2)) for first in (0, 1)))  # pmaddwd


def _by_register(builder: Any, name: str, lanes: int, *vectors: Any) -> Any:
    """A processor's own instruction, which gives `lanes` int32s. LLVM does not split vectors for those."""

    def registers(vector: Any) -> list[Any]:
        step = lanes * INT32.width // vector.type.element.width
        return [_pick(builder, vector, range(at, at + step)) for at in range(0, vector.type.count, step)]

    result = ir.VectorType(INT32, lanes)
    operands = zip(*map(registers, vectors), strict=True)
    return _joined(builder, [_call(builder, f"llvm.{name}", result, *each) for each in operands])


def _where_above(builder: Any, a: Any, b: Any, if_above: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), if_above, otherwise)


def _mask_above(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(a.type.count)), INT64)


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Fold halves together: the order is fixed, so every processor rounds alike."""

    def generate(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) >= 1:
            vector = combine(builder, *[_pick(builder, vector, range(at, at + half)) for at in (0, half)])
        return builder.extract_element(vector, INT32(0))

    return generate


def _integers(like: Any, value: int) -> Any:
    return ir.Constant(ir.VectorType(INT32, like.type.count), [value] * like.type.count)


def _power_of_two(builder: Any, whole: Any) -> Any:
    bias = _integers(whole, EXPONENT_BIAS)
    biased = builder.add(builder.fptosi(whole, bias.type), bias)
    return builder.bitcast(builder.shl(biased, _integers(whole, MANTISSA_BITS)), whole.type)


def _exponent(builder: Any, vector: Any) -> Any:
    bias = _integers(vector, EXPONENT_BIAS)
    biased = builder.lshr(builder.bitcast(vector, bias.type), _integers(vector, MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, bias), vector.type)


def _interleave(half: int) -> Callable[..., Any]:
    def generate(builder: Any, a: Any, b: Any) -> Any:
        lanes = a.type.count
        order = [half * lanes // 2 + lane // 2 + lane % 2 * lanes for lane in range(lanes)]
        return _pick(builder, a, order, b)

    return generate


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _where_above(builder, a, b, a, b)


def _to_float(builder: Any, whole: Any) -> Any:
    return builder.sitofp(whole, ir.VectorType(FLOAT, whole.type.count))


def define_primitives() -> None:
    for plain, in_place, instruction in (
        (operator.add, operator.iadd, ir.IRBuilder.fadd),
        (operator.sub, operator.isub, ir.IRBuilder.fsub),
        (operator.mul, operator.imul, ir.IRBuilder.fmul),
        (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
    ):
        _lanewise(plain, 2, instruction)
        _lanewise(in_place, 2, instruction)

    place = (types.Array, types.Integer)
    _define(simd.load, lambda array, _: Vector(LANES, array.dtype), _load, place)
    _define(simd.load_wide, lambda array, _: Vector(WIDE_LANES, array.dtype), _load_wide, place)
    _define(
        simd.load_like, lambda like, array, _: Vector(like.lanes, array.dtype), _load_like, (Vector, *place)
    )
    _define(simd.load_group, types.int32, _load_group, place)
    _define(simd.load_groups, Vector(LANES, types.int32), _load_groups, (*place, types.Integer))
    _define(simd.gather, Vector(LANES), _gather, (types.Array, *place))
    _define(simd.store, types.none, _store, (*place, Vector))
    _define(simd.prefetch, types.none, _prefetch, place)
    _define(simd.store_bytes, types.none, _store_bytes, (*place, Vector))
    _define(simd.splat, Vector(LANES), _floats, (types.Number,))
    _define(simd.dot_bytes, _vector_among, _dot_bytes, (Vector, Vector, types.Integer))
    _define(simd.lowest_bit, types.int64, lambda builder, mask: builder.cttz(mask, BIT(1)), (types.Integer,))
    _define(simd.count_bits, types.int64, ir.IRBuilder.ctpop, (types.Integer,))
    _define(simd.has_wide_registers, types.boolean, lambda _: BIT(processor().has("avx512f")), ())
    _lanewise(simd.fma, 3, _intrinsic("fmuladd"))
    _lanewise(simd.maximum, 2, _maximum)
    _lanewise(simd.minimum, 2, lambda builder, a, b: _where_above(builder, b, a, a, b))
    _lanewise(simd.where_above, 4, _where_above)
    _lanewise(simd.interleave_low, 2, _interleave(0))
    _lanewise(simd.interleave_high, 2, _interleave(1))
    _lanewise(simd.mask_above, 2, _mask_above, types.int64)
    _lanewise(simd.sum_lanes, 1, _reduction(ir.IRBuilder.fadd), types.float32)
    _lanewise(simd.max_lanes, 1, _reduction(_maximum), types.float32)
    _lanewise(simd.nearest_integer, 1, _intrinsic("rint"))
    _lanewise(simd.power_of_two, 1, _power_of_two)
    _lanewise(simd.exponent, 1, _exponent)
    _lanewise(
        simd.integer_zeros,
        1,
        lambda _, like: _integers(like, 0),
        lambda like: Vector(like.lanes, types.int32),
    )
    _lanewise(simd.to_float, 1, _to_float, lambda whole: Vector(whole.lanes))
