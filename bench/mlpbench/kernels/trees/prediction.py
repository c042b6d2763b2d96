"""Many rows through many trees."""

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import kernel
from mlpbench.kernels.simd.vector import unsigned


@kernel
def add_leaves(
    x: FloatArray,
    inputs: IntArray,
    thresholds: FloatArray,
    lefts: IntArray,
    values: FloatArray,
    roots: IntArray,
    depths: IntArray,
    nodes: IntArray,
    sums: FloatArray,
) -> None:
    """Onto `sums` [row, output]. All the rows take each step together, so none waits; `nodes` [row] is scratch."""
    for tree in range(len(roots)):
        for row in range(len(x)):
            nodes[row] = roots[tree]
        for _ in range(depths[tree]):
            for row in range(len(x)):
                node = unsigned(nodes[row])
                nodes[row] = lefts[node] + (x[row, unsigned(inputs[node])] > thresholds[node])
        for output in range(values.shape[1]):
            for row in range(len(x)):
                sums[row, output] += values[unsigned(nodes[row]), output]
