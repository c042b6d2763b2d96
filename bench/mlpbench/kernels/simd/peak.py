"""The most fused multiply-adds that one core can do, as a yardstick for the trainers.

Each kernel squares values[-1] and adds it onto each other vector of `values`, `steps` times.
"""

from numba.cpython.unsafe.tuple import tuple_setitem

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.simd.tuples import repeated
from mlpbench.kernels.simd.vector import Vector, fma, load, splat, store

CHAINS = 6


@inline
def _load(values: FloatArray, first: int) -> Vector:
    sums = repeated(splat(0.0), CHAINS)
    for k in range(CHAINS):
        sums = tuple_setitem(sums, k, load(values, (first + k,)))
    return sums


@inline
def _step(sums: Vector, x: Vector) -> Vector:
    for k in range(CHAINS):
        sums = tuple_setitem(sums, k, fma(x, x, sums[k]))
    return sums


@inline
def _store(values: FloatArray, first: int, sums: Vector) -> None:
    for k in range(CHAINS):
        store(values, (first + k,), sums[k])


@kernel
def _spin_six(values: FloatArray, steps: int) -> None:
    x, sums = load(values, (CHAINS,)), _load(values, 0)
    for _ in range(steps):
        sums = _step(sums, x)
    _store(values, 0, sums)


@kernel
def _spin_twelve(values: FloatArray, steps: int) -> None:
    x, first, second = load(values, (2 * CHAINS,)), _load(values, 0), _load(values, CHAINS)
    for _ in range(steps):
        first, second = _step(first, x), _step(second, x)
    _store(values, 0, first)
    _store(values, CHAINS, second)


# By their independent chains. Too few wait on latency and too many spill: six suit AVX2, twelve AVX-512.
SPINS = {CHAINS: _spin_six, 2 * CHAINS: _spin_twelve}
