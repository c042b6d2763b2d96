"""Operations across a vector's lanes. Sums always go by halves, so their order is the same on every CPU."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mlpbench.kernels.simd.vector import FLOAT, INT, VECTOR, WIDTH, intrinsic, shuffle, vector

HALF_WIDTH = WIDTH // 2
QUAD = 4


def _fold_lanes(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (half := value.type.count // 2) > 0:
        low, high = (shuffle(builder, value, value, range(first, first + half)) for first in (0, half))
        value = combine(low, high)
    return builder.extract_element(value, INT(0))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Sum of the lanes."""
    return types.float32(vector), lambda context, builder, signature, args: _fold_lanes(builder, args[0], builder.fadd)


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _fold_lanes(builder, args[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

    return types.float32(vector), emit


@intrinsic
def four_totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of each, in every four lanes. They share their additions, which makes them as cheap as two."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def add(first: Any, second: Any, lanes: list[int], apart: int) -> Any:
            partners = [lane + apart for lane in lanes]
            return builder.fadd(shuffle(builder, first, second, lanes), shuffle(builder, first, second, partners))

        a, b, c, d = (add(value, value, list(range(8)), apart=8) for value in args)
        ac, bd = (add(*pair, [0, 1, 2, 3, 8, 9, 10, 11], apart=4) for pair in ((a, c), (b, d)))
        aabbccdd = add(ac, bd, [0, 1, 8, 9, 4, 5, 12, 13], apart=2)
        abcd = add(aabbccdd, aabbccdd, [0, 2, 4, 6] * 2, apart=1)
        return shuffle(builder, abcd, abcd, list(range(8)) * 2)

    return vector(vector, vector, vector, vector), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    return vector(), lambda context, builder, signature, args: VECTOR([float(lane) for lane in range(WIDTH)])


@intrinsic
def lower_halves(_: Any, a: Any, b: Any) -> Any:
    """The lower half of `a`, then that of `b`."""
    lanes = [*range(HALF_WIDTH), *range(WIDTH, WIDTH + HALF_WIDTH)]
    return vector(vector, vector), lambda context, builder, signature, args: shuffle(builder, args[0], args[1], lanes)


@intrinsic
def upper_half(_: Any, value: Any) -> Any:
    """Moved down, with zeros after it."""
    lanes, zero = range(HALF_WIDTH, HALF_WIDTH + WIDTH), VECTOR([0.0] * WIDTH)
    return vector(vector), lambda context, builder, signature, args: shuffle(builder, args[0], zero, lanes)


@intrinsic
def transpose_rows(_: Any, x: Any, rows: Any, column: Any, block: Any, lane: Any) -> Any:
    """Set block[0, j, lane + k] = x[rows[k], j] for eight columns j from `column` on. There are at most eight rows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        eight = ir.VectorType(FLOAT, 8)

        def pointer(array: int, offset: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            return builder.bitcast(builder.gep(data, [offset]), eight.as_pointer())

        def mix(a: Any, b: Any, lanes: list[int], apart: int) -> list[Any]:
            return [shuffle(builder, a, b, [lane + shift for lane in lanes]) for shift in (0, apart)]

        first, intp = args[2], args[2].type
        length = builder.extract_value(context.make_array(x)(context, builder, args[0]).shape, 1)
        starts = [builder.add(builder.mul(row, length), first) for row in cgutils.unpack_tuple(builder, args[1])]
        loaded = [builder.load(pointer(0, start), align=4) for start in starts]
        loaded += loaded[-2:] * ((8 - len(loaded)) // 2)
        # Neighbouring rows trade single numbers, then pairs, then fours.
        twos = [mix(loaded[k], loaded[k + 1], [0, 8, 1, 9, 4, 12, 5, 13], 2) for k in (0, 2, 4, 6)]
        low, high = (
            [four for half in (0, 1) for four in mix(twos[k][half], twos[k + 1][half], [0, 1, 8, 9, 4, 5, 12, 13], 2)]
            for k in (0, 2)
        )
        corner = builder.add(builder.mul(first, intp(WIDTH)), args[4])
        for j in range(QUAD):
            for at, whole in zip((j, j + QUAD), mix(low[j], high[j], [0, 1, 2, 3, 8, 9, 10, 11], 4), strict=True):
                builder.store(whole, pointer(3, builder.add(corner, intp(at * WIDTH))), align=4)

    return types.void(x, rows, types.intp, block, types.intp), emit
