"""Compile the kernels, or load them from the cache, before any worker needs them."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError

from mlpbench.errors import RunError
from mlpbench.fingerprint import PACKAGE
from mlpbench.kernels import lanes
from mlpbench.kernels.cpu import HAS_FMA
from mlpbench.kernels.deep_inputs import Inputs
from mlpbench.kernels.jit import NEWEST_TESTED_NUMBA, cache_folder, is_compiled
from mlpbench.seeds import Seed
from mlpbench.training import backprop, joint, lockstep, softmax
from mlpbench.training.boosting import Growth, Ranked, train_trees, walk_compiled
from mlpbench.training.deep import Descent, train_deep
from mlpbench.training.lesson import Goal, Lesson
from mlpbench.training.net import Net, random_net
from mlpbench.training.trial import Rows, Schedule, Trial

_TWO_ROWS = Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
_TINY_TRIAL = Trial(_TWO_ROWS, _TWO_ROWS, 2, Schedule(0.1, 1), Seed(0))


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
def _watched(trainer: str, say: Callable[[str], None]) -> Iterator[None]:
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


@contextmanager
def _lanes_compiled_meanwhile() -> Iterator[None]:
    """Numba compiles one thing at a time in a process, but the cache is shared. If this fails, we compile later."""
    if cache_folder() is None or is_compiled(lanes.train_epochs):
        yield
        return
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import compile_lanes; compile_lanes(1, len)"
    command = [sys.executable, "-c", code, *sys.path, str(PACKAGE.parent)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
            helper.wait()
        finally:
            helper.kill()


def warm_up(say: Callable[[str], None], with_lanes: bool = False) -> None:
    """The wide trainer, which every command that trains needs, if only for its estimate of the time."""
    if not HAS_FMA:
        say("Warning: compiling without fused multiply-add. The numbers are the same, but far slower.")
    with _lanes_compiled_meanwhile() if with_lanes else nullcontext():
        compile_wide(say)


def compile_wide(say: Callable[[str], None]) -> None:
    with _watched("the trainer of single nets", say):
        fit = backprop.train(_tiny_net(1), _TINY_TRIAL, np.ones((2, 1)), Seed(0))
        backprop.logits(fit.net, _TWO_ROWS.x)


def compile_lanes(outputs: int, say: Callable[[str], None]) -> None:
    """Nets with several outputs have a lane trainer of their own."""
    targets = np.ones((2, outputs))
    with _watched("the trainer of many nets at once", say):
        lockstep.train(_tiny_net(outputs), _TINY_TRIAL, targets[None], targets, Seed(0)).accuracies(_TWO_ROWS)


def compile_joint(say: Callable[[str], None]) -> None:
    with _watched("the trainer of coupled committees", say):
        joint.train([[_tiny_net(1)]], [0.0], _TINY_TRIAL, np.ones((2, 1)), Seed(0))


def _tiny_net(outputs: int) -> Net:
    return random_net(_TINY_TRIAL, 1, outputs, "tanh", "tanh", Seed(0))


def compile_softmax(say: Callable[[str], None]) -> None:
    data = softmax.WeightedRows(_TWO_ROWS, 2, np.ones(2, np.float32), 1.0)
    start = softmax.random_net(data, 1, Seed(0))
    with _watched("the trainer of the strong committee's first recipe", say):
        softmax.probabilities(
            softmax.train(start, data, np.arange(2), softmax.Descent(1, 0.1, 0), Seed(0)), data.rows.x
        )


def compile_members(say: Callable[[str], None]) -> None:
    x, zeros = _TWO_ROWS.x, np.zeros(4, np.float32)
    lesson = Lesson(Goal.of_classes(_TWO_ROWS.labels, 2, np.ones(2)), _TWO_ROWS.labels == 0)
    inputs = Inputs(x, x[:, :0].copy(), np.array([4], np.int32), zeros.astype(np.int32), zeros, zeros, 1.0)
    with _watched("the strong committee's trainers", say):
        train_deep(inputs, lesson, Descent(32, 16, 1, 0.1, 0, 0), Seed(0))
        learnt = train_trees(Ranked.of(x), lesson, Growth(1, 2, 0.1, 1, 1, 5, True, 1, 1, 1, 0), Seed(0))
        walk_compiled(learnt.member, x)
