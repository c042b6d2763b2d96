"""A vector of 16 float32 values as a Numba type, lowered to LLVM vector instructions.

Arrays of vectors are C-contiguous with a last axis of WIDTH. Indices are tuples and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from mlpbench.arrays import FloatArray

# The wide trainer's summation order depends on the width, so it is the same on every CPU.
WIDTH = 16

Vector: TypeAlias = Any

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float32x{WIDTH}")


vector = VectorType()
extending.register_model(VectorType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR))


def zeros(*shape: int) -> FloatArray:
    """Zeroed vectors, [*shape, WIDTH], none of which straddles a cache line."""
    size = math.prod(shape) * WIDTH
    buffer = np.zeros(size + WIDTH, np.float32)
    start = -buffer.ctypes.data % (4 * WIDTH) // 4
    return buffer[start : start + size].reshape(*shape, WIDTH)


def vectors_for(count: int) -> int:
    """How many vectors hold that many values."""
    return (count + WIDTH - 1) // WIDTH


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], extending.intrinsic(typer))


def _address(context: Any, builder: Any, signature: Any, args: Any, element: Any) -> Any:
    """Pointer to args[0][args[1]], counting in elements of the given LLVM type."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    offset = context.get_constant(types.intp, 0)
    for axis, kind in enumerate(signature.args[1]):
        index = context.cast(builder, builder.extract_value(args[1], axis), kind, types.intp)
        offset = builder.add(builder.mul(offset, shape[axis]), index)
    return builder.gep(builder.bitcast(array.data, element.as_pointer()), [offset], inbounds=True)


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _splat(builder: Any, scalar: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_VECTOR(ir.Undefined), scalar, _INT(0)), [0] * WIDTH)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _VECTOR), align=4)

    return vector(array, index), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, _VECTOR), align=4)

    return types.void(array, index, vector), emit


@_intrinsic
def scalar(_: Any, array: Any, index: Any) -> Any:
    """array[index], without Numba's handling of negative indices."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _FLOAT))

    return types.float32(array, index), emit


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of the scalar array[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, _FLOAT), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, index), emit


@_intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return vector(types.float32), lambda context, builder, signature, args: _splat(builder, args[0])


@_intrinsic
def repeated(_: Any, value: Any, count: Any) -> Any:
    """A tuple of `count` copies. The count must be a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    kind = types.UniTuple(vector, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, kind, [args[0]] * kind.count)

    return kind(vector, count), emit


@_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{WIDTH}f32"), args)

    return vector(vector, vector, vector), emit


@_intrinsic
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane: `then` if a > b, else `otherwise`. NaN gives `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return vector(vector, vector, vector, vector), emit


@_intrinsic
def with_lane(_: Any, value: Any, lane: Any, number: Any) -> Any:
    """The vector with one lane replaced. A select stays in registers, where an insert would not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _VECTOR([float(index) for index in range(WIDTH)])
        chosen = builder.fcmp_ordered("==", lanes, _splat(builder, args[1]))
        return builder.select(chosen, _splat(builder, args[2]), args[0])

    return vector(vector, types.float32, types.float32), emit


def _fold_lanes(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Always by halves."""
    while (half := value.type.count // 2) > 0:
        low, high = (_shuffle(builder, value, list(range(first, first + half))) for first in (0, half))
        value = combine(low, high)
    return builder.extract_element(value, _INT(0))


@_intrinsic
def total(_: Any, value: Any) -> Any:
    """Sum of the lanes."""
    return types.float32(vector), lambda context, builder, signature, args: _fold_lanes(builder, args[0], builder.fadd)


@_intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _fold_lanes(builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

    return types.float32(vector), emit


@_intrinsic
def low_bits_as_exponent(_: Any, value: Any) -> Any:
    """2 to the power of n - 127, where n is the whole number in each lane's lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_INT, WIDTH)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], integers), integers([23] * WIDTH)), _VECTOR)

    return vector(vector), emit


def _define_operator(symbol: Callable[..., Any], instruction: str, arity: int) -> None:
    def typer(a: Any, b: Any = vector) -> Any:
        return vector if a == b == vector else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)

    extending.type_callable(symbol)(lambda context: typer)
    extending.lower_builtin(symbol, *[VectorType] * arity)(emit)


_define_operator(operator.add, "fadd", 2)
_define_operator(operator.sub, "fsub", 2)
_define_operator(operator.mul, "fmul", 2)
_define_operator(operator.truediv, "fdiv", 2)
_define_operator(operator.neg, "fneg", 1)
