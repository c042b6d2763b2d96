"""How long a sweep would take, from a timed sample of its nets."""

import time
from dataclasses import replace

import numpy as np

from mlpbench.core.seeds import Seed
from mlpbench.kernels.simd.vector import vectors_for
from mlpbench.methods.mlp import MLP, Size
from mlpbench.methods.run import Run
from mlpbench.papers.smoothing.search import MethodSettings, Search

SAMPLED_SETTINGS, SAMPLED_ROWS = 63, 500


def core_seconds(search: Search) -> float:
    """On this machine. The sample shows when the nets stop early."""
    whole = search.first_run().trial
    part_of_rows = min(1, SAMPLED_ROWS / len(whole.train))
    train, validation = (
        rows.take(Seed(0).permutation(len(rows))[: int(np.ceil(part_of_rows * len(rows)))])
        for rows in (whole.train, whole.validation)
    )
    run = Run(replace(whole, train=train, validation=validation), search.space)
    parts = [MethodSettings(MLP, [Size(n) for n in search.mlp_sizes])]
    parts += [part for its in search.plan().values() for part in its]
    return sum(_seconds(part, run) for part in parts) * search.runs * len(search.rates) / part_of_rows


def _seconds(part: MethodSettings, run: Run) -> float:
    sample = [part.settings[at] for at in Seed(0).permutation(len(part.settings))[:SAMPLED_SETTINGS]]
    started = time.perf_counter()
    part.method.fit(run, sample)
    return (time.perf_counter() - started) * vectors_for(len(part.settings)) / vectors_for(len(sample))
