"""A table and a setup to one run's training, validation and test rows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mlpbench.data.dataset import Table
from mlpbench.data.encoding import Encoder
from mlpbench.data.split import hold_out
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.seeds import Seed
from mlpbench.training.net import Rows, Trial

TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Prepared:
    trial: Trial
    test: Rows
    encode: Encoder


def prepare(table: Table, setup: SmoothingSetup, seed: int, run: int) -> Prepared:
    """All methods of one run share its holdout."""
    run_seed = Seed(seed).child("run", run)
    known, test, encode = _encode(table, setup, run_seed if setup.split == "random" else Seed(seed))
    held = hold_out(known.labels, setup.holdout, run_seed.child("holdout"))
    train, validation = known.take(np.flatnonzero(~held)), known.take(np.flatnonzero(held))
    return Prepared(Trial(train, validation, len(table.classes), setup.schedule, run_seed), test, encode)


@lru_cache(maxsize=2)
def _encode(table: Table, setup: SmoothingSetup, seed: Seed) -> tuple[Rows, Rows, Encoder]:
    is_test = table.is_test
    if is_test is None or setup.split == "random":
        share = TEST_SHARE if is_test is None else float(is_test.mean())
        is_test = hold_out(table.labels, share, seed.child("test"))
    one_hot = [column.levels is not None and setup.coding == "one_hot" for column in table.columns]
    encode = Encoder.fit(table.values[~is_test], one_hot, setup.standardise, setup.input_scale)
    known, test = (Rows(encode(table.values[rows]), table.labels[rows]) for rows in (~is_test, is_test))
    return known, test, encode
