"""`reproduce all`: tables, figures, claims and audit in one record, sharing their trained nets."""

from pathlib import Path
from typing import ClassVar

from mlpbench.experiments.audit import Audit
from mlpbench.experiments.claims import Claims
from mlpbench.experiments.experiment import Experiment
from mlpbench.experiments.figures import Figures
from mlpbench.experiments.table1 import Table1
from mlpbench.records.record import Record
from mlpbench.runner.runner import Runner


class Everything(Experiment):
    name: ClassVar[str] = "all"
    table1: Table1
    figures: Figures
    claims: Claims
    audit: Audit

    def checksums(self) -> dict[str, str]:
        return self.table1.checksums()

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        tables = self.table1.findings(runner, folder)
        # Sweeps that `--search full` has just finished serve the figures and claims too.
        fresh = tuple(sweep for sweep in tables.sweeps if sweep.is_papers_search)
        figures, claims = (
            part.but(
                sweeps=tuple({(one.dataset, one.protocol): one for one in (*part.sweeps, *fresh)}.values())
            ).findings(runner, folder)
            for part in (self.figures, self.claims)
        )
        parts = (tables, figures, claims, self.audit.findings(runner, folder))
        return Record(
            experiment=self.name,
            cells=[cell.but(part=part.experiment) for part in parts for cell in part.cells],
            claims=claims.claims,
            sweeps=figures.sweeps,
            series=figures.series,
            notes={table: notes for part in parts for table, notes in part.notes.items()},
            origins=tables.origins,
        )
