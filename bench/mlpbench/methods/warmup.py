"""Compile the kernels, or load them from the cache, before any worker needs them."""

import platform
from collections.abc import Callable

import numba
import numpy as np
from llvmlite import binding

from mlpbench.kernels.jit import cache_folder
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.net import Rows, Schedule, Trial
from mlpbench.methods.smoothing import Smoothing, train_smoothed
from mlpbench.seeds import Seed


def warm_up(say: Callable[[str], None]) -> None:
    if not _has_fma():
        say("Warning: compiling without fused multiply-add. The numbers are the same, but far slower.")
    folder = cache_folder()
    if folder is None:
        say("Compiling the trainers, as on every run: no cache folder is writable (set NUMBA_CACHE_DIR).")
    elif not any(folder.rglob("lanes.predict*.nbi")):
        say("Compiling the trainers for this machine. This happens once, and takes under half a minute.")
    rows = Rows(np.array([[-1.0], [1.0]]), np.array([0, 1]))
    trial = Trial(rows, rows, 2, Schedule(0.1, 1), Seed(0))
    train_smoothed(trial, {1: train_mlp(trial, 1).net}, 1, "tanh", [Smoothing(1, 1, 1, 1)]).accuracies(rows)


def _has_fma() -> bool:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return True
    features = numba.config.CPU_FEATURES
    return "+fma" in (binding.get_host_cpu_features().flatten() if features is None else features).split(",")
