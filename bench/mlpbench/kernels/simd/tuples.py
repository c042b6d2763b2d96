"""Several vectors at once, as a tuple, which lives in registers. Operations are unrolled, so counts are constants."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numba import types
from numba.core.cgutils import unpack_tuple

from mlpbench.kernels.simd.vector import FLOAT, INT, VECTOR, address_of, emit_fma, emit_splat, intrinsic, vector

Vectors: TypeAlias = Any


def _making(count: Any, element: Any, arguments: Any, make: Callable[..., Any]) -> Any:
    """An intrinsic whose result holds `make(context, builder, signature, args, i)` for each i below `count`."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = types.UniTuple(element, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, kind, [make(context, builder, signature, args, i) for i in range(len(kind))])

    return kind(*arguments, count), emit


@intrinsic
def repeated(_: Any, value: Any, count: Any) -> Any:
    return _making(count, value, [value], lambda context, builder, signature, args, i: args[0])


@intrinsic
def load_several(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The vectors from array[index] on."""

    def make(context: Any, builder: Any, signature: Any, args: Any, i: int) -> Any:
        return builder.load(builder.gep(address_of(context, builder, signature, args, VECTOR), [INT(i)]), align=4)

    return _making(count, vector, [array, index], make)


@intrinsic
def splat_several(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The numbers from array[index] on, each in every lane of a vector."""

    def make(context: Any, builder: Any, signature: Any, args: Any, i: int) -> Any:
        first = address_of(context, builder, signature, args, FLOAT)
        return emit_splat(builder, builder.load(builder.gep(first, [INT(i)])))

    return _making(count, vector, [array, index], make)


@intrinsic
def store_several(_: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = address_of(context, builder, signature, args, VECTOR)
        for i, value in enumerate(unpack_tuple(builder, args[2])):
            builder.store(value, builder.gep(first, [INT(i)]), align=4)

    return types.void(array, index, values), emit


@intrinsic
def fma_each(_: Any, factor: Any, values: Any, sums: Any) -> Any:
    """factor * values[i] + sums[i], for each i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(unpack_tuple(builder, args[1]), unpack_tuple(builder, args[2]), strict=True)
        return context.make_tuple(builder, sums, [emit_fma(builder, args[0], *pair) for pair in pairs])

    return sums(vector, values, sums), emit


@intrinsic
def fma_in_turn(_: Any, factors: Any, values: Any, start: Any) -> Any:
    """Add each factors[i] * values[i] onto `start`, in order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = args[2]
        for pair in zip(unpack_tuple(builder, args[0]), unpack_tuple(builder, args[1]), strict=True):
            result = emit_fma(builder, *pair, result)
        return result

    return vector(factors, values, vector), emit
