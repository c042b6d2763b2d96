"""What every experiment has in common: settings that suffice to run it, an identity, and a folder of its own."""

import hashlib
import json
import platform
import re
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import code_fingerprint
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import RECORD_NAME, MethodEntry, Record, read_record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.writing import atomic_write, refuse_to_overwrite_in
from mlpbench.migrations import with_todays_defaults

MAX_RUNS = 10_000
Runs: TypeAlias = Annotated[int, Field(ge=1, le=MAX_RUNS)]


class Experiment(FrozenModel):
    """Its fields are the record's `settings`."""

    name: ClassVar[str]
    seed: int = 0

    @abstractmethod
    def checksums(self) -> dict[str, str]:
        """Of the data that it reads, by dataset."""

    @abstractmethod
    def findings(self, runner: Runner, folder: Path | None) -> Record:
        """Do the work. With no folder, no file is read or written but the data."""

    @property
    def needs_the_trainer(self) -> bool:
        """Whether that is sure beforehand. Otherwise its methods compile what they need."""
        return True

    @property
    def needs_lanes(self) -> bool:
        """Whether it is sure to need the trainer of many nets with one output."""
        return False

    def label(self) -> str:
        """The readable part of the default folder's name."""
        return self.name

    def defining_settings(self) -> dict[str, Any]:
        """The settings in which two runs must agree to be the same experiment, and so to share a folder."""
        return self.model_dump(mode="json")

    def seen_from(self, directory: object) -> Self:
        """The same experiment, with its files looked for where its record was made if they are not here."""
        return self

    def files(self) -> list[Path]:
        """The user's own that it reads."""
        return []

    def written_files(self) -> list[str]:
        """Patterns for those that it writes to its folder, beside the record and the checkpoints."""
        return []

    def describe_methods(self, record: Record) -> dict[str, MethodEntry]:
        return record.methods

    def refuse_to_replace(self, old: Self, path: Path) -> None:
        """Raise if this run lacks something that an earlier run of the same experiment drew on."""

    def identity(self) -> str:
        described = json.dumps([self.name, self.defining_settings(), self.checksums()], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()

    def default_folder(self) -> Path:
        return Path("runs") / f"{self.label()}-{self.identity()[:8]}"

    def run(self, runner: Runner, folder: Path | None = None) -> Record:
        started = time.perf_counter()
        record = self.findings(runner, folder)
        seconds = time.perf_counter() - started
        return record.but(
            settings=record.settings or self.model_dump(mode="json"),
            provenance=provenance(self.checksums(), seconds, runner.threads) | record.provenance,
            methods=self.describe_methods(record),
        )

    def run_and_save(self, runner: Runner, folder: Path) -> Record:
        with _locked(folder):
            self.refuse_folder(folder)
            record = self.run(runner, folder)
            _keep_what_would_be_lost(folder / RECORD_NAME, record, runner)
            record.write(folder / RECORD_NAME)
        return record

    def refuse_folder(self, folder: Path, more_files: Sequence[str] = ()) -> None:
        """Raise if saving there would destroy anything. A folder with a record of this experiment is ours."""
        if has_record := (folder / RECORD_NAME).exists():
            self._refuse_other_results(folder / RECORD_NAME)
        refuse_to_overwrite_in(folder, [RECORD_NAME, *self.written_files(), *more_files], self.files(), has_record)

    def _refuse_other_results(self, path: Path) -> None:
        try:
            record = read_record(path)
        except InputError as error:
            raise InputError(f"{error}; remove it or choose another --out") from error
        old = self._same_experiment_in(record)
        if old is None and self._has_todays_defaults_of(record):
            return
        if old is None:
            raise InputError(
                f"{path} holds a different experiment ({record.experiment}, with other settings or data); "
                "remove it or choose another --out"
            )
        self.refuse_to_replace(old, path)

    def _has_todays_defaults_of(self, record: Record) -> bool:
        if record.experiment != self.name:
            return False
        try:
            renewed = [self.model_validate(settings) for settings in with_todays_defaults(record.settings)]
        except ValidationError:
            return False
        return any(one.defining_settings() == self.defining_settings() for one in renewed)

    def has_data_of(self, record: Record) -> bool:
        return bool(record.provenance.get("data") == self.checksums())

    def _same_experiment_in(self, record: Record) -> Self | None:
        """Its settings are read as ours are, so that a field which it lacks takes its default."""
        if record.experiment != self.name or not self.has_data_of(record):
            return None
        try:
            old = self.model_validate(record.settings)
        except ValidationError:
            return None
        return old if old.defining_settings() == self.defining_settings() else None


def _keep_what_would_be_lost(path: Path, new: Record, runner: Runner) -> None:
    """An earlier record that says something which the new one does not is kept beside it."""
    runs = {cell.name: cell.runs for cell in new.cells}
    if not path.exists() or all(runs.get(cell.name) == cell.runs for cell in read_record(path).cells):
        return
    content = path.read_bytes()
    kept = path.with_name(f"earlier-{hashlib.sha256(content).hexdigest()[:8]}.json")
    with atomic_write(kept) as file:
        file.write(content)
    runner.say(f"The folder's last record had results that this one lacks. It is kept as {kept}.")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run never blocks the next."""
    lock = FileLock(folder / ".mlpbench.lock")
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


LIBRARIES = ("mlpbench", "numpy", "numba", "llvmlite", "scipy", "scikit-learn")


def provenance(checksums: dict[str, str], seconds: float, threads: int) -> dict[str, Any]:
    return {
        "versions": {name: version(name) for name in LIBRARIES},
        "python": platform.python_version(),
        "kernels": code_fingerprint("kernels"),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _cpu_name(),
        "threads": threads,
        "data": checksums,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "wall_seconds": round(seconds, 2),
    }


def _cpu_name() -> str:
    """With its family and model, for a virtual machine may give every generation one name."""
    path = Path("/proc/cpuinfo")
    details = dict(re.findall(r"(?m)^(.+?)\s*: (.+)$", path.read_text())) if path.exists() else {}
    if {"model name", "cpu family", "model"} <= details.keys():
        return f"{details['model name']} (family {details['cpu family']}, model {details['model']})"
    return platform.processor()
