"""How long the work will take: the methods' own costs, scaled by a timing on this machine."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlpbench.evaluation.search import Search
from mlpbench.methods.core.method import Method
from mlpbench.methods.core.run import Run
from mlpbench.methods.mlp import MLP, Size, mlp_seconds, train_mlp
from mlpbench.seeds import Seed
from mlpbench.training.compiling import compile_wide
from mlpbench.training.trial import Rows, Schedule, Trial
from mlpbench.wording import counted

# A search times a sample of its own nets, which shows when they stop early. A costlier sample is not trained.
SAMPLE_SETTINGS = 63
MAX_SAMPLE_SECONDS = 3.0


def describe(core_seconds: float, cores: int) -> str:
    seconds = core_seconds / cores
    if seconds < 100:
        amount, unit = max(seconds, 0.1), "s"
    elif seconds < 6000:
        amount, unit = seconds / 60, "min"
    else:
        amount, unit = seconds / 3600, "h"
    return f"about {amount:.{0 if amount >= 10 else 1}f} {unit} on {counted(cores, 'core')}"


def reference_seconds(method: Method, run: Run) -> float:
    """One run of the method on the reference core."""
    return sum(method.cost(run, batch.settings) for batch in method.batches(run, method.settings(run.space)))


def slowness(say: Callable[[str], None] = lambda _: None) -> float:
    """How many times as long as the reference core this one takes."""
    compile_wide(say)
    rows = Rows(Seed(0).uniform(-1, 1, 500, 30), np.arange(500) % 2)
    run = Run(Trial(rows, rows.take(np.arange(125)), 2, Schedule(0.01, 100), Seed(0)))
    return min(_timed(lambda: train_mlp(run.trial, 16)) for _ in range(3)) / mlp_seconds(run, 16)


def search_seconds(search: Search) -> float:
    """Core seconds on this machine."""
    run = Run(search.splits.of_run(0).trial, search.space)
    work: list[tuple[Method, Sequence[Any]]] = [(MLP, [Size(n) for n in search.mlp_sizes])]
    work += [(share.method, share.settings) for shares in search.plan().values() for share in shares]
    samples = [[settings[at] for at in Seed(0).permutation(len(settings))[:SAMPLE_SETTINGS]] for _, settings in work]
    costs = np.array([method.cost(run, settings) for method, settings in work])
    sample_costs = np.array([method.cost(run, sample) for (method, _), sample in zip(work, samples, strict=True)])
    if sample_costs.sum() > MAX_SAMPLE_SECONDS:
        return float(costs.sum()) * slowness() * search.runs
    times = [_timed(method.fit, run, sample) for (method, _), sample in zip(work, samples, strict=True)]
    return float((times * costs / sample_costs).sum()) * search.runs


def _timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.thread_time()
    work(*arguments)
    return time.thread_time() - started
