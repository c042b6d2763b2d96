"""What every experiment has in common: settings that suffice to run it, and a folder of its own."""

import hashlib
import json
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias

from filelock import FileLock, Timeout
from pydantic import Field

from mlpbench.data.load import load
from mlpbench.errors import InputError
from mlpbench.experiments.protocol import CommitteeSetup, Protocol, SmoothingSetup, origins
from mlpbench.records.provenance import provenance
from mlpbench.records.record import RECORD_NAME, Model, Record, read_record
from mlpbench.runner.runner import Runner

MAX_RUNS = 10_000
Runs: TypeAlias = Annotated[int, Field(ge=1, le=MAX_RUNS)]


class Experiment(Model):
    """Its fields are the record's `settings`."""

    name: ClassVar[str]
    seed: int = 0

    @abstractmethod
    def checksums(self) -> dict[str, str]:
        """Of the data that it reads, by dataset."""

    @abstractmethod
    def findings(self, runner: Runner, folder: Path | None) -> Record:
        """Do the work. With no folder, no file is read or written but the data."""

    def label(self) -> str:
        """The readable part of the default folder's name."""
        return self.name

    def identity(self) -> str:
        return _identity(self.name, self.model_dump(mode="json"), self.checksums())

    def default_folder(self) -> Path:
        return Path("runs") / f"{self.label()}-{self.identity()[:8]}"

    def run(self, runner: Runner, folder: Path | None = None) -> Record:
        started = time.perf_counter()
        record = self.findings(runner, folder)
        return record.but(
            settings=self.model_dump(mode="json"),
            provenance=provenance(self.checksums(), time.perf_counter() - started, runner.threads) | record.provenance,
        )

    def run_and_save(self, runner: Runner, folder: Path) -> Record:
        with _locked(folder):
            self.refuse_other_results(folder)
            record = self.run(runner, folder)
            record.write(folder / RECORD_NAME)
        return record

    def refuse_other_results(self, folder: Path) -> None:
        path = folder / RECORD_NAME
        if not path.exists():
            return
        try:
            old = read_record(path)
        except InputError as error:
            raise InputError(f"{error}; remove it or choose another --out") from error
        if _identity(old.experiment, old.settings, old.provenance.get("data")) != self.identity():
            raise InputError(
                f"{path} holds a different experiment ({old.experiment}, with other settings or data); "
                "remove it or choose another --out"
            )
        ours = list(_sweeps_in(self.model_dump(mode="json")))
        if any(sweep not in ours for sweep in _sweeps_in(old.settings)):
            raise InputError(
                f"{path} draws on a full sweep that this run lacks; name it with --sweep, or choose another --out"
            )


class Replication(Experiment):
    """An experiment on the papers' own datasets."""

    protocol: Protocol
    runs: Runs
    smoothing: tuple[SmoothingSetup, ...]
    committees: tuple[CommitteeSetup, ...]

    def checksums(self) -> dict[str, str]:
        names = [setup.dataset for setup in self.smoothing] + [setup.dataset for setup in self.committees]
        return {name: load(name).checksum for name in names}

    def label(self) -> str:
        return f"{self.name}-{self.protocol}"

    def origins(self) -> dict[str, dict[str, str]]:
        papers = {"smoothing": self.smoothing, "committees": self.committees}
        return {paper: origins(paper, self.protocol) for paper, setups in papers.items() if setups}


def _identity(name: str, settings: dict[str, Any], checksums: object) -> str:
    """Finished sweeps are left out: the same command stays the same experiment when one turns up."""

    def without_sweeps(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: without_sweeps(item) for key, item in value.items() if key != "sweeps"}

    return hashlib.sha256(json.dumps([name, without_sweeps(settings), checksums], sort_keys=True).encode()).hexdigest()


def _sweeps_in(settings: dict[str, Any]) -> Iterator[object]:
    for key, value in settings.items():
        if key == "sweeps" and isinstance(value, list):
            yield from value
        elif isinstance(value, dict):
            yield from _sweeps_in(value)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run never blocks the next."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"another mlpbench run is using {folder}; wait for it or choose another --out") from error
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another --out") from error
    try:
        yield
    finally:
        lock.release()
