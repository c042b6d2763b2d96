"""While a kernel compiles: say so, time it, keep Ctrl-C working, and turn Numba's failures into a clear error."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numba
from numba.core import event
from numba.core.errors import NumbaError

from mlpbench.core.cpu_time import CpuTimer
from mlpbench.core.errors import RunError
from mlpbench.kernels.compiler.jit import NEWEST_TESTED_NUMBA, cache_folder


@dataclass
class _Watcher(event.Listener):  # type: ignore[misc]
    """Hears each pass of the compiler, so only when the cache has missed."""

    trainer: str
    say: Callable[[str], None]
    has_spoken: bool = False
    is_interrupted: bool = False

    def on_start(self, _event: object) -> None:
        self.stop_if_interrupted()
        if self.has_spoken:
            return
        self.has_spoken = True
        when = "This happens once"
        if not cache_folder():
            when = "With no writable cache (set NUMBA_CACHE_DIR) this happens on every run"
        self.say(f"Compiling {self.trainer}. {when}, and takes a few seconds.")

    def on_end(self, _event: object) -> None:
        """Required by the base class."""

    def note_interrupt(self, *_: object) -> None:
        self.is_interrupted = True

    def stop_if_interrupted(self) -> None:
        if self.is_interrupted:
            raise KeyboardInterrupt


@contextmanager
def watched(trainer: str, say: Callable[[str], None]) -> Iterator[None]:
    """Ctrl-C is held until the next pass, for inside one of LLVM's callbacks Python would swallow it."""
    watcher = _Watcher(trainer, say)
    with ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, watcher.note_interrupt)
            stack.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
        stack.enter_context(event.install_listener("numba:run_pass", watcher))
        try:
            yield
        except (AttributeError, TypeError, NumbaError) as error:
            raise RunError(
                f"Numba {numba.__version__} could not compile {trainer} ({str(error).strip().splitlines()[0]}); "
                f"upgrade mlpbench, or install numba=={NEWEST_TESTED_NUMBA}.*"
            ) from error
    watcher.stop_if_interrupted()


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
