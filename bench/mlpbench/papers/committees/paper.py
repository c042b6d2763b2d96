"""The committee paper: its table, and the audit of one unsaid choice at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, get_args

import numpy as np

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.core.records.record import Cell
from mlpbench.methods.ensembles.rules import CombinationRule
from mlpbench.papers.committees import cells as digit_cells
from mlpbench.papers.committees.claims import claims
from mlpbench.papers.committees.digits import CLASSES, COMMITTEE_SIZE, Population
from mlpbench.papers.committees.protocol import CHOICES, TABLE_ENSEMBLES, CommitteeSetup, TieRule, committee_setup
from mlpbench.papers.paper import Findings, Paper, RunPlan, audited

VARIATIONS: dict[str, tuple[Any, ...]] = {
    "code_bits": (4, 6, 10, 16),
    "vote_ties": get_args(TieRule),
    "init_range": (0.1, 0.3, 1.0, 2.0),
    "learning_rate": (0.1, 0.5, 1.0, 2.0),
    "hidden": (12, 24, 66),
}


def audit(plan: RunPlan[CommitteeSetup]) -> Findings:
    cells = []
    for base in plan.setups:
        for choice, values in VARIATIONS.items():
            for value in values:
                setup = _vary(base, choice, value)
                population = Population(setup, plan.costly_runs, plan.seed, plan.runner)
                cells += [audited(cell, choice, value, setup == base) for cell in _cells_moved_by(choice, population)]
    return Findings(cells, notes={"code length": digit_cells.committee_notes(plan.setups)})


def _vary(setup: CommitteeSetup, choice: str, value: Any) -> CommitteeSetup:
    if choice in ("init_range", "learning_rate"):
        return setup.but(schedule=replace(setup.schedule, **{choice: value}))
    return setup.but(**{choice: value})


def _cells_moved_by(choice: str, population: Population) -> list[Cell]:
    ensembles = ("codes",) if choice == "code_bits" else TABLE_ENSEMBLES
    population.train(*ensembles)
    cells = [cell for ensemble in ensembles for cell in digit_cells.rule_cells(population, ensemble)]
    if choice == "hidden":
        return cells + digit_cells.single_net_cells(population)
    if choice != "vote_ties":
        return cells
    votes = [cell for cell in cells if cell.method.endswith("/vote")]
    return votes + [cell for ensemble in ensembles for cell in digit_cells.tie_cells(population, ensemble)]


def table(plan: RunPlan[CommitteeSetup]) -> Findings:
    populations = [
        Population(setup, plan.runs, plan.seed, plan.runner, plan.code.combinations) for setup in plan.setups
    ]
    for population in populations:
        population.train(*TABLE_ENSEMBLES)
    cells = [
        cell for one in populations for ensemble in TABLE_ENSEMBLES for cell in digit_cells.rule_cells(one, ensemble)
    ]
    controls = [control for one in populations for control in digit_cells.against_controls(one, cells)]
    notes = digit_cells.committee_notes(plan.setups) + [digit_cells.single_net_note(one) for one in populations]
    return Findings(cells, notes={"committees": notes}, controls=controls)


def joining(code: OutsideCode) -> Sequence[CombinationRule]:
    return code.combinations


def try_out(plan: RunPlan[CommitteeSetup]) -> None:
    for rule, setup in product(plan.code.combinations, plan.setups):
        rule.try_out(COMMITTEE_SIZE, CLASSES, np.arange(setup.split.validation) % CLASSES)


PAPER = Paper(
    "committees", CommitteeSetup, committee_setup, CHOICES, table, digit_cells.figures, claims, audit, joining, try_out
)
