"""A fresh sample order for each epoch, handed out a few epochs at a time."""

from collections.abc import Iterator

import numpy as np

from mlpbench.arrays import IntArray
from mlpbench.kernels.shuffle import fill_orders
from mlpbench.seeds import Seed

# Ctrl-C waits for a kernel to return, so one call gets about a tenth of a second of multiply-adds.
WORK_PER_CALL = 1 << 30
ROWS_PER_CALL = 1 << 15


def epoch_orders(seed: Seed, rows: int, epochs: int, work_per_row: int) -> Iterator[IntArray]:
    """Tables [epoch, row] that add up to `epochs`. An epoch's order does not depend on how they are cut."""
    stream = seed.stream()
    rows_per_call = min(ROWS_PER_CALL, WORK_PER_CALL // work_per_row)
    epochs_per_call = max(1, rows_per_call // rows)
    for done in range(0, epochs, epochs_per_call):
        orders = np.zeros((min(epochs_per_call, epochs - done), rows), np.int32)
        fill_orders(stream.random_raw(orders.shape), orders)
        yield orders
