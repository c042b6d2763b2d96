"""The smoothing paper: its Table 1, and the audit of one unsaid choice at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.records.record import Cell, Published
from mlpbench.core.stats.intervals import mean_interval
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.method import Method
from mlpbench.papers.paper import Findings, Paper, RunPlan, audited
from mlpbench.papers.smoothing.claims import claims
from mlpbench.papers.smoothing.contest import CONTROL_NOTE, EDR_NOTE, Contest, smoothing_notes, winner_cells
from mlpbench.papers.smoothing.figures import figures
from mlpbench.papers.smoothing.protocol import ACCURACY, CHOICES, search_of, smoothing_setup, sweep_space

VARIATIONS: dict[str, tuple[Any, ...]] = {
    "input_scale": (0.5, 1.0, 2.0, 5.0, 10.0),
    "coding": ("ordinal", "signed", "one_hot"),
    "patience": (10, 20, 50, 200, None),
    "second_patience": (10, 50, 200, None),
    "output": ("tanh", "linear"),
    "stop_on": ("original", "smoothed"),
    "split": ("fixed", "random"),
    "edr_r": (2, 3, 5, 10),
}


def audit(plan: RunPlan[TableSetup]) -> Findings:
    cells = [cell for setup in plan.setups for cell in _audit_dataset(setup, plan)]
    return Findings(cells, notes={"audit": [EDR_NOTE, CONTROL_NOTE]})


def _audit_dataset(base: TableSetup, plan: RunPlan[TableSetup]) -> list[Cell]:
    table = load_table(base.dataset)
    space = sweep_space(base.dataset, "published")
    has_text = any(column.levels for column in table.columns)
    measured: dict[TableSetup, list[Cell]] = {}
    cells = []
    for choice, values in VARIATIONS.items():
        if choice == "coding" and not has_text:
            continue
        for value in values:
            setup = _vary(base, choice, value)
            if setup not in measured:
                scores = winner_cells(setup, search_of(table, setup, space, plan.runs, plan.seed).run(plan.runner))
                measured[setup] = [*scores, _gain(scores)]
            cells += [audited(cell, choice, value, setup == base) for cell in measured[setup]]
    return cells


def _vary(setup: TableSetup, choice: str, value: Any) -> TableSetup:
    if choice == "patience":
        return setup.but(schedule=replace(setup.schedule, patience=value))
    if choice == "second_patience":  # None is no early stop, as for the patience
        is_the_same = value == setup.schedule.patience
        return setup.but(second_patience=None if is_the_same else value or setup.schedule.max_epochs)
    if choice == "edr_r":
        return setup.but(edr_r=(value,))
    return setup.but(**{choice: value})


def _gain(scores: list[Cell]) -> Cell:
    """MLP_ST's accuracy minus MLP's, run by run."""
    runs = {cell.method: cell.runs for cell in scores}
    dataset = scores[0].dataset
    gain = Cell.of("smoothing", dataset, "mlp_st", "gain", np.subtract(runs["mlp_st"], runs["mlp"]))
    published = ACCURACY[dataset, "mlp_st"].mean - ACCURACY[dataset, "mlp"].mean
    return gain.but(interval=mean_interval(gain), published=Published(mean=round(published, 2)))


def table(plan: RunPlan[TableSetup]) -> Findings:
    tables = [load_table(setup.dataset) for setup in plan.setups]
    findings = Findings(notes={"smoothing": smoothing_notes(plan.setups[0].protocol, tables)})
    for setup in plan.setups:
        if sweep := plan.searched.get(setup.dataset):
            cells = [cell for cell in sweep.cells if cell.method != "mlp_st_omniscient"]
            controls = [one for one in sweep.controls if one.method != "mlp_st"]
            findings.add(Findings(cells, series=sweep.series, controls=controls))
        else:
            findings.add(_contest(setup, plan).run(plan.runner)[1])
    return findings


def joining(code: OutsideCode) -> list[Method]:
    return [*code.rules, *code.estimators]


def try_out(plan: RunPlan[TableSetup]) -> None:
    for setup in plan.setups if joining(plan.code) else ():
        _contest(setup, plan).try_out()


def _contest(setup: TableSetup, plan: RunPlan[TableSetup]) -> Contest:
    table, space = load_table(setup.dataset), plan.spaces[setup.dataset]
    return Contest(search_of(table, setup, space, plan.runs, plan.seed, plan.code.rules), plan.code.estimators)


PAPER = Paper(
    "smoothing", TableSetup, smoothing_setup, CHOICES, table, figures, claims, audit, joining, try_out, sweep_space
)
