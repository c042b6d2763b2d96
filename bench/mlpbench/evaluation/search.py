"""Train every candidate of each smoothing method in every run, and rank them on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.dataset import Table
from mlpbench.evaluation.trials import Prepared, prepare
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.experiments.published import OPTIMA
from mlpbench.methods.edr import train_edr
from mlpbench.methods.grid import Activation, Grid, Setting
from mlpbench.methods.mlp import accuracy, train_mlp
from mlpbench.methods.selection import Ranking, rank
from mlpbench.methods.smoothing import Smoothing, train_smoothed
from mlpbench.records.record import Model, Params
from mlpbench.runner.checkpoints import Checkpoints
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.training.net import Fit, Net

SCORES = ("validation_accuracy", "validation_error", "test_accuracy", "best_epoch")
METHODS = ("mlp", "mlp_st", "mlp_continued", "edr")


class Space(Model):
    """The candidates of each method."""

    grid: Grid
    mlp_sizes: tuple[PositiveInt, ...] = Field(min_length=1)
    edr_sizes: tuple[PositiveInt, ...] = Field(min_length=1)

    @classmethod
    def around(cls, grid: Grid) -> "Space":
        return cls(grid=grid, mlp_sizes=grid.sizes, edr_sizes=grid.sizes)

    @classmethod
    def published(cls, dataset: str) -> "Space":
        optimum = OPTIMA[dataset]
        return cls(grid=Grid.of(optimum.setting), mlp_sizes=(optimum.mlp_size,), edr_sizes=(optimum.edr_size,))

    @property
    def plain_sizes(self) -> list[int]:
        """Sizes of the MLPs to train: as candidates, auxiliary nets or starting points."""
        return sorted({*self.mlp_sizes, *self.grid.sizes})


@dataclass(frozen=True, eq=False)
class Candidates:
    """One method's settings and their scores."""

    axes: tuple[str, ...]
    settings: Sequence[tuple[Any, ...]]
    scores: FloatArray  # [setting, run, score], in the order of SCORES; NaN where a net diverged
    learning_rate: float

    def score(self, name: str) -> FloatArray:
        return self.scores[..., SCORES.index(name)]

    def params(self, index: int) -> Params:
        return dict(zip(self.axes, self.settings[index], strict=True))

    @cached_property
    def ranking(self) -> Ranking:
        return rank(
            self.settings,
            self.score("validation_accuracy"),
            self.score("validation_error"),
            self.learning_rate,
        )


@dataclass(frozen=True, eq=False)
class Search:
    table: Table
    setup: SmoothingSetup
    space: Space
    runs: int
    seed: int

    def prepare(self, run: int) -> Prepared:
        return prepare(self.table, self.setup, self.seed, run)

    def net_counts(self) -> dict[str, int]:
        space = self.space
        per_run = (len(space.plain_sizes), len(space.grid), len(space.grid.starts), len(self._edr_settings))
        return {method: count * self.runs for method, count in zip(METHODS, per_run, strict=True)}

    def run(self, runner: Runner, checkpoints: Checkpoints | None = None) -> dict[str, Candidates]:
        """The candidates by method."""
        space, runs = self.space, range(self.runs)
        plain = [(n, 1) for n in space.plain_sizes]
        # EDR with R = 1 is the plain MLP, so one kind of task trains both.
        kinds = sorted({*plain, *self._edr_settings})
        tasks = {
            (n, r, run): Task(_train_one, (self, run, n, r), name=f"run{run}-n{n}-r{r}")
            for run in runs
            for n, r in kinds
        }
        nets = dict(
            zip(
                tasks,
                runner.run(f"{self.table.name}: MLP, EDR", list(tasks.values()), checkpoints),
                strict=True,
            )
        )
        lanes = self._lane_scores(runner, checkpoints, [{n: nets[n, r, run] for n, r in plain} for run in runs])

        def wide_scores(settings: list[tuple[int, int]]) -> FloatArray:
            return np.array([[nets[n, r, run]["scores"] for run in runs] for n, r in settings])

        rate, sizes = self.setup.schedule.learning_rate, space.mlp_sizes
        return {
            "mlp": Candidates(("n",), [(n,) for n in sizes], wide_scores([(n, 1) for n in sizes]), rate),
            "mlp_st": Candidates(Setting._fields, space.grid.settings, np.concatenate(lanes[:, 1:]), rate),
            "mlp_continued": Candidates(("n_st", "activation"), space.grid.starts, lanes[:, 0].copy(), rate),
            "edr": Candidates(("n", "r"), self._edr_settings, wide_scores(self._edr_settings), rate),
        }

    @property
    def _edr_settings(self) -> list[tuple[int, int]]:
        return [(n, r) for n in self.space.edr_sizes for r in self.setup.edr_r]

    def _lane_scores(
        self, runner: Runner, checkpoints: Checkpoints | None, mlps: list[dict[int, dict[str, Array]]]
    ) -> FloatArray:
        """[start, smoothing, run, score], where smoothing 0 is `mlp_continued`."""
        grid = self.space.grid
        batches = list(grid.batches(len(self.table), self.prepare(0).trial.train.x.shape[1]))
        tasks = [
            Task(
                _train_lanes,
                (self, run, mlps[run], n_st, unit, batch),
                len(batch),
                f"run{run}-st{n_st}-{unit}-{index}",
            )
            for run in range(self.runs)
            # The largest nets go first, so that the last tasks are short and no core waits long.
            for n_st, unit in reversed(grid.starts)
            for index, batch in enumerate(batches)
        ]
        results = runner.run(f"{self.table.name}: MLP_ST", tasks, checkpoints)
        scores = np.concatenate([result["scores"] for result in results])
        return scores.reshape(self.runs, len(grid.starts), -1, len(SCORES))[:, ::-1].transpose(1, 2, 0, 3)


def _train_one(search: Search, run: int, n: int, r: int) -> dict[str, Array]:
    prepared, output = search.prepare(run), search.setup.output
    fit = train_mlp(prepared.trial, n, output) if r == 1 else train_edr(prepared.trial, n, r, output)
    return {
        "hidden": fit.net.hidden_weights,
        "output": fit.net.output_weights,
        "scores": _scores(fit, prepared),
    }


def _scores(fit: Fit, prepared: Prepared) -> FloatArray:
    if fit.diverged:
        return np.full(len(SCORES), np.nan)
    on_validation, on_test = (accuracy(fit.net, rows) for rows in (prepared.trial.validation, prepared.test))
    return np.array([on_validation, fit.validation_error, on_test, fit.best_epoch])


def _train_lanes(
    search: Search,
    run: int,
    mlps: dict[int, dict[str, Array]],
    n_st: int,
    activation: Activation,
    smoothings: list[Smoothing | None],
) -> dict[str, Array]:
    prepared, setup = search.prepare(run), search.setup
    failed = {n for n, mlp in mlps.items() if np.isnan(mlp["scores"]).any()}
    if n_st in failed:
        return {"scores": np.full((len(smoothings), len(SCORES)), np.nan)}
    nets = {n: Net(mlp["hidden"], mlp["output"], "tanh", setup.output) for n, mlp in mlps.items()}
    batch = train_smoothed(prepared.trial, nets, n_st, activation, smoothings, setup.stop_on == "smoothed")
    on_validation, on_test = (batch.accuracies(rows) for rows in (prepared.trial.validation, prepared.test))
    scores = np.column_stack([on_validation, batch.progress["best_error"], on_test, batch.progress["best_epoch"]])
    scores[batch.diverged | [smoothing is not None and smoothing.n_t in failed for smoothing in smoothings]] = np.nan
    return {"scores": scores}
