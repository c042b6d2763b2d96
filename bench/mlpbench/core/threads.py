"""Work on several threads. The kernels release the GIL, so threads scale."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")


def on_threads(threads: int | None, work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """None takes every core that this process may use."""
    if threads == 1:
        return [work(item) for item in items]
    import joblib  # it is slow to import, and one row's answer does without

    return list(joblib.Parallel(threads or -1, backend="threading")(joblib.delayed(work)(item) for item in items))


_lock = threading.Lock()
_holders: list[object] = []
_limits = ExitStack()


@contextmanager
def one_blas_thread(libraries: frozenset[str] = frozenset()) -> Iterator[None]:
    """For many small matrix products, on which the library's own threads only get in each other's way.

    The limit is the whole process's, so only the last thread to leave lifts it.
    """
    with _lock:
        if libraries not in _holders:
            _limits.enter_context(thread_pools(libraries).select(user_api="blas").limit(limits=1))
        _holders.append(libraries)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(libraries)
            if not _holders:
                _limits.close()


@cache
def thread_pools(_libraries: frozenset[str] = frozenset()) -> ThreadpoolController:
    """Those of BLAS and OpenMP, found once for each set of libraries."""
    return ThreadpoolController()
