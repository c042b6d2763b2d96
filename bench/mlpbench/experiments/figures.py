"""`reproduce figures`: the numbers behind both papers' figures."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from contourpy import contour_generator

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.load import load_table
from mlpbench.data.mixture import bayes_log_odds
from mlpbench.evaluation.trials import prepare
from mlpbench.experiments.experiment import Replication
from mlpbench.experiments.finished_sweeps import sweep_command
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.experiments.published import OPTIMA, RIPLEY_BAYES_ERROR
from mlpbench.methods.committee.rejection import reliability
from mlpbench.methods.mlp import accuracy, train_mlp
from mlpbench.methods.smoothing import emphasis, signed_targets, train_smoothed
from mlpbench.papers.committees.cells import committee_notes
from mlpbench.papers.committees.digits import POPULATION_SIZE, Population
from mlpbench.papers.committees.scores import mistakes_by_size, percent, rejections
from mlpbench.records.record import Cell, Record, SweepSummary
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task
from mlpbench.training import backprop

GROWING_ENSEMBLES = ("init", "init_non_distorting", "codes", "features")
BORDERS_DRAWN = 10
PLANE = np.linspace(-1.3, 1.1, 61), np.linspace(-0.25, 1.25, 39)

# The paper draws λ for μ = 1 and α1 < α2 without giving the two.
ILLUSTRATION = (1.0, 0.1, 0.5)


class Figures(Replication):
    name: ClassVar[str] = "figures"
    sweeps: tuple[SweepSummary, ...] = ()

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells: list[Cell] = []
        series = _emphasis_series(self.smoothing)
        for setup in self.smoothing:
            if setup.dataset == "ripley":
                self._add_ripley(setup, runner, cells, series)
        for committee in self.committees:
            _add_committees(Population(committee, self.runs, self.seed, runner), cells, series)
        swept = {sweep.dataset for sweep in self.sweeps}
        waiting = [
            f"The grid figures of {setup.dataset} wait for `{sweep_command(setup)}`."
            for setup in self.smoothing
            if setup.dataset not in swept
        ]
        return Record(
            experiment=self.name,
            cells=cells,
            series={name: np.round(values, 4).tolist() for name, values in series.items()},
            sweeps=list(self.sweeps),
            notes={"figures": committee_notes(self.committees) + waiting},
            origins=self.origins(),
        )

    def _add_ripley(self, setup: SmoothingSetup, runner: Runner, cells: list[Cell], series: dict[str, Array]) -> None:
        table = load_table("ripley")
        assert table.is_test is not None
        runs = runner.run(
            "ripley: borders", [Task(_ripley_run, (setup, self.seed, run), 4) for run in range(self.runs)]
        )
        points, labels = table.values[table.is_test], table.labels[table.is_test]
        series["ripley/training_rows"] = np.column_stack([table.values, table.labels])[~table.is_test]
        series["ripley/test_labels"] = labels
        _add_border(series, "ripley/border/bayes/0", bayes_log_odds(_plane_points()))
        for method in ("mlp", "mlp_st"):
            cells.append(Cell.of("smoothing", "ripley", method, "accuracy", [run[method]["accuracy"] for run in runs]))
            series[f"ripley/test_error/{method}"] = runs[0][method]["test_error"]
            for number, run in enumerate(runs[:BORDERS_DRAWN]):
                _add_border(series, f"ripley/border/{method}/{number}", run[method]["plane"])
        bayes = Cell.of(
            "smoothing", "ripley", "bayes", "error", [float(percent((bayes_log_odds(points) > 0) != labels))]
        )
        cells.append(bayes.but(published=RIPLEY_BAYES_ERROR))


def _emphasis_series(setups: tuple[SmoothingSetup, ...]) -> dict[str, Array]:
    if not setups:
        return {}
    errors = np.linspace(0, 2, 101)
    shapes = {"illustration": ILLUSTRATION} | {
        setup.dataset: OPTIMA[setup.dataset].setting.smoothing[1:] for setup in setups
    }
    series = {"emphasis/error": errors}
    for name, shape in shapes.items():
        series |= {
            f"emphasis/curve/{name}": emphasis(errors, *shape),
            f"emphasis/shape/{name}": np.array(shape),
        }
    return series


def _plane_points() -> FloatArray:
    return np.stack(np.meshgrid(*PLANE), axis=-1).reshape(-1, 2)


def _add_border(series: dict[str, Array], name: str, on_plane: FloatArray) -> None:
    contours = contour_generator(*PLANE, on_plane.reshape(len(PLANE[1]), -1), line_type="Separate")
    series.update({f"{name}/{piece}": np.asarray(line) for piece, line in enumerate(contours.lines(0.0))})


def _ripley_run(setup: SmoothingSetup, seed: int, run: int) -> dict[str, dict[str, Any]]:
    prepared, optimum = prepare(load_table("ripley"), setup, seed, run), OPTIMA["ripley"]
    trial, setting, test = prepared.trial, optimum.setting, prepared.test
    mlps = {n: train_mlp(trial, n, setup.output).sound().net for n in (optimum.mlp_size, setting.n_t, setting.n_st)}
    smoothed = train_smoothed(trial, mlps, setting.n_st, setting.activation, [setting.smoothing]).fit(0).sound().net
    return {
        method: {
            "accuracy": accuracy(net, test),
            "test_error": signed_targets(test) - backprop.outputs(net, test.x)[:, 0],
            "plane": backprop.logits(net, prepared.encode(_plane_points()))[:, 0],
        }
        for method, net in (("mlp", mlps[optimum.mlp_size]), ("mlp_st", smoothed))
    }


def _add_committees(population: Population, cells: list[Cell], series: dict[str, Array]) -> None:
    dataset = population.setup.dataset
    for ensemble in GROWING_ENSEMBLES:
        errors = percent(np.array(population.study(mistakes_by_size, ensemble, POPULATION_SIZE)))
        series[f"size/{dataset}/{ensemble}"] = errors.mean(axis=0)
        for size, runs in enumerate(errors.T, start=1):
            method = f"{ensemble}/probability"
            cells.append(
                Cell.of("committees", f"{dataset}/hard", method, "error", runs, varied="members", members=size)
            )
    runs = population.study(rejections, "init")
    for rule in runs[0].curves:
        rejection, error = np.mean([run.curves[rule] for run in runs], axis=0).T
        answered = rejection < 1
        rejection, error = rejection[answered], error[answered]
        series[f"rejection/{dataset}/{rule}"] = 100 * np.column_stack([rejection, error, reliability(error, rejection)])
