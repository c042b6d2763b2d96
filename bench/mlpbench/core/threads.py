"""Work on several threads. The kernels release the GIL, so threads scale."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def on_threads(threads: int | None, work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """None takes every core that this process may use."""
    if threads == 1:
        return [work(item) for item in items]
    import joblib  # it is slow to import, and one row's answer does without

    return list(joblib.Parallel(threads or -1, backend="threading")(joblib.delayed(work)(item) for item in items))
