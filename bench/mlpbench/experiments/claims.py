"""`reproduce claims`: each testable statement of the papers, judged under both protocols."""

from pathlib import Path
from typing import ClassVar

from pydantic import Field

from mlpbench.experiments.experiment import MAX_RUNS, Replication
from mlpbench.experiments.protocol import PROTOCOLS, Protocol
from mlpbench.papers.committees.cells import committee_notes
from mlpbench.papers.committees.claims import committee_statements
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.smoothing.claims import smoothing_statements
from mlpbench.papers.smoothing.paired_runs import paired_runs
from mlpbench.records.record import Cell, Claim, Evidence, Record, SweepSummary, Test
from mlpbench.runner.runner import Runner
from mlpbench.stats.verdicts import Statement, holm, overall

Judged = tuple[Statement, list[Test]]


class Claims(Replication):
    """Its setups cover both protocols; `protocol` says whose verdict heads each claim."""

    name: ClassVar[str] = "claims"
    runs: int = Field(ge=2, le=MAX_RUNS)
    committee_runs: int = Field(ge=2, le=MAX_RUNS)
    sweeps: tuple[SweepSummary, ...] = ()

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        cells: list[Cell] = []
        judged: dict[tuple[str, str], dict[str, Judged]] = {}
        for paper, gather in (("smoothing", self._smoothing), ("committees", self._committees)):
            for protocol in PROTOCOLS:
                found = gather(protocol, runner)
                statements = [statement for some, _ in found for statement in some]
                tests = holm([contrast for statement in statements for contrast in statement.contrasts], protocol)
                for statement in statements:
                    its_tests = [tests[contrast] for contrast in statement.contrasts]
                    judged.setdefault((paper, statement.id), {})[protocol] = statement, its_tests
                cells += [
                    cell.but(params={"varied": "protocol", "protocol": protocol}) for _, some in found for cell in some
                ]
        claims = [self._claim(paper, by_protocol) for (paper, _), by_protocol in judged.items()]
        notes = {"committee claims": committee_notes(self.committees)}
        return Record(experiment=self.name, cells=cells, claims=claims, notes=notes, origins=self.origins())

    def _smoothing(self, protocol: Protocol, runner: Runner) -> list[tuple[list[Statement], list[Cell]]]:
        sweeps = {sweep.dataset: sweep for sweep in self.sweeps if sweep.protocol == protocol}
        return [
            smoothing_statements(
                setup, paired_runs(setup, sweeps.get(setup.dataset), self.runs, self.seed, runner), self.seed
            )
            for setup in self.smoothing
            if setup.protocol == protocol
        ]

    def _committees(self, protocol: Protocol, runner: Runner) -> list[tuple[list[Statement], list[Cell]]]:
        return [
            committee_statements(Population(setup, self.committee_runs, self.seed, runner))
            for setup in self.committees
            if setup.protocol == protocol
        ]

    def _claim(self, paper: str, by_protocol: dict[str, Judged]) -> Claim:
        first = next(iter(by_protocol.values()))[0]
        verdicts = {
            protocol: overall([test.verdict for test in tests], first.needs)
            for protocol, (_, tests) in by_protocol.items()
            if tests
        }
        evidence = Evidence(
            published=first.published,
            tests=[test for _, tests in by_protocol.values() for test in tests],
            verdicts=verdicts,
            protocols_disagree=len(set(verdicts.values())) > 1,
            waits_for=[statement.waits_for for statement, _ in by_protocol.values() if statement.waits_for],
        )
        verdict = verdicts.get(self.protocol, "inconclusive")
        return Claim(id=first.id, paper=paper, text=first.text, verdict=verdict, evidence=evidence)
