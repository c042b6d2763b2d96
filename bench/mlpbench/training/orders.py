"""A fresh sample order for each epoch, handed out in short spells."""

from collections.abc import Iterator

import numpy as np

from mlpbench.arrays import IntArray
from mlpbench.kernels.shuffle import fill_orders
from mlpbench.seeds import Seed

# Ctrl-C waits for a kernel to return, so a spell holds about a tenth of a second of multiply-adds.
SPELL_WORK = 1 << 30
SPELL_ROWS = 1 << 15


def epoch_orders(seed: Seed, rows: int, epochs: int, work_per_row: int) -> Iterator[IntArray]:
    """Tables [epoch, row] that add up to `epochs`. An epoch's order does not depend on the spell's length."""
    stream = seed.stream()
    spell = max(1, min(SPELL_ROWS, SPELL_WORK // work_per_row) // rows)
    for done in range(0, epochs, spell):
        orders = np.zeros((min(spell, epochs - done), rows), np.int32)
        fill_orders(stream.random_raw(orders.shape), orders)
        yield orders
