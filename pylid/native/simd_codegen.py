"""The LLVM instructions behind `simd`. LLVM splits a vector to fit the registers of any processor."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

from pylid.native import simd

PRIMITIVES: set[Any] = set()
features: list[str] = []  # the processor's, as LLVM names them
FLOAT = ir.FloatType()
INT8, INT16, INT32, INT64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
ELEMENTS = {types.float32: FLOAT, types.int32: INT32}
MANTISSA_BITS, EXPONENT_BIAS = 23, 127


class Vector(types.Type):
    def __init__(self, lanes: int, dtype: Any = types.float32) -> None:
        self.lanes, self.dtype = lanes, dtype
        super().__init__(name=f"Vector{lanes}x{dtype}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(ELEMENTS[kind.dtype], kind.lanes))


def _vector_among(kinds: Any) -> Vector | None:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _define(function: Any, result: Any, generate: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    """`result` is a Numba type, or a function from the argument types to one."""
    PRIMITIVES.add(function)
    arity = len(patterns[0])

    def result_of(*kinds: Any) -> Any:
        return result if isinstance(result, types.Type) else result(kinds)

    typers: list[Any] = [  # Numba reads the number of arguments from the typer's signature
        lambda: result_of(),
        lambda a: result_of(a),
        lambda a, b: result_of(a, b),
        lambda a, b, c: result_of(a, b, c),
        lambda a, b, c, d: result_of(a, b, c, d),
    ]
    type_callable(function)(lambda context: typers[arity])
    for pattern in patterns:
        lower_builtin(function, *pattern)(generate)


def _lanewise(function: Any, arity: int, generate: Callable[..., Any], result: Any = None) -> None:
    """Define an operation on vectors, in which numbers are broadcast."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = (_vector_among(signature.args) or Vector(simd.LANES)).lanes
        pairs = zip(values, signature.args, strict=True)
        return generate(builder, *(_broadcast(context, builder, value, kind, lanes) for value, kind in pairs))

    patterns = [(types.Number,) * at + (Vector,) + (types.Any,) * (arity - at - 1) for at in range(arity)]
    if function is simd.splat:
        patterns = [(types.Number,)]
    _define(function, result or _vector_among, lower, *patterns)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: int) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(ir.VectorType(FLOAT, lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(INT32, lanes), None))


def _call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    prototype = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, prototype, name), values, fastmath=flags)


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda builder, *v: _call(builder, f"llvm.{name}.v{v[0].type.count}f32", v[0].type, *v)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, dtype: Any, pointee: Any) -> Any:
    """The address in an (array, offset) pair of arguments."""
    if kinds[0].dtype != dtype or kinds[0].layout != "C":
        raise TypeError(f"these values live in contiguous {dtype} arrays, not in {kinds[0]}")
    data = context.make_array(kinds[0])(context, builder, values[0]).data
    element = builder.gep(data, [context.cast(builder, values[1], kinds[1], types.int64)])
    return builder.bitcast(element, pointee.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    vector = context.get_value_type(kind)
    return builder.load(
        _pointer(context, builder, signature.args[-2:], values[-2:], kind.dtype, vector), align=4
    )


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data, places = (context.make_array(signature.args[n])(context, builder, values[n]).data for n in (0, 1))
    vector = ir.Constant(ir.VectorType(FLOAT, simd.LANES), ir.Undefined)
    for lane in range(simd.LANES):
        place = builder.load(builder.gep(places, [builder.add(values[2], INT64(lane))]))
        value = builder.load(builder.gep(data, [builder.zext(place, INT64)]))
        vector = builder.insert_element(vector, value, INT32(lane))
    return vector


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _pointer(context, builder, signature.args, values, signature.args[2].dtype, values[2].type)
    builder.store(values[2], pointer, align=4)
    return context.get_dummy_value()


def _store_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = values[2].type.count
    levels = builder.trunc(builder.fptosi(values[2], ir.VectorType(INT32, lanes)), ir.VectorType(INT8, lanes))
    builder.store(
        levels, _pointer(context, builder, signature.args, values, types.uint8, levels.type), align=1
    )
    return context.get_dummy_value()


def _load_group(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature.args, values, types.uint8, INT32), align=1)


def _load_groups(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, offset, stride = values
    rows = []
    for _ in range(simd.GROUP):
        row = ir.VectorType(INT8, simd.LANES)
        rows.append(
            builder.load(
                _pointer(context, builder, signature.args, (array, offset), types.int8, row), align=1
            )
        )
        offset = builder.add(offset, stride)
    order = [row * simd.LANES + lane for lane in range(simd.LANES) for row in range(simd.GROUP)]
    return builder.bitcast(_pick(builder, _joined(builder, rows), order), ir.VectorType(INT32, simd.LANES))


def _pick(builder: Any, vector: Any, lanes: Sequence[int], second: Any = None) -> Any:
    """Some lanes of a vector, or of two end to end."""
    mask = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, second or vector, mask)


def _joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    first, second = _joined(builder, parts[: len(parts) // 2]), _joined(builder, parts[len(parts) // 2 :])
    return _pick(builder, first, range(2 * first.type.count), second)


def _by_register(builder: Any, lanes: int, generate: Callable[..., Any], *vectors: Any) -> Any:
    """LLVM does not split a processor's own instruction to fit its registers."""
    starts = range(0, vectors[0].type.count, lanes)
    parts = [generate(*(_pick(builder, each, range(at, at + lanes)) for each in vectors)) for at in starts]
    return _joined(builder, parts)


def _dot_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sums, signed, group = values
    group = context.cast(builder, group, signature.args[2], types.int32)
    first = builder.insert_element(ir.Constant(sums.type, ir.Undefined), group, INT32(0))
    unsigned = _pick(builder, first, [0] * sums.type.count)
    if "+avx512vnni" in features or "+avxvnni" in features:
        bits = 512 if "+avx512vnni" in features else 256

        def vpdpbusd(*parts: Any) -> Any:  # LLVM 22 wants lanes of bytes, and converts this older form
            return _call(builder, f"llvm.x86.avx512.vpdpbusd.{bits}", parts[0].type, *parts)

        return _by_register(builder, bits // 32, vpdpbusd, sums, unsigned, signed)

    # Widen the even bytes, then the odd ones, to 16 bits: x86's product of bytes would saturate.
    halves = ir.VectorType(INT16, 2 * sums.type.count)
    signed, unsigned, eight = builder.bitcast(signed, halves), builder.bitcast(unsigned, halves), halves(8)
    for a, b in ((builder.shl(signed, eight), builder.shl(unsigned, eight)), (signed, unsigned)):
        sums = builder.add(sums, _dot_pairs(builder, builder.ashr(a, eight), builder.lshr(b, eight)))
    return sums


def _dot_pairs(builder: Any, a: Any, b: Any) -> Any:
    """a[0] b[0] + a[1] b[1] and so on, from int16 to int32. On x86 LLVM makes this one pmaddwd."""
    lanes = a.type.count
    products = builder.mul(*(builder.sext(each, ir.VectorType(INT32, lanes)) for each in (a, b)))
    return builder.add(*(_pick(builder, products, range(first, lanes, 2)) for first in (0, 1)))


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


def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], ir.IntType(1)(1))


def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(values[0])


for _operators, _instruction in {
    (operator.add, operator.iadd): ir.IRBuilder.fadd,
    (operator.sub, operator.isub): ir.IRBuilder.fsub,
    (operator.mul, operator.imul): ir.IRBuilder.fmul,
    (operator.truediv, operator.itruediv): ir.IRBuilder.fdiv,
}.items():
    for _operator in _operators:
        _lanewise(_operator, 2, _instruction)

_define(simd.load, lambda kinds: Vector(simd.LANES, kinds[0].dtype), _load, (types.Array, types.Integer))
_define(
    simd.load_wide, lambda kinds: Vector(simd.WIDE_LANES, kinds[0].dtype), _load, (types.Array, types.Integer)
)
_define(
    simd.load_like,
    lambda kinds: Vector(kinds[0].lanes, kinds[1].dtype),
    _load,
    (Vector, types.Array, types.Integer),
)
_define(simd.gather, Vector(simd.LANES), _gather, (types.Array, types.Array, types.int64))
_define(simd.store, types.none, _store, (types.Array, types.Integer, Vector))
_define(simd.store_bytes, types.none, _store_bytes, (types.Array, types.Integer, Vector))
_define(simd.load_group, types.int32, _load_group, (types.Array, types.Integer))
_define(
    simd.load_groups, Vector(simd.LANES, types.int32), _load_groups, (types.Array, types.int64, types.int64)
)
_define(simd.dot_bytes, _vector_among, _dot_bytes, (Vector, Vector, types.Integer))
_define(simd.lowest_bit, types.int64, _lowest_bit, (types.int64,))
_define(simd.count_bits, types.int64, _count_bits, (types.int64,))
_define(simd.has_wide_registers, types.boolean, lambda *_: ir.IntType(1)("+avx512f" in features), ())
_lanewise(simd.splat, 1, lambda builder, vector: vector, Vector(simd.LANES))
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
    lambda builder, like: _integers(like, 0),
    lambda kinds: Vector(kinds[0].lanes, types.int32),
)
_lanewise(
    simd.to_float,
    1,
    lambda builder, whole: builder.sitofp(whole, ir.VectorType(FLOAT, whole.type.count)),
    lambda kinds: Vector(kinds[0].lanes),
)
