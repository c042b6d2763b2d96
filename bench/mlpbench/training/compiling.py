"""Compile the kernels, or load them from the cache, before any worker needs them."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from mlpbench.fingerprint import PACKAGE
from mlpbench.kernels import lanes
from mlpbench.kernels.cpu import HAS_FMA
from mlpbench.kernels.deep_inputs import Inputs
from mlpbench.kernels.jit import cache_folder, is_compiled
from mlpbench.seeds import Seed
from mlpbench.training import backprop, joint, lockstep
from mlpbench.training.boosting import Growth, Ranked, train_trees, walk_compiled
from mlpbench.training.deep import Descent, train_deep
from mlpbench.training.lesson import Goal, Lesson
from mlpbench.training.net import Net, random_net
from mlpbench.training.trial import Rows, Schedule, Trial
from mlpbench.training.watching import watched

_TWO_ROWS = Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
_TINY_TRIAL = Trial(_TWO_ROWS, _TWO_ROWS, 2, Schedule(0.1, 1), Seed(0))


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
    """The wide trainer, which nearly every command that trains needs."""
    if not HAS_FMA:
        say("Warning: compiling without fused multiply-add. The numbers are the same, but far slower.")
    with _lanes_compiled_meanwhile() if with_lanes else nullcontext():
        compile_wide(say)


def compile_wide(say: Callable[[str], None]) -> None:
    with watched("the trainer of single nets", say):
        fit = backprop.train(_tiny_net(1), _TINY_TRIAL, np.ones((2, 1)), Seed(0))
        backprop.logits(fit.net, _TWO_ROWS.x)


def compile_lanes(outputs: int, say: Callable[[str], None]) -> None:
    """Nets with several outputs have a lane trainer of their own."""
    targets = np.ones((2, outputs))
    with watched("the trainer of many nets at once", say):
        lockstep.train(_tiny_net(outputs), _TINY_TRIAL, targets[None], targets, Seed(0)).accuracies(_TWO_ROWS)


def compile_joint(say: Callable[[str], None]) -> None:
    with watched("the trainer of coupled committees", say):
        joint.train([[_tiny_net(1)]], [0.0], _TINY_TRIAL, np.ones((2, 1)), Seed(0))


def _tiny_net(outputs: int) -> Net:
    return random_net(_TINY_TRIAL, 1, outputs, "tanh", "tanh", Seed(0))


def compile_members(say: Callable[[str], None]) -> None:
    x, zeros = _TWO_ROWS.x, np.zeros(4, np.float32)
    lesson = Lesson(Goal.of_classes(_TWO_ROWS.labels, 2, np.ones(2)), _TWO_ROWS.labels == 0)
    inputs = Inputs(x, x[:, :0].copy(), np.array([4], np.int32), zeros.astype(np.int32), zeros, zeros, 1.0)
    with watched("the strong committee's trainers", say):
        train_deep(inputs, lesson, Descent(32, 16, 1, 0.1, 0, 0), Seed(0))
        learnt = train_trees(Ranked.of(x), lesson, Growth(1, 2, 0.1, 1, 1, 5, True, 1, 1, 1, 0), Seed(0))
        walk_compiled(learnt.member, x)
