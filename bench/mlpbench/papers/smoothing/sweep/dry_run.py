"""How long a sweep would take, from a timed sample of its nets."""

import time
from dataclasses import replace

import numpy as np

from mlpbench.core.seeds import Seed
from mlpbench.kernels.simd.vector import vectors_for
from mlpbench.methods.mlp import MLP, Size
from mlpbench.methods.run import Run
from mlpbench.papers.smoothing.search import Search, Share

SAMPLED_SETTINGS, SAMPLED_ROWS = 63, 500


def core_seconds(search: Search) -> float:
    """On this machine. The sample shows when the nets stop early."""
    whole = search.splits.of_run(0).trial
    part_of_rows = min(1, SAMPLED_ROWS / len(whole.train))
    train, validation = (
        rows.take(Seed(0).permutation(len(rows))[: int(np.ceil(part_of_rows * len(rows)))])
        for rows in (whole.train, whole.validation)
    )
    run = Run(replace(whole, train=train, validation=validation), search.space)
    shares = [Share(MLP, [Size(n) for n in search.mlp_sizes])]
    shares += [share for its in search.plan().values() for share in its]
    return sum(_seconds(share, run) for share in shares) * search.runs / part_of_rows


def _seconds(share: Share, run: Run) -> float:
    sample = [share.settings[at] for at in Seed(0).permutation(len(share.settings))[:SAMPLED_SETTINGS]]
    started = time.perf_counter()
    share.method.fit(run, sample)
    return (time.perf_counter() - started) * vectors_for(len(share.settings)) / vectors_for(len(sample))
