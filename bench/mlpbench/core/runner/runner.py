"""Run tasks on threads or a cluster, with progress and checkpoints. Results never depend on where a task ran."""

import hashlib
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
from tqdm import tqdm

from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import code_fingerprint
from mlpbench.core.runner.cluster import run_on_cluster
from mlpbench.core.runner.task import SpareCores, Task
from mlpbench.core.writing import atomic_write

CHECKPOINTS = "checkpoints"  # their place in a result's folder
_SEAL_BYTES = 32

Result = TypeVar("Result")

TIMED_BAR = "{l_bar}{bar}| {elapsed} so far, {remaining} left"


@dataclass(frozen=True)
class Checkpoints:
    """Each file is an .npz behind a seal: a hash of its content, its name, the work's identity and the code."""

    folder: Path
    identity: str  # everything but the code that the results depend on

    def load(self, name: str) -> dict[str, Array] | None:
        """None where the file is missing, torn, or from other work."""
        path = self._path(name)
        content = path.read_bytes() if path.exists() else b""
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return dict(np.load(io.BytesIO(payload))) if seal == self._seal(name, payload) else None

    def save(self, name: str, arrays: dict[str, Any]) -> None:
        payload = io.BytesIO()
        np.savez(payload, **arrays)
        with atomic_write(self._path(name)) as file:
            file.write(self._seal(name, payload.getvalue()) + payload.getvalue())

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.folder / self._seal("", b"").hex()[:12] / f"{name}.checkpoint"

    def _seal(self, name: str, payload: bytes) -> bytes:
        return hashlib.sha256(f"{self.identity}/{code_fingerprint()}/{name}/".encode() + payload).digest()


@dataclass
class Runner:
    jobs: int | None = None  # None takes every core that this process may use
    scheduler: str | None = None
    quiet: bool = True
    fresh: bool = False  # whether a folder's finished work is ignored
    resume: bool = False  # whether it is reused even where it ran a user's code, which could have read anything
    _remembered: dict[Task[Any], Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.fresh and self.resume:
            raise InputError("--fresh and --resume contradict each other; drop one")

    @property
    def threads(self) -> int:
        return self.jobs or int(joblib.cpu_count())

    def say(self, note: str) -> None:
        if not self.quiet:
            tqdm.write(note, file=sys.stderr)

    def warn(self, note: str) -> None:
        """Shown even when quiet."""
        tqdm.write(note, file=sys.stderr)

    @contextmanager
    def progress(self, title: str, total: float) -> Iterator[Callable[[float], object]]:
        """Says what begins, and gives a function that adds some of its `total` to a bar."""
        self.say(f"{title}.")
        with tqdm(total=total, bar_format=TIMED_BAR, leave=False, disable=self.quiet or None) as bar:
            yield lambda done: bar.update(min(done, 0.99 * total - bar.n))  # shares are only rough

    def finished(self, checkpoints: Checkpoints, name: str, is_users: bool) -> dict[str, Array] | None:
        """A result that may be reused. Any other is removed, so that no later run resumes from it."""
        if self.fresh or (is_users and not self.resume):
            checkpoints.remove(name)
        return checkpoints.load(name)

    def run(self, title: str, tasks: Sequence[Task[Result]], checkpoints: Checkpoints | None = None) -> list[Result]:
        """Results in the tasks' order. With checkpoints, tasks have names and return dictionaries of arrays."""
        results: list[Any] = [checkpoints and self.finished(checkpoints, one.name, one.is_users) for one in tasks]
        to_do = [position for position, result in enumerate(results) if result is None]
        if len(to_do) < len(tasks):
            self.say(f"{title}: resuming, {len(tasks) - len(to_do)} of {len(tasks)} tasks are already done.")
        for index, result in self.each(title, [tasks[position] for position in to_do]):
            position = to_do[index]
            results[position] = result
            if checkpoints:
                checkpoints.save(tasks[position].name, results[position])
        return results

    def each(
        self, title: str, tasks: Sequence[Task[Result]], unit: str | None = "nets"
    ) -> Iterator[tuple[int, Result]]:
        """Each task's position and result, as it finishes. `unit` is what their weights count, if it can be shown."""
        total = sum(task.weight for task in tasks)
        with tqdm(
            desc=title,
            total=total,
            unit=f" {unit}",
            unit_scale=total >= 10_000,
            bar_format=None if unit else TIMED_BAR,
            smoothing=0,
            leave=False,
            disable=self.quiet or None,
        ) as bar:
            for index, result in self._execute(tasks):
                yield index, result
                bar.update(tasks[index].weight)

    def run_once(self, title: str, tasks: Sequence[Task[Result]]) -> list[Result]:
        """Like `run`, but a task that this runner has met before is not run again."""
        new = list(dict.fromkeys(task for task in tasks if task not in self._remembered))
        self._remembered.update(zip(new, self.run(title, new), strict=True))
        return [self._remembered[task] for task in tasks]

    def _execute(self, tasks: Sequence[Task[Any]]) -> Iterator[tuple[int, Any]]:
        if not tasks:
            return
        if self.scheduler:
            yield from run_on_cluster(self.scheduler, tasks, self.warn)
            return
        # The kernels release the GIL, so threads scale and share the data.
        parallel = joblib.Parallel(min(self.threads, len(tasks)), "threading", return_as="generator_unordered")
        # After an error or Ctrl-C, joblib would add a warning about the tasks that were left.
        warnings.filterwarnings("ignore", ".*tasks .*(not used|cancelled)", module="joblib")
        cores = SpareCores(self.threads, len(tasks))
        yield from parallel(joblib.delayed(_numbered)(index, task, cores) for index, task in enumerate(tasks))


def _numbered(index: int, task: Task[Result], cores: SpareCores) -> tuple[int, Result]:
    with cores.running_a_task(task.may_borrow_cores):
        return index, task()
