"""How long a search will take, from a few timed epochs on this machine."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlpbench.evaluation.search import Search
from mlpbench.methods.edr import train_edr
from mlpbench.methods.grid import Activation, Grid
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.smoothing import target_table, train_smoothed
from mlpbench.seeds import Seed
from mlpbench.training.net import Net, Trial
from mlpbench.wording import counted

SAMPLE_LANES = 64
TIMED_ROWS = 2_000
TIMED_ROW_EPOCHS = 10_000

# Learning when early stopping strikes means training a sample to the end; only cheap searches do that.
PILOT_ROWS = 3_000


class Estimate(NamedTuple):
    core_seconds: float
    is_upper_bound: bool  # it assumes that every net runs to the epoch limit

    def describe(self, threads: int) -> str:
        seconds = self.core_seconds / threads
        unit, size = ("s", 1) if seconds < 100 else ("min", 60) if seconds < 6000 else ("h", 3600)
        amount = f"{seconds / size:.0f}" if seconds >= 10 * size else f"{max(seconds / size, 0.1):.1f}"
        return f"{'at most' if self.is_upper_bound else 'about'} {amount} {unit} on {counted(threads, 'core')}"


def estimate_search(search: Search) -> Estimate:
    trial, space = search.prepare(0).trial, search.space
    stops_early = trial.schedule.patience is not None
    pilot = stops_early and len(trial.train) <= PILOT_ROWS
    fits = {n: train_mlp(trial if pilot else _brief(trial), n) for n in space.plain_sizes}
    epochs = {n: fit.epochs if pilot else trial.schedule.max_epochs for n, fit in fits.items()}
    seconds = sum(wide_epoch_seconds(trial, n) * epochs[n] for n in space.plain_sizes)
    seconds += sum(
        wide_epoch_seconds(trial, n, r) * epochs.get(n, 0) for n in space.edr_sizes for r in search.setup.edr_r
    )
    seconds += lane_seconds(trial, space.grid, {n: fit.net for n, fit in fits.items()} if pilot else None)
    return Estimate(seconds * search.runs, stops_early and not pilot)


def wide_epoch_seconds(trial: Trial, n: int, r: int = 1) -> float:
    return _epoch_seconds(trial, lambda brief: train_edr(brief, n, r))


def lane_seconds(trial: Trial, grid: Grid, trained: dict[int, Net] | None = None) -> float:
    """One run of the grid. Without `trained` MLPs for a pilot, every net is taken to reach the epoch limit."""
    mlps = trained or {n: train_mlp(_brief(trial), n).net for n in grid.sizes}
    smoothings = grid.smoothings
    sample = [smoothings[index] for index in Seed(0).permutation(len(smoothings))[:SAMPLE_LANES]]
    lanes = len(smoothings) + 1
    if trained and len(smoothings) * len(trial.train) < 10**7:
        lanes = len(np.unique(target_table(trial.train, mlps, smoothings), axis=0)) + 1

    def start_seconds(n_st: int, unit: Activation) -> float:
        epochs = trial.schedule.max_epochs
        if trained:
            epochs = train_smoothed(trial, mlps, n_st, unit, sample).progress["epochs"].mean()
        distinct = len(np.unique(target_table(_brief(trial).train, mlps, sample), axis=0))
        groups = -(-lanes // 16) / -(-distinct // 16)
        return _epoch_seconds(trial, lambda brief: train_smoothed(brief, mlps, n_st, unit, sample)) * epochs * groups

    return sum(start_seconds(*start) for start in grid.starts)


def _brief(trial: Trial) -> Trial:
    """A few epochs on a few rows, with no early stop."""
    share = min(1.0, TIMED_ROWS / len(trial.train))
    train, validation = (
        rows.take(np.arange(max(1, int(share * len(rows))))) for rows in (trial.train, trial.validation)
    )
    schedule = replace(trial.schedule, max_epochs=TIMED_ROW_EPOCHS // len(train), patience=None)
    return replace(trial, train=train, validation=validation, schedule=schedule)


def _epoch_seconds(trial: Trial, train: Callable[[Trial], object]) -> float:
    brief = _brief(trial)
    started = time.perf_counter()
    train(brief)
    return (time.perf_counter() - started) / brief.schedule.max_epochs * len(trial.train) / len(brief.train)
