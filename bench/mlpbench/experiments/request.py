"""A user's few options to a replication with every setting resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mlpbench.data.catalogue import CATALOGUE, canonical
from mlpbench.errors import InputError
from mlpbench.evaluation.search import Space
from mlpbench.experiments.audit import Audit
from mlpbench.experiments.claims import Claims
from mlpbench.experiments.everything import Everything
from mlpbench.experiments.figures import Figures
from mlpbench.experiments.finished_sweeps import finished_sweeps
from mlpbench.experiments.protocol import PROTOCOLS, Protocol, committee_setup, smoothing_setup
from mlpbench.experiments.table1 import Table1
from mlpbench.methods.grid import GRIDS

TABLE_RUNS, AUDIT_RUNS, CLAIM_RUNS = 10, 50, 200


@dataclass(frozen=True)
class Request:
    paper: str | None = None
    datasets: Sequence[str] = ()
    protocol: Protocol = "paper"
    search: Literal["published", "full"] = "published"
    runs: int | None = None
    seed: int = 0
    sweeps: Sequence[Path] = ()

    def table1(self) -> Table1:
        spaces = {
            name: Space.published(name) if self.search == "published" else Space.around(GRIDS["full"])
            for name in self._names("smoothing")
        }
        return Table1(**self._scope(TABLE_RUNS), search=self.search, spaces=spaces)

    def figures(self) -> Figures:
        scope = self._scope(TABLE_RUNS)
        return Figures(**scope, sweeps=finished_sweeps(scope["smoothing"], self.sweeps))

    def claims(self) -> Claims:
        if self.runs == 1:
            raise InputError("a claim needs an interval, so --runs must be at least 2")
        scope = self._scope(CLAIM_RUNS, PROTOCOLS)
        return Claims(
            **scope,
            committee_runs=self._committee_runs,
            sweeps=finished_sweeps(scope["smoothing"], self.sweeps),
        )

    def audit(self) -> Audit:
        return Audit(**self._scope(AUDIT_RUNS), committee_runs=self._committee_runs)

    def all(self) -> Everything:
        return Everything(
            seed=self.seed,
            table1=self.table1(),
            figures=self.figures(),
            claims=self.claims(),
            audit=self.audit(),
        )

    @property
    def _committee_runs(self) -> int:
        return self.runs or TABLE_RUNS

    def _scope(self, default_runs: int, protocols: Sequence[Protocol] = ()) -> dict[str, Any]:
        protocols = protocols or [self.protocol]
        return {
            "seed": self.seed,
            "protocol": self.protocol,
            "runs": self.runs or default_runs,
            "smoothing": [smoothing_setup(name, one) for one in protocols for name in self._names("smoothing")],
            "committees": [committee_setup(name, one) for one in protocols for name in self._names("committees")],
        }

    def _names(self, paper: str) -> list[str]:
        named = {canonical(name) for name in self.datasets}
        for name in sorted(named):
            if self.paper not in (None, CATALOGUE[name].paper):
                raise InputError(f"{name} is not a dataset of the {self.paper} paper; drop --paper or --dataset")
        return [
            name
            for name, entry in CATALOGUE.items()
            if entry.paper == paper and self.paper in (None, paper) and (name in named if named else entry.bundled)
        ]
