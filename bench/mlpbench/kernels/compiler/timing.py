"""The CPU time that Numba takes to compile kernels, or to load them."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from mlpbench.core.cpu_time import CpuTimer


class CompileTime(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.seconds = 0.0
        self._timers: list[CpuTimer] = []  # the compiler's lock is taken again for each function that one calls

    def on_start(self, _event: object) -> None:
        self._timers.append(CpuTimer())

    def on_end(self, _event: object) -> None:
        timer = self._timers.pop()
        self.seconds += 0 if self._timers else timer.seconds()


@contextmanager
def compiling_timed() -> Iterator[CompileTime]:
    with event.install_listener("numba:compiler_lock", listener := CompileTime()):
        yield listener
