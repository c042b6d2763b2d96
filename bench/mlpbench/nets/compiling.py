"""Compile the kernels, or load them from the cache, before any worker needs them."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np

from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.seeds import Seed
from mlpbench.kernels.compiler.jit import cache_folder, is_compiled
from mlpbench.kernels.compiler.watching import watched
from mlpbench.kernels.online import lanes
from mlpbench.kernels.simd.cpu import HAS_FMA
from mlpbench.nets import backprop, joint, many_nets
from mlpbench.nets.net import Net, Rows, Schedule, Trial, random_net

TWO_ROWS = Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
_TINY_TRIAL = Trial(TWO_ROWS, TWO_ROWS, 2, Schedule(0.1, 1), Seed(0))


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
    """The single-net trainer, which nearly every command that trains needs."""
    if not HAS_FMA:
        say("Warning: compiling without fused multiply-add. The numbers are the same, but far slower.")
    with _lanes_compiled_meanwhile() if with_lanes else nullcontext():
        compile_single_net(say)


def compile_single_net(say: Callable[[str], None]) -> None:
    with watched("the trainer of single nets", say):
        fit = backprop.train(_tiny_net(1), _TINY_TRIAL, np.ones((2, 1)), Seed(0))
        backprop.logits(fit.net, TWO_ROWS.x)


def compile_lanes(outputs: int, say: Callable[[str], None]) -> None:
    """Nets with several outputs have a lane trainer of their own."""
    targets = np.ones((2, outputs))
    with watched("the trainer of many nets at once", say):
        many_nets.train(_tiny_net(outputs), _TINY_TRIAL, targets[None], targets, Seed(0)).accuracies(TWO_ROWS)


def compile_joint(say: Callable[[str], None]) -> None:
    with watched("the trainer of coupled committees", say):
        joint.train([[_tiny_net(1)]], [0.0], _TINY_TRIAL, np.ones((2, 1)), Seed(0))


def _tiny_net(outputs: int) -> Net:
    return random_net(_TINY_TRIAL, 1, outputs, "tanh", "tanh", Seed(0))
