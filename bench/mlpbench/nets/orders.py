"""A fresh sample order for each epoch, handed out a few epochs at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from mlpbench.core.arrays import IntArray
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online.shuffle import fill_orders

# Ctrl-C waits for a kernel to return, so one call gets about a tenth of a second of multiply-adds.
WORK_PER_CALL = 1 << 30
ROWS_PER_CALL = 1 << 15


def epoch_orders(
    seed: Seed, rows: int, epochs: int, work_per_row: int, wanted: Callable[[], int] | None = None
) -> Iterator[IntArray]:
    """Tables [epoch, row] that add up to `epochs`. An epoch's order does not depend on how they are cut.

    `wanted` is asked before each table for the most epochs that it may hold.
    """
    stream = seed.stream()
    while epochs > 0:
        most = min(wanted() if wanted else ROWS_PER_CALL // rows, WORK_PER_CALL // work_per_row // rows, epochs)
        orders = np.zeros((max(1, most), rows), np.int32)
        fill_orders(stream.random_raw(orders.shape), orders)
        epochs -= len(orders)
        yield orders
