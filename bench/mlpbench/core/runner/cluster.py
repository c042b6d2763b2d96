"""Tasks on a dask.distributed cluster. Tasks carry their data, so no disk need be shared."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any

import cloudpickle

from mlpbench.core.errors import InputError, RunError
from mlpbench.core.fingerprint import code_fingerprint
from mlpbench.core.runner.task import Task

CONNECT_SECONDS = 5
ASK_EVERY_SECONDS = 2
ANSWER_SECONDS = 30
HOW_TO_RESUME = "to resume, run the same command again, with or without --scheduler; for your own code, add --resume"


def run_on_cluster(address: str, tasks: Sequence[Task[Any]], say: Callable[[str], None]) -> Iterator[tuple[int, Any]]:
    """Yield (position, result) as tasks finish. Dask runs a dead worker's tasks again elsewhere."""
    client = _connect(address)
    from distributed import KilledWorker, as_completed

    guarded = _guard(code_fingerprint())
    try:
        if not _threads(client):
            say(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        for worker, (fingerprint, _) in client.run(guarded, None, on_error="ignore").items():
            _require_same_code(f"worker {worker}", fingerprint)
        # Fetched in the background: a result can die with its worker, and asking for it would then block.
        waiting, running = enumerate(tasks), as_completed(loop=client.loop, with_results=True)
        positions: dict[str, int] = {}
        while True:
            # Few tasks are in flight at a time, because each holds a copy of its data.
            room = 2 * _threads(client) + 2 - len(positions)
            for position, task in islice(waiting, max(room, 0)):
                future = client.submit(guarded, cloudpickle.dumps(task), pure=False)
                positions[future.key] = position
                running.add(future)
            if not positions:
                return
            _wait_for_one(running, client, address, say)
            future, outcome = next(running)
            if isinstance(outcome, BaseException):
                raise outcome
            fingerprint, result = outcome
            _require_same_code("a worker that joined later", fingerprint)
            yield positions.pop(future.key), result
    except (CancelledError, KilledWorker, OSError) as error:
        raise RunError(f"lost the cluster at {address} ({type(error).__name__}); {HOW_TO_RESUME}") from error
    finally:
        with suppress(OSError):  # a scheduler that is gone answers no goodbye
            client.close(timeout=1)


def _wait_for_one(running: Any, client: Any, address: str, say: Callable[[str], None]) -> None:
    """Dask itself would wait in silence, however long there is nobody to do the work."""
    last_asked, has_spoken = time.monotonic(), False
    while not running.has_ready():
        time.sleep(0.005)
        if client.status != "running":
            raise ConnectionError
        if time.monotonic() - last_asked > ASK_EVERY_SECONDS and not has_spoken:
            last_asked, has_spoken = time.monotonic(), not _threads(client)
            if has_spoken:
                say(f"All workers have left {address}. Waiting for one to join; or press Ctrl-C, and {HOW_TO_RESUME}.")


def _threads(client: Any) -> int:
    if client.status != "running" or client.scheduler is None:
        raise ConnectionError
    return int(sum(client.sync(client.scheduler.ncores, callback_timeout=ANSWER_SECONDS).values()))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install mlpbench with its `cluster` extra") from error
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address}; start `dask scheduler` and pass its tcp://HOST:PORT"
        ) from error


def _guard(expected: str) -> Callable[[bytes | None], tuple[str | None, Any]]:
    # A nested function travels by value, so it also runs on a worker with another mlpbench, or none.
    def run_task(pickled: bytes | None) -> tuple[str | None, Any]:
        try:
            from mlpbench.core.fingerprint import code_fingerprint as on_worker
        except ImportError:
            return None, None
        return on_worker(), pickle.loads(pickled)() if pickled and on_worker() == expected else None

    return run_task


def _require_same_code(worker: str, fingerprint: str | None) -> None:
    if fingerprint != code_fingerprint():
        found = f"another version of mlpbench (code {fingerprint})" if fingerprint else "no mlpbench"
        raise InputError(f"{worker} has {found}; install this version (code {code_fingerprint()}) on every worker")
