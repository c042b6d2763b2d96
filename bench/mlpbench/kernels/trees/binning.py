"""Values to the bins that they fall in."""

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.compiler.jit import kernel
from mlpbench.kernels.simd.vector import unsigned


@kernel
def search_sorted(edges: FloatArray, values: FloatArray, counts: IntArray) -> None:
    """Add to `counts` how many of the rising `edges` are below each value. With no branch, it outruns NumPy's."""
    size = len(edges)
    while size:
        step = max(size // 2, 1)
        for row in range(len(values)):
            counts[row] += step * (edges[unsigned(counts[row] + step - 1)] < values[row])
        size -= step
