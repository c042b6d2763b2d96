"""The paired runs behind the smoothing paper's claims: every design's answers, row by row."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.data import mixture
from mlpbench.data.load import load_table
from mlpbench.evaluation.trials import prepare
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.experiments.published import OPTIMA
from mlpbench.methods.edr import train_edr
from mlpbench.methods.grid import GRIDS, Activation, Setting
from mlpbench.methods.mlp import accuracy, classify, train_mlp
from mlpbench.methods.selection import best_fit, rank
from mlpbench.methods.smoothing import train_smoothed
from mlpbench.records.record import SweepSummary
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.seeds import Seed
from mlpbench.training.net import Fit, Net, Trial

MIXTURE_POINTS = 100_000
TRIES = 16
PARAMETERS = ("n_t", "n_st", "mu", "alpha1", "alpha2")


@dataclass(frozen=True, eq=False)
class Answers:
    """One design's results; each array's first axis is the run. Answers are packed, one bit a row."""

    on_test: Array
    on_mixture: Array
    best_epoch: Array
    validation: Array  # accuracy and squared error


@cache
def mixture_sample(seed: int) -> tuple[FloatArray, IntArray]:
    return mixture.draw(MIXTURE_POINTS, Seed(seed).child("mixture"))


def paired_runs(
    setup: SmoothingSetup, sweep: SweepSummary | None, runs: int, seed: int, runner: Runner
) -> dict[str, Answers]:
    """By design. `edr` is the R that does best on validation rows over all runs."""
    sizes, settings = _designs(setup.dataset, sweep)
    nets = len(sizes) + len(settings) + len(setup.edr_r) + 2 * TRIES
    tasks = [Task(_run, (setup, sizes, settings, seed, run), nets) for run in range(runs)]
    results = runner.run(f"{setup.dataset}: claims, {setup.protocol}", tasks)
    found = {
        name: Answers(*(np.array(column) for column in zip(*(result[name] for result in results), strict=True)))
        for name in results[0]
    }
    edrs = [found.pop(f"edr {r}") for r in setup.edr_r]
    accuracies, errors = np.array([edr.validation for edr in edrs]).transpose(2, 0, 1)
    winner = rank([(r,) for r in setup.edr_r], accuracies, errors, setup.schedule.learning_rate).winner
    return found | {"edr": edrs[winner]}


def _designs(dataset: str, sweep: SweepSummary | None) -> tuple[dict[str, int], dict[str, Setting]]:
    """Sizes of plain MLPs, and settings of MLP_ST, by design."""
    optimum, grid = OPTIMA[dataset], GRIDS["full"]
    sizes, settings = (
        {"mlp": optimum.mlp_size, "mlp_start": optimum.setting.n_st},
        {"mlp_st": optimum.setting},
    )
    if sweep:
        sizes["mlp_selected"] = sweep.mlp_size
        for name, ranked in (("mlp_st_selected", sweep.top[0]), ("mlp_st_omniscient", sweep.omniscient)):
            settings[name] = Setting._make(ranked.params[axis] for axis in Setting._fields)
    if dataset == "ripley":
        for side, step in (("lower", -1), ("higher", 1)):
            sizes[f"mlp_{side}_n"] = grid.sizes[grid.sizes.index(optimum.mlp_size) + step]
            for parameter in PARAMETERS:
                axis = getattr(grid, parameter)
                neighbour = axis[axis.index(getattr(optimum.setting, parameter)) + step]
                settings[f"mlp_st_{side}_{parameter}"] = optimum.setting._replace(**{parameter: neighbour})
    return sizes, settings


def _run(
    setup: SmoothingSetup, sizes: dict[str, int], settings: dict[str, Setting], seed: int, run: int
) -> dict[str, tuple[Array, Array, int, tuple[float, float]]]:
    prepared, optimum = prepare(load_table(setup.dataset), setup, seed, run), OPTIMA[setup.dataset]
    trial, published = prepared.trial, optimum.setting
    needed = {*sizes.values(), *(n for setting in settings.values() for n in (setting.n_t, setting.n_st))}
    plain = {n: train_mlp(trial, n, setup.output).sound() for n in needed}
    mlps, tries = {n: fit.net for n, fit in plain.items()}, _random_shapes(published, trial.seed)
    smoothed = _train_settings(trial, mlps, {*settings.values(), *tries})
    restarts = {(k,): train_mlp(trial, optimum.mlp_size, setup.output, restart=k) for k in range(1, TRIES)}
    fits = {
        **{name: plain[n] for name, n in sizes.items()},
        **{name: smoothed[setting] for name, setting in settings.items()},
        **{f"edr {r}": train_edr(trial, optimum.edr_size, r, setup.output) for r in setup.edr_r},
        **{
            control: train_smoothed(trial, mlps, settings[name].n_st, settings[name].activation, [None]).fit(0)
            for name, control in (("mlp_st", "mlp_continued"), ("mlp_st_selected", "mlp_continued_selected"))
            if name in settings
        },
        "mlp_st_best_of_16": best_fit(trial, {setting: smoothed[setting] for setting in tries})[1],
        "mlp_best_of_16": best_fit(trial, {(0,): plain[optimum.mlp_size], **restarts})[1],
    }
    points = prepared.encode(mixture_sample(seed)[0]) if setup.dataset == "ripley" else prepared.test.x[:0]
    return {
        name: (
            np.packbits(classify(fit.sound().net, prepared.test.x)),
            np.packbits(classify(fit.net, points)),
            fit.best_epoch,
            (accuracy(fit.net, trial.validation), fit.validation_error),
        )
        for name, fit in fits.items()
    }


def _random_shapes(published: Setting, seed: Seed) -> list[Setting]:
    """The published sizes and output, with shapes of λ drawn from the paper's grid."""
    shapes = replace(GRIDS["full"], n_t=(published.n_t,)).smoothings
    drawn = seed.child("shapes").permutation(len(shapes))[:TRIES]
    return [published._replace(**shapes[index]._asdict()) for index in drawn.tolist()]


def _train_settings(trial: Trial, mlps: dict[int, Net], settings: set[Setting]) -> dict[Setting, Fit]:
    def start(setting: Setting) -> tuple[int, Activation]:
        return setting.n_st, setting.activation

    fits: dict[Setting, Fit] = {}
    for (n_st, activation), group in groupby(sorted(settings, key=start), start):
        together = list(group)
        batch = train_smoothed(trial, mlps, n_st, activation, [setting.smoothing for setting in together])
        fits |= {setting: batch.fit(index) for index, setting in enumerate(together)}
    return fits
