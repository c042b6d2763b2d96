"""`sweep`: a whole grid on one dataset, selected on validation rows."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mlpbench.data.dataset import Table
from mlpbench.data.files.source import FileSource
from mlpbench.data.load import load_table
from mlpbench.errors import InputError
from mlpbench.evaluation.search import Candidates, Search, Space
from mlpbench.experiments.experiment import Experiment, Runs
from mlpbench.experiments.protocol import SmoothingSetup, origins, smoothing_setup
from mlpbench.experiments.published import OPTIMA, SMOOTHING_RUNS
from mlpbench.experiments.sweep_file import SWEEP_FILE, write_sweep_file
from mlpbench.methods.grid import GRIDS, Grid
from mlpbench.papers.smoothing.cells import accuracy_cell, smoothing_notes, winner_cells
from mlpbench.records.record import Ranked, Record, SweepSummary
from mlpbench.runner.checkpoints import Checkpoints
from mlpbench.runner.runner import Runner

TOP = 10
HISTOGRAM_BINS = 30
MAX_NETS = 20_000_000


class Sweep(Experiment):
    name: ClassVar[str] = "sweep"
    runs: Runs
    setup: SmoothingSetup
    space: Space
    file: FileSource | None = None

    @property
    def table(self) -> Table:
        return self.file.table if self.file else load_table(self.setup.dataset)

    def checksums(self) -> dict[str, str]:
        return {self.setup.dataset: self.table.checksum}

    def label(self) -> str:
        return f"sweep-{self.file.stem if self.file else self.setup.dataset}"

    def search(self) -> Search:
        if len(self.table.classes) != 2:
            raise InputError(
                f"target smoothing is defined for two classes, and {self.table.name} has "
                f"{len(self.table.classes)}; use `mlpbench compare`"
            )
        if (nets := len(self.space.grid) * self.runs) > MAX_NETS:
            raise InputError(f"that is {nets:,} nets, and the limit is {MAX_NETS:,}; use fewer settings or --runs")
        return Search(self.table, self.setup, self.space, self.runs, self.seed)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        checkpoints = Checkpoints(folder / "checkpoints", self.identity()) if folder else None
        results = self.search().run(runner, checkpoints)
        if folder:
            write_sweep_file(results, folder / SWEEP_FILE)
        cells, smoothed = winner_cells(self.setup, results), results["mlp_st"]
        order = smoothed.ranking.order
        omniscient = int(order[smoothed.score("test_accuracy").mean(axis=1).round(9)[order].argmax()])
        cells.append(accuracy_cell(self.setup, "mlp_st_omniscient", smoothed, omniscient))
        standard = smoothing_setup(self.setup.dataset, self.setup.protocol).schedule
        changed = {key: value for key, value in asdict(self.setup.schedule).items() if value != getattr(standard, key)}
        notes = smoothing_notes("plain" if changed else self.setup.protocol, [self.table])
        if changed:
            values = ", ".join(f"{key}={value}" for key, value in changed.items())
            notes.insert(0, f"This departs from the protocol ({values}), so no cell gets a verdict.")
            cells = [cell.but(verdict=None) for cell in cells]
        return Record(
            experiment=self.name,
            cells=cells,
            sweeps=[self._summary(results, omniscient)],
            origins={} if self.file or changed else {"smoothing": origins("smoothing", self.setup.protocol)},
            notes={"smoothing": notes},
            provenance=self.file.whereabouts() if self.file else {},
        )

    def _summary(self, results: dict[str, Candidates], omniscient: int) -> SweepSummary:
        smoothed, setup = results["mlp_st"], self.setup
        ranking, optimum = smoothed.ranking, OPTIMA.get(setup.dataset)
        published = [index for index in ranking.order if optimum and smoothed.settings[index] == optimum.setting]
        return SweepSummary(
            dataset=setup.dataset,
            protocol=setup.protocol,
            checksum=self.table.checksum,
            is_papers_search=optimum is not None
            and (self.space, setup) == (Space.around(GRIDS["full"]), smoothing_setup(setup.dataset, setup.protocol))
            and self.runs >= SMOOTHING_RUNS,
            settings=len(smoothed.settings),
            runs=self.runs,
            ties=ranking.ties,
            failures=ranking.failures,
            top=[_ranked(smoothed, index) for index in ranking.order[:TOP]],
            published=_ranked(smoothed, published[0]) if published else None,
            omniscient=_ranked(smoothed, omniscient),
            mlp_size=results["mlp"].settings[results["mlp"].ranking.winner][0],
            plots=_plots(smoothed, self.space.grid),
        )


def _ranked(candidates: Candidates, index: int) -> Ranked:
    validation_accuracy, validation_error, test_accuracy, _ = candidates.scores[index].mean(axis=0)
    return Ranked(
        rank=int(np.flatnonzero(candidates.ranking.order == index)[0]) + 1,
        params=candidates.params(index),
        validation_accuracy=validation_accuracy,
        validation_error=validation_error,
        test_accuracy=test_accuracy,
    )


def _plots(smoothed: Candidates, grid: Grid) -> dict[str, list[Any]]:
    """What the two pictures of a sweep need, in a size that does not grow with the grid."""
    sound = smoothed.ranking.order
    validation, test = (smoothed.score(name).mean(axis=1)[sound] for name in ("validation_accuracy", "test_accuracy"))
    counts, validation_edges, test_edges = np.histogram2d(validation.round(9), test.round(9), HISTOGRAM_BINS)
    plots: dict[str, list[Any]] = {
        "counts": counts.astype(int).tolist(),
        "validation_edges": validation_edges.round(6).tolist(),
        "test_edges": test_edges.round(6).tolist(),
        "mu": list(grid.mu),
    }
    values = {
        axis: np.array([getattr(smoothed.settings[i], axis) for i in sound]) for axis in ("mu", "alpha1", "alpha2")
    }
    for axis in ("alpha1", "alpha2"):
        plots[axis] = list(getattr(grid, axis))
        squares = [
            [validation[(values["mu"] == mu) & (values[axis] == alpha)] for alpha in plots[axis]] for mu in grid.mu
        ]
        plots[f"validation_by_{axis}"] = [
            [round(float(square.mean()), 6) if len(square) else None for square in row] for row in squares
        ]
    return plots
