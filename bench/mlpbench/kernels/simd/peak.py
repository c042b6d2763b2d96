"""The most fused multiply-adds that one core can do, as a yardstick for the trainers.

Each kernel squares values[-1] and adds it onto each other vector of `values`, `steps` times.
"""

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import kernel
from mlpbench.kernels.simd.tuples import fma_each, load_several, repeated, store_several
from mlpbench.kernels.simd.vector import load

FEW, MANY = 6, 12


@kernel
def _spin_few(values: FloatArray, steps: int) -> None:
    x, sums = load(values, (FEW,)), load_several(values, (0,), FEW)
    for _ in range(steps):
        sums = fma_each(x, repeated(x, FEW), sums)
    store_several(values, (0,), sums)


@kernel
def _spin_many(values: FloatArray, steps: int) -> None:
    x, sums = load(values, (MANY,)), load_several(values, (0,), MANY)
    for _ in range(steps):
        sums = fma_each(x, repeated(x, MANY), sums)
    store_several(values, (0,), sums)


# By their independent chains. Too few wait on latency and too many spill: six suit AVX2, twelve AVX-512.
SPINS = {FEW: _spin_few, MANY: _spin_many}
