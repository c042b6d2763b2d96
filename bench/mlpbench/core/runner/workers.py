"""Processes for other people's code, which can then neither print into our results, nor crash or stall us.

They are plain subprocesses: a Dask worker may not start multiprocessing's, and a script need not guard its main code.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from mlpbench.core.errors import MlpbenchError, RunError
from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.runner.worker import kill_with_children

Result = TypeVar("Result")

ONE_THREAD = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
SET_FOR_WORKERS = dict.fromkeys(ONE_THREAD, "1") | {"PYTHONIOENCODING": "utf-8"}
SLOW_SECONDS = 60
IMPORT_SECONDS = 30  # allowed on top of a time limit, and apart from the fit
IDLE_SECONDS_ON_A_CLUSTER = 3
INTERRUPT_SECONDS = 0.1  # Windows lets Ctrl-C end no wait for a pipe or a lock, so we wait in steps

_IMPORT = "sys.path[:] = sys.argv[1:]; from mlpbench.core.runner"


def _start(code: str, stdout: int) -> "subprocess.Popen[bytes]":
    """In a process group of its own, so that Ctrl-C comes to us alone."""
    return subprocess.Popen(
        [sys.executable, "-c", f"import sys; {code}", *map(os.path.abspath, sys.path), str(PACKAGE.parent)],
        stdin=subprocess.PIPE,
        stdout=stdout,
        env=os.environ | SET_FOR_WORKERS,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class _Worker:
    def __init__(self, owner: object) -> None:
        self.owner = owner
        self._process = _start(f"{_IMPORT}.worker import serve; serve()", subprocess.PIPE)
        guarding = f"sys.stdin.read(); {_IMPORT}.worker import kill_with_children as kill; kill({self._process.pid})"
        self._guard = _start(guarding, subprocess.DEVNULL)
        self._reader = ThreadPoolExecutor(1)
        self.is_out_of_time = False

    def call(self, load: Callable[[], Callable[[], Any]], time_limit: float | None) -> Any:
        assert self._process.stdin
        try:
            with _after(time_limit and time_limit + IMPORT_SECONDS, self._time_out):
                pickle.dump((Path.cwd(), load), self._process.stdin)
                self._process.stdin.flush()
                self._reply()  # it has imported what it needs
            with _after(time_limit, self._time_out):
                return self._reply()
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            if self.is_out_of_time:
                raise RunError(f"a fit passed the time limit of {time_limit:g} s, and was stopped") from error
            raise RunError(f"its process {_how_it_ended(self._process.returncode)}") from error

    def kill(self) -> None:
        kill_with_children(self._process.pid)

    def close(self) -> None:
        self.kill()
        kill_with_children(self._guard.pid)
        self._reader.shutdown(wait=False)
        for process in (self._process, self._guard):
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()

    def _reply(self) -> Any:
        assert self._process.stdout
        reply = self._reader.submit(pickle.load, self._process.stdout)
        while not wait([reply], INTERRUPT_SECONDS).done:
            pass
        return reply.result()

    def _time_out(self) -> None:
        self.is_out_of_time = True
        self.kill()


class Workers:
    """Starts a process only when none is free. Any thread may call it."""

    def __init__(self, say: Callable[[str], None] | None = None, idle_seconds: float | None = None) -> None:
        self._say, self._idle_seconds = say, idle_seconds
        self._lock, self._is_closed = threading.Lock(), False
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._named: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_a_cluster, ()

    def start_early(self, owner: object) -> None:
        """One more, which then imports its libraries while we prepare."""
        self._idle.append(_Worker(owner))

    def call(
        self, load: Callable[[], Callable[[], Result]], owner: object, time_limit: float | None, what: str
    ) -> Result:
        """In a worker, `load` imports and gives the work, which is then done. A RunError says why it was not.

        A worker serves one `owner` only, for what one piece of work changes in it stays for the next.
        """
        with self._lock:
            if self._is_closed:
                raise RunError("the run has ended")
            worker = next((one for one in self._idle if one.owner == owner), None) or _Worker(owner)
            self._idle = [one for one in self._idle if one is not worker]
            self._busy.add(worker)
        try:
            with _after(None if time_limit else SLOW_SECONDS, lambda: self._name_the_slow(what)):
                outcome: Result = worker.call(load, time_limit)
        except BaseException:
            self._release(worker, is_sound=False)
            raise
        self._release(worker, is_sound=not worker.is_out_of_time)
        if isinstance(outcome, MlpbenchError):
            raise outcome
        return outcome

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()  # its own thread then closes it
        self._close_idle()

    def _release(self, worker: _Worker, is_sound: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_kept := is_sound and not self._is_closed:
                self._idle.append(worker)
        if not is_kept:
            worker.close()
        elif self._idle_seconds:
            _timer(self._idle_seconds, self._close_if_all_are_idle)

    def _close_if_all_are_idle(self) -> None:
        if not self._busy:
            self._close_idle()

    def _close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.close()

    def _name_the_slow(self, what: str) -> None:
        if self._say and what not in self._named:
            self._named.add(what)
            self._say(f"One fit of {what} has taken {SLOW_SECONDS} s so far. --time-limit would stop it.")


@cache
def _on_a_cluster() -> Workers:
    """Nobody tells a Dask worker that the run has ended, so its processes go when they are idle."""
    return Workers(idle_seconds=IDLE_SECONDS_ON_A_CLUSTER)


def _timer(seconds: float, act: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, act)
    timer.daemon = True
    timer.start()
    return timer


@contextmanager
def _after(seconds: float | None, act: Callable[[], object]) -> Iterator[None]:
    """Acts if the block takes that long."""
    timer = _timer(min(seconds, threading.TIMEOUT_MAX), act) if seconds else None
    try:
        yield
    finally:
        if timer:
            timer.cancel()


def _how_it_ended(code: int | None) -> str:
    if code is None:
        return "stopped answering"
    if code >= 0xC0000000:  # how Windows reports a crash
        return f"crashed with status {code:#X}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"ended with exit code {code}"
