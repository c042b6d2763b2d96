"""Vary one choice that the committee paper leaves unsaid at a time, and see what moves."""

from dataclasses import replace
from typing import Any, get_args

from mlpbench.core.records.record import Cell
from mlpbench.papers.committees.cells import committee_notes, rule_cells, single_net_cells, tie_cells
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.committees.protocol import TABLE_ENSEMBLES, CommitteeSetup
from mlpbench.papers.committees.voting import TieRule
from mlpbench.papers.paper import Findings, Scope, audited

VARIATIONS: dict[str, tuple[Any, ...]] = {
    "code_bits": (4, 6, 10, 16),
    "vote_ties": get_args(TieRule),
    "init_range": (0.1, 0.3, 1.0, 2.0),
    "learning_rate": (0.1, 0.5, 1.0, 2.0),
    "hidden": (12, 24, 66),
}


def audit(scope: Scope[CommitteeSetup]) -> Findings:
    cells = []
    for base in scope.setups:
        for choice, values in VARIATIONS.items():
            for value in values:
                setup = _vary(base, choice, value)
                population = Population(setup, scope.costly_runs, scope.seed, scope.runner)
                cells += [audited(cell, choice, value, setup == base) for cell in _cells_moved_by(choice, population)]
    return Findings(cells, notes={"code length": committee_notes(scope.setups)})


def _vary(setup: CommitteeSetup, choice: str, value: Any) -> CommitteeSetup:
    if choice in ("init_range", "learning_rate"):
        return setup.but(schedule=replace(setup.schedule, **{choice: value}))
    return setup.but(**{choice: value})


def _cells_moved_by(choice: str, population: Population) -> list[Cell]:
    ensembles = ("codes",) if choice == "code_bits" else TABLE_ENSEMBLES
    population.train(*ensembles)
    cells = [cell for ensemble in ensembles for cell in rule_cells(population, ensemble)]
    if choice == "hidden":
        return cells + single_net_cells(population)
    if choice != "vote_ties":
        return cells
    votes = [cell for cell in cells if cell.method.endswith("/vote")]
    return votes + [cell for ensemble in ensembles for cell in tie_cells(population, ensemble)]
