"""Many rows through many trees.

Each row holds the number of its node. A tree's splits are tried in their order, parents first, on whole vectors of
rows. That takes far more comparisons than a walk down the tree, but none waits for a scattered load.
"""

from typing import NamedTuple

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import kernel
from mlpbench.kernels.simd.tuples import repeated, store_several
from mlpbench.kernels.simd.vector import WIDTH, load, scalar, splat, unsigned, where_above, whole

VECTORS_AT_ONCE = 4
ROWS_AT_ONCE = VECTORS_AT_ONCE * WIDTH
FIRST_LEAF = 4096  # the leaves' numbers lie above every split's, so that a row stays in its leaf


class TreeSplits(NamedTuple):
    """Tree by tree. Nodes are numbered within their tree: the splits from 0, and the leaves from FIRST_LEAF."""

    starts: IntArray  # [tree + 1]
    inputs: IntArray  # [split]
    steps: FloatArray  # [split, 4]: its number, its threshold, and its two children's numbers
    leaf_starts: IntArray  # [tree]
    values: FloatArray  # [leaf, output]


@kernel
def add_leaves(x: FloatArray, splits: TreeSplits, nodes: FloatArray, sums: FloatArray) -> None:
    """Onto `sums` [row, output], for `x` [vector of rows, input, WIDTH]. `nodes` [vector of rows, WIDTH] is scratch."""
    outputs = sums.shape[1]
    for tree in range(len(splits.leaf_starts)):
        start, end = splits.starts[tree], splits.starts[tree + 1]
        for first in range(0, len(x), VECTORS_AT_ONCE):
            at = repeated(splat(0.0 if end > start else FIRST_LEAF), VECTORS_AT_ONCE)
            for split in range(start, end):
                chosen = splits.inputs[unsigned(split)]
                number, threshold = splat(scalar(splits.steps, (split, 0))), splat(scalar(splits.steps, (split, 1)))
                left, right = splat(scalar(splits.steps, (split, 2))), splat(scalar(splits.steps, (split, 3)))
                for k in range(VECTORS_AT_ONCE):
                    child = where_above(load(x, (first + k, chosen)), threshold, right, left)
                    at = tuple_setitem(at, k, where_above(at[k], number, at[k], child))
            store_several(nodes, (first,), at)
        offset = splits.leaf_starts[tree] - FIRST_LEAF
        if outputs == 1:
            for row in range(len(sums)):
                sums[row, 0] += scalar(splits.values, (offset + whole(scalar(nodes, (row,))),))
            continue
        for row in range(len(sums)):
            leaf = offset + whole(scalar(nodes, (row,)))
            for output in range(outputs):
                sums[row, output] += scalar(splits.values, (leaf, output))
