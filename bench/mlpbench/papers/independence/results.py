"""The study's runs on one dataset, as effects, cells and curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.records.record import Cell
from mlpbench.core.stats.bootstrap import percent
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.measuring import SELECTED, Measured, key_of
from mlpbench.papers.independence.plan import WeightedHypothesis

PAPER = "committees"


@dataclass(frozen=True, eq=False)
class Results:
    dataset: str
    couplings: Sequence[float]
    runs: Sequence[Measured]

    def raw(self, system: str, measure: str) -> list[Array]:
        return [run[key_of(system, measure)] for run in self.runs]

    def by_run(self, system: str, measure: str) -> FloatArray:
        """Errors are in per cent. Faultless members have no correlation, and such a run is left out at every λ."""
        if measure == plan.CORRELATION:
            at_every_coupling = np.array([self.raw(plan.ncl_at(coupling), measure) for coupling in self.couplings])
            return np.asarray(np.array(self.raw(system, measure))[np.isfinite(at_every_coupling).all(axis=0)])
        return np.array([percent(wrong) for wrong in self.raw(system, measure)]) / answers_per_row(measure)

    def effect_by_run(self, hypothesis: WeightedHypothesis) -> FloatArray:
        terms = [weight * self.by_run(system, hypothesis.measure) for system, weight in hypothesis.weights.items()]
        return np.asarray(np.sum(terms, axis=0))

    def cells(self) -> list[Cell]:
        """What the hypotheses rest on."""
        used = dict.fromkeys((system, one.measure) for one in plan.HYPOTHESES for system in one.weights)
        by_run = {(system, measure): self.by_run(system, measure) for system, measure in used}
        return [Cell.of(PAPER, self.dataset, *quantity, runs) for quantity, runs in by_run.items() if len(runs)]

    def series(self) -> dict[str, list[Any]]:
        """The λ that each run selected, and for each measure its mean at every λ."""
        series: dict[str, list[Any]] = {f"selected/{self.dataset}": np.array(self.raw(plan.NCL, SELECTED)).tolist()}
        for measure in plan.MEASURES:
            curves = np.array([self.by_run(plan.ncl_at(coupling), measure) for coupling in self.couplings])
            if curves.size:
                series[f"{measure}/{self.dataset}"] = curves.mean(axis=1).round(6).tolist()
        return series


def answers_per_row(measure: str) -> int:
    return plan.MEMBERS if measure == plan.MEMBER_ERROR else 1
