"""A vector of 16 float32 values as a Numba type, lowered to LLVM vector instructions.

Arrays of vectors are C-contiguous with a last axis of WIDTH. Indices are tuples and are not checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from mlpbench.core.arrays import FloatArray

# The single-net trainer's summation order depends on the width, so it is the same on every CPU.
WIDTH = 16
CACHED_ROWS = 4000  # past this, it pays to `prefetch` the rows that come next
INVERSE_ROOT_BITS = 0x5F3759DF

Vector: TypeAlias = Any

FLOAT, INT = ir.FloatType(), ir.IntType(32)
VECTOR = ir.VectorType(FLOAT, WIDTH)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float32x{WIDTH}")


vector = VectorType()
extending.register_model(VectorType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, VECTOR))


def zeros(*shape: int) -> FloatArray:
    """Zeroed vectors, [*shape, WIDTH], none of which straddles a cache line."""
    size = math.prod(shape) * WIDTH
    buffer = np.zeros(size + WIDTH, np.float32)
    start = -buffer.ctypes.data % (4 * WIDTH) // 4
    return buffer[start : start + size].reshape(*shape, WIDTH)


def in_lanes(values: FloatArray) -> FloatArray:
    """[row, n] as [vector, n, WIDTH], with one row in each lane, padded with zeros."""
    whole, rest = divmod(len(values), WIDTH)
    packed = zeros(vectors_for(len(values)), values.shape[1])
    by_row = packed.transpose(0, 2, 1)
    by_row[:whole] = values[: whole * WIDTH].reshape(whole, WIDTH, values.shape[1])
    by_row[whole:, :rest] = values[whole * WIDTH :]
    return packed


def vectors_for(count: int) -> int:
    """How many vectors hold that many values."""
    return (count + WIDTH - 1) // WIDTH


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], extending.intrinsic(typer))


def address_of(context: Any, builder: Any, signature: Any, args: Any, element: Any) -> Any:
    """Pointer to args[0][args[1]], counting in elements of the given LLVM type."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    offset = context.get_constant(types.intp, 0)
    for axis, kind in enumerate(signature.args[1]):
        index = context.cast(builder, builder.extract_value(args[1], axis), kind, types.intp)
        offset = builder.add(builder.mul(offset, shape[axis]), index)
    return builder.gep(builder.bitcast(array.data, element.as_pointer()), [offset], inbounds=True)


def shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """LLVM code that picks lanes. Those of `second` are numbered after those of `first`."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT, len(lanes)), list(lanes)))


def emit_splat(builder: Any, scalar: Any) -> Any:
    in_first_lane = builder.insert_element(VECTOR(ir.Undefined), scalar, INT(0))
    return shuffle(builder, in_first_lane, in_first_lane, [0] * WIDTH)


def emit_fma(builder: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(VECTOR, [VECTOR] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{WIDTH}f32"), operands)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address_of(context, builder, signature, args, VECTOR), align=4)

    return vector(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], address_of(context, builder, signature, args, VECTOR), align=4)

    return types.void(array, index, vector), emit


@intrinsic
def store_lower_half(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Where a vector takes two registers, the compiler then drops the work on the upper one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        half = shuffle(builder, args[2], args[2], range(WIDTH // 2))
        address = address_of(context, builder, signature, args, VECTOR)
        builder.store(half, builder.bitcast(address, half.type.as_pointer()), align=4)

    return types.void(array, index, vector), emit


@intrinsic
def scalar(_: Any, array: Any, index: Any) -> Any:
    """array[index], without Numba's handling of negative indices."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address_of(context, builder, signature, args, FLOAT))

    return types.float32(array, index), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of the scalar array[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = context.get_data_type(array.dtype)
        address = builder.bitcast(address_of(context, builder, signature, args, element), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, INT(0), INT(3), INT(1)])

    return types.void(array, index), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return vector(types.float32), lambda context, builder, signature, args: emit_splat(builder, args[0])


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding."""
    return vector(vector, vector, vector), lambda context, builder, signature, args: emit_fma(builder, *args)


@intrinsic
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane: `then` if a > b, else `otherwise`. NaN gives `otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return vector(vector, vector, vector, vector), emit


@intrinsic
def low_bits_as_exponent(_: Any, value: Any) -> Any:
    """2 to the power of n - 127, where n is the whole number in each lane's lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(INT, WIDTH)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], integers), integers([23] * WIDTH)), VECTOR)

    return vector(vector), emit


@intrinsic
def rough_inverse_root(_: Any, value: Any) -> Any:
    """1 / sqrt(value) within 4%, by halving the exponent. A CPU's own instruction gives other bits on each make."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(INT, WIDTH)
        halved = builder.lshr(builder.bitcast(args[0], integers), integers([1] * WIDTH))
        return builder.bitcast(builder.sub(integers([INVERSE_ROOT_BITS] * WIDTH), halved), VECTOR)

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


# An unsigned index spares Numba's test for a negative one.
unsigned = cast(Callable[[Any], int], np.uint32)
whole = cast(Callable[[Any], int], np.int64)
single = cast(Callable[[Any], float], np.float32)
