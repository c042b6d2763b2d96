"""Compile the kernels, or load them from the cache, before any worker needs them."""

import platform
from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np
from llvmlite import binding
from numba.core import event

from mlpbench.kernels.jit import cache_folder
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.smoothing import Smoothing, train_smoothed
from mlpbench.seeds import Seed
from mlpbench.training.net import Rows, Schedule, Trial


@dataclass
class _Announcer(event.Listener):  # type: ignore[misc]
    """Numba raises this event only when the cache has missed."""

    say: Callable[[str], None]
    has_spoken: bool = False

    def on_start(self, _event: object) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            when = (
                "This happens once"
                if cache_folder()
                else "With no writable cache (set NUMBA_CACHE_DIR) this happens on every run"
            )
            self.say(f"Compiling the trainers. {when}, and takes about half a minute.")

    def on_end(self, _event: object) -> None:
        """Required by the base class."""


def warm_up(say: Callable[[str], None]) -> None:
    if not _has_fma():
        say("Warning: compiling without fused multiply-add. The numbers are the same, but far slower.")
    rows = Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
    trial = Trial(rows, rows, 2, Schedule(0.1, 1), Seed(0))
    with event.install_listener("numba:compile", _Announcer(say)):
        train_smoothed(trial, {1: train_mlp(trial, 1).net}, 1, "tanh", [Smoothing(1, 1, 1, 1)]).accuracies(rows)


def _has_fma() -> bool:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return True
    features = numba.config.CPU_FEATURES
    return "+fma" in (binding.get_host_cpu_features().flatten() if features is None else features).split(",")
