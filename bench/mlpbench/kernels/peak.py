"""The most fused multiply-adds that one core can do, as a yardstick for the trainers."""

from mlpbench.arrays import FloatArray
from mlpbench.kernels.jit import kernel
from mlpbench.kernels.vector import WIDTH, fma, load, store

# Six vectors are twelve AVX2 registers: enough independent chains to hide the latency, with no spills.
CHAINS = 6
MULTIPLY_ADDS_PER_STEP = CHAINS * WIDTH


@kernel
def spin(values: FloatArray, steps: int) -> None:
    """Square-and-add values[-1] onto each other vector of `values` [CHAINS + 1, WIDTH], `steps` times."""
    a, b, c = load(values, (0,)), load(values, (1,)), load(values, (2,))
    d, e, f = load(values, (3,)), load(values, (4,)), load(values, (5,))
    x = load(values, (CHAINS,))
    for _ in range(steps):
        a, b, c = fma(x, x, a), fma(x, x, b), fma(x, x, c)
        d, e, f = fma(x, x, d), fma(x, x, e), fma(x, x, f)
    for index, chain in enumerate((a, b, c, d, e, f)):
        store(values, (index,), chain)
