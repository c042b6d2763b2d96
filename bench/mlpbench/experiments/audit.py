"""`audit`: vary one unstated choice at a time, and see what moves."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mlpbench.data.load import load_table
from mlpbench.evaluation.search import Search, Space
from mlpbench.experiments.experiment import Replication, Runs
from mlpbench.experiments.protocol import CommitteeSetup, SmoothingSetup
from mlpbench.experiments.published import ACCURACY
from mlpbench.papers.committees.cells import committee_notes, rule_cells
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.smoothing.cells import CONTROL_NOTE, EDR_NOTE, winner_cells
from mlpbench.records.record import Cell, Published, Record
from mlpbench.runner.runner import Runner
from mlpbench.stats.intervals import mean_interval

CHOICES: dict[str, tuple[Any, ...]] = {
    "input_scale": (0.5, 1.0, 2.0, 5.0, 10.0),
    "coding": ("ordinal", "one_hot"),
    "patience": (10, 20, 50, 200, None),
    "output": ("tanh", "linear"),
    "stop_on": ("original", "smoothed"),
    "split": ("fixed", "random"),
    "edr_r": (2, 3, 5, 10),
}
CODE_BITS = (4, 6, 10, 16)


class Audit(Replication):
    name: ClassVar[str] = "audit"
    committee_runs: Runs

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells = [cell for setup in self.smoothing for cell in self._smoothing(setup, runner)]
        cells += [cell for setup in self.committees for cell in self._code_length(setup, runner)]
        notes = {"audit": [EDR_NOTE, CONTROL_NOTE], "code length": committee_notes(self.committees)}
        return Record(experiment=self.name, cells=cells, notes=notes, origins=self.origins())

    def _smoothing(self, base: SmoothingSetup, runner: Runner) -> list[Cell]:
        table, cells = load_table(base.dataset), []
        has_text = any(column.levels for column in table.columns)
        measured: dict[SmoothingSetup, list[Cell]] = {}
        for choice, values in CHOICES.items():
            for value in values if has_text or choice != "coding" else ():
                setup = _vary(base, choice, value)
                if setup not in measured:
                    search = Search(table, setup, Space.published(base.dataset), self.runs, self.seed)
                    scores = winner_cells(setup, search.run(runner))
                    measured[setup] = [*scores, _gain(scores)]
                cells += [_mark(cell, choice, value, setup == base) for cell in measured[setup]]
        return cells

    def _code_length(self, base: CommitteeSetup, runner: Runner) -> list[Cell]:
        return [
            _mark(cell, "code_bits", bits, bits == base.code_bits)
            for bits in CODE_BITS
            for cell in rule_cells(
                Population(base.but(code_bits=bits), self.committee_runs, self.seed, runner), "codes"
            )
        ]


def _vary(setup: SmoothingSetup, choice: str, value: Any) -> SmoothingSetup:
    if choice == "patience":
        return setup.but(schedule=replace(setup.schedule, patience=value))
    return setup.but(**{choice: (value,) if choice == "edr_r" else value})


def _gain(scores: list[Cell]) -> Cell:
    """MLP_ST's accuracy minus MLP's, run by run."""
    smoothed, plain = (next(cell for cell in scores if cell.method == method) for method in ("mlp_st", "mlp"))
    gain = Cell.of("smoothing", plain.dataset, "mlp_st", "gain", np.subtract(smoothed.runs, plain.runs))
    published = ACCURACY[plain.dataset, "mlp_st"].mean - ACCURACY[plain.dataset, "mlp"].mean
    return gain.but(interval=mean_interval(gain), published=Published(mean=round(published, 2)))


def _mark(cell: Cell, choice: str, value: Any, is_protocol: bool) -> Cell:
    """An audit looks at many settings on the test rows, so none of its cells gets a verdict."""
    params = cell.params | {"varied": choice, choice: value, "is_protocol": is_protocol}
    return cell.but(params=params, verdict=None, interval=cell.interval if cell.metric == "gain" else None)
