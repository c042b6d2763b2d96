"""`reproduce table1`: Table 1 of each paper."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from mlpbench.data.load import load_table
from mlpbench.evaluation.search import METHODS, Search, Space
from mlpbench.experiments.experiment import Replication
from mlpbench.experiments.sweep import Sweep
from mlpbench.papers.committees.cells import TABLE_ENSEMBLES, committee_notes, rule_cells, single_net_note
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.smoothing.cells import smoothing_notes, winner_cells
from mlpbench.records.record import Cell, Record, SweepSummary
from mlpbench.runner.runner import Runner


class Table1(Replication):
    name: ClassVar[str] = "table1"
    search: Literal["published", "full"]
    spaces: dict[str, Space]  # by smoothing dataset

    @model_validator(mode="after")
    def _each_dataset_has_a_space(self) -> Self:
        if set(self.spaces) != {setup.dataset for setup in self.smoothing}:
            raise ValueError("spaces and smoothing name different datasets")
        return self

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells, sweeps = self._smoothing(runner, folder)
        notes = {}
        if self.smoothing:
            notes["smoothing"] = smoothing_notes(self.protocol, [load_table(setup.dataset) for setup in self.smoothing])
        for setup in self.committees:
            population = Population(setup, self.runs, self.seed, runner)
            cells += [cell for ensemble in TABLE_ENSEMBLES for cell in rule_cells(population, ensemble)]
            notes.setdefault("committees", committee_notes(self.committees)).append(single_net_note(population))
        return Record(experiment=self.name, cells=cells, sweeps=sweeps, notes=notes, origins=self.origins())

    def _smoothing(self, runner: Runner, folder: Path | None) -> tuple[list[Cell], list[SweepSummary]]:
        cells, sweeps = [], []
        for setup in self.smoothing:
            table, space = load_table(setup.dataset), self.spaces[setup.dataset]
            if self.search == "published":
                cells += winner_cells(setup, Search(table, setup, space, self.runs, self.seed).run(runner))
                continue
            sweep = Sweep(seed=self.seed, runs=self.runs, setup=setup, space=space)
            record = sweep.run_and_save(runner, folder / sweep.label()) if folder else sweep.run(runner)
            cells += [cell for cell in record.cells if cell.method in METHODS]
            sweeps += record.sweeps
        return cells, sweeps
