"""Sample orders from raw random bits."""

import numpy as np

from mlpbench.core.arrays import IntArray
from mlpbench.kernels.compiler.jit import kernel


@kernel
def fill_orders(bits: IntArray, orders: IntArray) -> None:
    """Make each row of `orders` [epoch, row] a permutation, by Fisher-Yates on uint64 `bits` of that shape."""
    half = np.uint64(32)
    for epoch in range(orders.shape[0]):
        for row in range(orders.shape[1]):
            other = (bits[epoch, row] >> half) * np.uint64(row + 1) >> half
            orders[epoch, row] = orders[epoch, other]
            orders[epoch, other] = row
