"""A user's few options to a replication with every setting resolved, and with the sweeps that are finished already."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.splits import PROTOCOLS, Protocol, Setup
from mlpbench.core.errors import InputError
from mlpbench.core.records.record import RECORD_NAME, SweepSummary, read_record, record_path
from mlpbench.data.datasets.catalogue import CATALOGUE, papers_dataset
from mlpbench.data.datasets.load import checksum_of
from mlpbench.papers.paper import Paper
from mlpbench.papers.registry import papers
from mlpbench.papers.replication import Audit, Claims, Everything, Figures, Table1

LOOK_IN = (Path("runs"), Path("results"))

TABLE_RUNS = 10
AUDIT_RUNS = 50
CLAIM_RUNS = 200


@dataclass(frozen=True)
class FinishedSweep:
    summary: SweepSummary
    record: Path
    is_copy: bool  # the record only drew on it


def finished_sweeps(setups: Sequence[Setup], named: Sequence[Path] = ()) -> list[FinishedSweep]:
    """At most one for each setup: from the named records first, then from those under LOOK_IN."""
    known = [*_in_named_records(named), *sorted(_lying_about(), key=lambda sweep: sweep.is_copy)]
    found = []
    for setup in setups:
        wanted = (setup.dataset, setup.protocol, checksum_of(setup.dataset))
        found += [one for one in known if (one.summary.dataset, one.summary.protocol, one.summary.checksum) == wanted][
            :1
        ]
    return found


def _in_named_records(paths: Sequence[Path]) -> Iterator[FinishedSweep]:
    for path in paths:
        sweeps = _sweeps_in(record_path(path))
        if not sweeps:
            raise InputError(f"{path} holds no sweep of the full grid with ten runs; make one with `mlpbench sweep`")
        yield from sweeps


def _lying_about() -> Iterator[FinishedSweep]:
    for folder in LOOK_IN:
        for path in sorted(folder.rglob(RECORD_NAME), key=lambda path: (len(path.parts), path)):
            with suppress(InputError):  # someone else's result.json is no reason to stop
                yield from _sweeps_in(path)


def _sweeps_in(path: Path) -> list[FinishedSweep]:
    record = read_record(path)
    is_copy = record.experiment not in ("sweep", "table1")
    return [FinishedSweep(sweep, path, is_copy) for sweep in record.sweeps if sweep.is_papers_search]


@dataclass(frozen=True)
class Request:
    paper: str | None = None
    datasets: Sequence[str] = ()
    protocol: Protocol = "paper"
    search: Literal["published", "full"] = "published"
    runs: int | None = None
    seed: int = 0
    sweeps: Sequence[Path] = ()
    code: OutsideCode = field(default_factory=OutsideCode)

    def __post_init__(self) -> None:
        for paper in papers():
            if paper.joining(self.code) and not self._datasets(paper):
                raise InputError(
                    f"{paper.joining(self.code)[0].name!r} joins the {paper.name} paper, of which no dataset is run; "
                    "change --paper or --dataset"
                )

    def table1(self) -> Table1:
        spaces = {
            name: paper.space(name, self.search) for paper in papers() if paper.space for name in self._datasets(paper)
        }
        return Table1(**self._scope(TABLE_RUNS, [self.protocol]), search=self.search, spaces=spaces).with_code(
            self.code
        )

    def figures(self) -> Figures:
        return Figures(**self._scope(TABLE_RUNS, [self.protocol]), **self._sweep_settings([self.protocol])).with_code(
            self.code
        )

    def claims(self) -> Claims:
        if self.runs == 1:
            raise InputError("a claim needs an interval, so --runs must be at least 2")
        plan = self._scope(CLAIM_RUNS, PROTOCOLS)
        return Claims(**plan, **self._sweep_settings(PROTOCOLS), committee_runs=self.runs or TABLE_RUNS)

    def audit(self) -> Audit:
        return Audit(**self._scope(AUDIT_RUNS, [self.protocol]), committee_runs=self.runs or TABLE_RUNS)

    def all(self) -> Everything:
        return Everything(
            seed=self.seed, table1=self.table1(), figures=self.figures(), claims=self.claims(), audit=self.audit()
        )

    def idle_options(self, part: str) -> Iterator[str]:
        """A sentence for each option that does nothing for that part."""
        if self.search == "full" and not any(self._datasets(paper) for paper in papers() if paper.space):
            yield "--search full does nothing here: none of these datasets has a grid."
        if part == "table1":
            yield from (
                f"--sweep {path} does nothing for table1; it is for figures and claims." for path in self.sweeps
            )
            return
        protocols = [self.protocol] if part == "figures" else PROTOCOLS
        used = {sweep.record for sweep in self._finished if sweep.summary.protocol in protocols}
        for path in self.sweeps:
            if record_path(path) not in used:
                yield f"--sweep {path} does nothing here: it adds no sweep of these datasets and this protocol."

    @cached_property
    def _finished(self) -> list[FinishedSweep]:
        setups = [setup for paper in papers() if paper.space for setup in self._setups(paper, PROTOCOLS)]
        return finished_sweeps(setups, self.sweeps)

    def _sweep_settings(self, protocols: Sequence[Protocol]) -> dict[str, Any]:
        sweeps = [sweep for sweep in self._finished if sweep.summary.protocol in protocols]
        return {
            "sweeps": [sweep.summary for sweep in sweeps],
            "sweep_records": {sweep.summary.key: sweep.record.as_posix() for sweep in sweeps},
        }

    def _scope(self, default_runs: int, protocols: Sequence[Protocol]) -> dict[str, Any]:
        setups = {paper.name: self._setups(paper, protocols) for paper in papers()}
        return {"seed": self.seed, "protocol": self.protocol, "runs": self.runs or default_runs, **setups}

    def _setups(self, paper: Paper[Any], protocols: Sequence[Protocol]) -> list[Any]:
        return [paper.setup(name, protocol) for protocol in protocols for name in self._datasets(paper)]

    def _datasets(self, paper: Paper[Any]) -> list[str]:
        """Those that were named, or else the defaults."""
        named = {papers_dataset(name) for name in self.datasets}
        for name in sorted(named):
            if self.paper not in (None, CATALOGUE[name].paper):
                raise InputError(f"{name} is not a dataset of the {self.paper} paper; drop --paper or --dataset")
        if named:
            return [name for name in paper.datasets if name in named]
        return [name for name in paper.datasets if CATALOGUE[name].is_default and self.paper in (None, paper.name)]
