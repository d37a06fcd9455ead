"""All that the compiler takes from Numba beyond its documented interface. Start here to raise the version caps.

The one other such thing is in `key`, which reads Numba's version from a file.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

# Without Numba's runtime, taking a row of an array counts no references.
NO_RUNTIME = {"_nrt": False}
# Numba marks an address in this process, which it uses in place of a constant array of over a megabyte.
ADDRESS_PREFIX = "numba.dynamic.globals"
DATA_OFFSET, SHAPE_OFFSET = 0, 16  # in a PyArrayObject, after the header of every Python object


class Array(NamedTuple):
    data: Any  # LLVM's pointer to the first element
    kind: Any  # Numba's type


def lowering(generate: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's form of `generate(builder, *values)`, which gets int64s, float32s, vectors and `Array`s."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def simplified(value: Any, kind: Any) -> Any:
            if isinstance(kind, types.Array):
                return Array(context.make_array(kind)(context, builder, value).data, kind)
            if isinstance(kind, types.Integer | types.Boolean):
                return context.cast(builder, value, kind, types.int64)
            return (
                context.cast(builder, value, kind, types.float32) if isinstance(kind, types.Float) else value
            )

        result = generate(builder, *map(simplified, values, signature.args))
        return context.get_dummy_value() if signature.return_type == types.none else result

    return lower


@intrinsic
def array_at(typing_context: Any, address: Any, axes: Any, scalar: Any) -> Any:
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
