"""Sums of two numbers that are stored side by side, as a tree's histograms hold a gradient and a curvature."""

from typing import Any

from llvmlite import ir
from numba import types

from mlpbench.kernels.simd.vector import FLOAT, INT, WIDTH, address_of, intrinsic, shuffle, vector

PAIR = ir.VectorType(FLOAT, 2)


@intrinsic
def add_pair(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Onto the pair at array[index], in one addition."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = address_of(context, builder, signature, args, PAIR)
        pair = builder.insert_element(builder.insert_element(PAIR(ir.Undefined), args[2], INT(0)), args[3], INT(1))
        builder.store(builder.fadd(builder.load(address, align=4), pair), address, align=4)

    return types.void(array, index, types.float32, types.float32), emit


@intrinsic
def unzip(_: Any, low: Any, high: Any) -> Any:
    """Two vectors of pairs as the vector of their first numbers and that of their second."""
    kind = types.UniTuple(vector, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = [shuffle(builder, args[0], args[1], range(odd, 2 * WIDTH, 2)) for odd in (0, 1)]
        return context.make_tuple(builder, kind, halves)

    return kind(vector, vector), emit
