"""Work on several threads. The kernels release the GIL, so threads scale."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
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


def one_blas_thread() -> AbstractContextManager[object]:
    """For many small matrix products, on which the library's own threads only get in each other's way."""
    limited: AbstractContextManager[object] = thread_pools().limit(limits=1, user_api="blas")
    return limited


@cache
def thread_pools(_libraries: frozenset[str] = frozenset()) -> ThreadpoolController:
    """Those of BLAS and OpenMP, found once for each set of libraries."""
    return ThreadpoolController()
