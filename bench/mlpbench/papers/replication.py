"""`reproduce` and `audit`: one part of every paper, or all their parts in one record."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, create_model, model_validator

from mlpbench.benchmark.outside.code import WithOutsideCode
from mlpbench.benchmark.splits import PROTOCOLS, Protocol
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import MAX_RUNS, Runs
from mlpbench.core.records.record import RECORD_NAME, Record, SweepSummary
from mlpbench.core.runner.runner import Runner
from mlpbench.core.stats.verdicts import judge_claims
from mlpbench.data.datasets.load import checksum_of
from mlpbench.papers.paper import Findings, Paper, PaperExperiment, RunPlan, SweepSpace
from mlpbench.papers.registry import papers
from mlpbench.papers.smoothing.sweep import Sweep

if TYPE_CHECKING:
    WithSetups = PaperExperiment
else:
    # Settings hold each paper's setups under the paper's name.
    _setups = {paper.name: (tuple[paper.setup_type, ...], ()) for paper in papers()}
    WithSetups = create_model("WithSetups", __base__=PaperExperiment, **_setups)


class Replication(WithSetups):
    """An experiment on the papers' own datasets."""

    protocol: Protocol
    runs: Runs

    def checksums(self) -> dict[str, str]:
        return {setup.dataset: checksum_of(setup.dataset) for paper in papers() for setup in self.setups_of(paper)}

    def label(self) -> str:
        return f"{self.name}-{self.protocol}"

    @property
    def needs_lanes(self) -> bool:
        return any(paper.space and self.setups_of(paper) for paper in papers())

    def setups_of(self, paper: Paper[Any]) -> tuple[Any, ...]:
        return tuple(getattr(self, paper.name))

    def scopes(self, runner: Runner, **more: Any) -> Iterator[tuple[Paper[Any], RunPlan[Any]]]:
        for paper in papers():
            yield paper, replace(RunPlan(self.setups_of(paper), self.runs, self.runs, self.seed, runner), **more)

    def record_of(self, parts: list[Findings], **more: Any) -> Record:
        found = Findings()
        for part in parts:
            found.add(part)
        origins = {paper.name: paper.origins(self.protocol) for paper in papers() if self.setups_of(paper)}
        return Record(
            experiment=self.name,
            cells=found.cells,
            controls=found.controls,
            series=found.series,
            notes=found.notes,
            origins=origins,
            **more,
        )


class Table1(WithOutsideCode, Replication):
    name: ClassVar[str] = "table1"
    search: Literal["published", "full"]
    spaces: dict[str, SweepSpace]  # by dataset, for the papers that have a grid

    @model_validator(mode="after")
    def _each_dataset_has_a_space(self) -> Self:
        if set(self.spaces) != {setup.dataset for setup in self._searchable()}:
            raise ValueError("spaces and the setups name different datasets")
        return self

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        for paper, plan in self.scopes(runner, spaces=self.spaces, code=self.outside):
            paper.try_out(plan)
        searched = self._sweep_each_dataset(runner, folder) if self.search == "full" else {}
        scopes = self.scopes(runner, spaces=self.spaces, searched=searched, code=self.outside)
        parts = [paper.table(plan) for paper, plan in scopes if plan.setups]
        return self.record_of(parts, sweeps=[sweep for record in searched.values() for sweep in record.sweeps])

    def written_files(self) -> list[str]:
        sweeps = self._sweeps() if self.search == "full" else []
        return [f"{sweep.label()}/{name}" for sweep in sweeps for name in (RECORD_NAME, *sweep.written_files())]

    def _sweeps(self) -> list[Sweep]:
        code = replace(self.outside, combinations=())
        return [
            Sweep(seed=self.seed, runs=self.runs, setup=setup, space=self.spaces[setup.dataset]).with_code(code)
            for setup in self._searchable()
        ]

    def _searchable(self) -> list[Any]:
        return [setup for paper in papers() if paper.space for setup in self.setups_of(paper)]

    def _sweep_each_dataset(self, runner: Runner, folder: Path | None) -> dict[str, Record]:
        return {
            sweep.setup.dataset: sweep.run_and_save(runner, folder / sweep.label()) if folder else sweep.run(runner)
            for sweep in self._sweeps()
        }


class DrawsOnSweeps(Replication):
    """It uses the summaries of finished sweeps, and says which."""

    sweeps: tuple[SweepSummary, ...] = ()
    sweep_records: dict[str, str] = {}  # where each came from, by its `key`

    def defining_settings(self) -> dict[str, Any]:
        """The same command stays the same experiment when a finished sweep turns up."""
        return self.model_dump(mode="json", exclude={"sweeps", "sweep_records"})

    def refuse_to_replace(self, old: Self, path: Path) -> None:
        for sweep in old.sweeps:
            if not any(sweep.is_same_search(ours) for ours in self.sweeps):
                raise InputError(
                    f"{path} draws on a full sweep that this run lacks; name it with --sweep, or choose another --out"
                )

    def with_sweeps(self, fresh: list[SweepSummary], record: str) -> Self:
        by_key = {sweep.key: sweep for sweep in (*self.sweeps, *fresh)}
        records = self.sweep_records | {sweep.key: record for sweep in fresh}
        return self.but(sweeps=tuple(by_key.values()), sweep_records=records)

    def sweep_notes(self) -> Findings:
        notes = [
            f"Sweep used for {sweep.dataset} under the {sweep.protocol} protocol: "
            f"{self.sweep_records.get(sweep.key, 'the one in the settings')} ({sweep.runs} runs)."
            for sweep in self.sweeps
        ]
        return Findings(notes={f"{self.name} sweeps": notes} if notes else {})


class Figures(WithOutsideCode, DrawsOnSweeps):
    name: ClassVar[str] = "figures"

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        scopes = list(self.scopes(runner, sweeps=self.sweeps, code=self.outside))
        for paper, plan in scopes:
            paper.try_out(plan)
        parts = [paper.figures(plan) for paper, plan in scopes]
        return self.record_of([*parts, self.sweep_notes()], sweeps=list(self.sweeps))


class Claims(DrawsOnSweeps):
    """Its setups cover both protocols; `protocol` says whose verdict heads each claim."""

    name: ClassVar[str] = "claims"
    runs: int = Field(ge=2, le=MAX_RUNS)
    committee_runs: int = Field(ge=2, le=MAX_RUNS)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        parts, claims = [self.sweep_notes()], []
        for paper, plan in self.scopes(runner, sweeps=self.sweeps, costly_runs=self.committee_runs):
            statements = {}
            for protocol in PROTOCOLS:
                setups = [setup for setup in plan.setups if setup.protocol == protocol]
                found = paper.claims(replace(plan, setups=setups))
                varied = {"varied": "protocol", "protocol": protocol}
                found.cells = [cell.but(params=cell.params | varied) for cell in found.cells]
                statements[str(protocol)] = found.statements
                parts.append(found)
            claims += judge_claims(paper.name, statements, self.protocol)
        return self.record_of(parts, claims=claims)


class Audit(Replication):
    name: ClassVar[str] = "audit"
    committee_runs: Runs

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        scopes = self.scopes(runner, costly_runs=self.committee_runs)
        return self.record_of([paper.audit(plan) for paper, plan in scopes])


class Everything(PaperExperiment):
    """Tables, figures, claims and audit in one record, sharing their trained nets."""

    name: ClassVar[str] = "all"
    table1: Table1
    figures: Figures
    claims: Claims
    audit: Audit

    def checksums(self) -> dict[str, str]:
        return self.table1.checksums()

    def written_files(self) -> list[str]:
        return self.table1.written_files()

    def defining_settings(self) -> dict[str, Any]:
        parts = (self.table1, self.figures, self.claims, self.audit)
        return {"seed": self.seed} | {part.name: part.defining_settings() for part in parts}

    def refuse_to_replace(self, old: Self, path: Path) -> None:
        self.figures.refuse_to_replace(old.figures, path)
        self.claims.refuse_to_replace(old.claims, path)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        tables = self.table1.findings(runner, folder)
        # Sweeps that `--search full` has just finished serve the figures and claims too.
        fresh = [sweep for sweep in tables.sweeps if sweep.is_papers_search]
        figures = self.figures.with_sweeps(fresh, "this run's own").findings(runner, folder)
        claims = self.claims.with_sweeps(fresh, "this run's own").findings(runner, folder)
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
