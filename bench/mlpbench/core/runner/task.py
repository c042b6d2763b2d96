"""A unit of work, and the cores that it may borrow once the runner has no task left for them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Result = TypeVar("Result", covariant=True)

_on_offer: ContextVar[threading.Semaphore | None] = ContextVar("spare cores", default=None)


@dataclass(frozen=True)
class Task(Generic[Result]):
    """A module-level function and plain arguments, so that it can travel to another machine."""

    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    weight: int = 1  # in the progress bar
    name: str = ""  # its checkpoint
    may_borrow_cores: bool = False  # not if it measures its thread's CPU time
    is_users: bool = False  # whether it runs a user's code

    def __call__(self) -> Result:
        return self.function(*self.arguments)


class SpareCores:
    """Of one list of tasks."""

    def __init__(self, threads: int, tasks: int) -> None:
        self._free = threading.Semaphore(max(0, threads - tasks))
        self._successors = threading.Semaphore(max(0, tasks - threads))

    @contextmanager
    def running_a_task(self, may_borrow: bool) -> Iterator[None]:
        token = _on_offer.set(self._free if may_borrow else None)
        try:
            yield
        finally:
            _on_offer.reset(token)
            if not self._successors.acquire(blocking=False):
                self._free.release()


@contextmanager
def borrowed(wanted: int) -> Iterator[int]:
    """How many cores this task may use beside its own, for now."""
    free, count = _on_offer.get(), 0
    while free and count < wanted and free.acquire(blocking=False):
        count += 1
    try:
        yield count
    finally:
        if free and count:
            free.release(count)
