import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlpbench.core.fingerprint import data_fingerprint
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online import few_inputs, lanes
from mlpbench.methods.codes import targets_of
from mlpbench.nets import many_nets
from mlpbench.nets.net import Schedule, random_net
from support import ROOT, TINY_SWEEP, make_trial


def fingerprint(rows=41, inputs=2, hidden=5, output="tanh", rate=0.05, is_long_job=False):
    """Of all that 150 nets learnt. They stop at different epochs, so lanes are repacked."""
    trial = replace(
        make_trial(rows, inputs, 2, Schedule(rate, 40, patience=3)), keeps_curves=True, is_long_job=is_long_job
    )
    original, stop_targets = (targets_of(part.labels, 2) for part in (trial.train, trial.validation))
    targets = original + np.random.default_rng(2).normal(0, 1, (150, *original.shape))
    fits = many_nets.train(random_net(trial, hidden, 1, "tanh", output, Seed(1)), trial, targets, stop_targets, Seed(7))
    curves = np.nan_to_num(fits.curves, nan=-1, posinf=-1)  # an exploded net may end in either
    return data_fingerprint(fits.best, fits.lane_of, curves, np.array(fits.progress.tolist()))


@pytest.fixture
def new_process(monkeypatch):
    """As where only the general kernel is compiled."""
    monkeypatch.setattr(many_nets, "is_compiled", lambda kernel: kernel.__module__ == lanes.__name__)


@pytest.mark.usefixtures("new_process")
@pytest.mark.parametrize("inputs", few_inputs.TRAINERS)
@pytest.mark.parametrize(
    ("rows", "hidden", "output", "rate"),
    [
        (41, 5, "tanh", 0.05),
        (42, 1, "linear", 0.05),
        (43, 16, "tanh", 0.02),
        (5, 33, "linear", 0.02),
        (40, 4, "linear", 0.6),
        (13, 7, "linear", 5.0),
    ],
)
def test_it_gives_the_bits_of_the_general_kernel(monkeypatch, inputs, rows, hidden, output, rate):
    general = fingerprint(rows, inputs, hidden, output, rate)
    monkeypatch.delattr(lanes, "train_epochs")
    assert fingerprint(rows, inputs, hidden, output, rate, is_long_job=True) == general


@pytest.mark.usefixtures("new_process")
def test_only_a_long_job_waits_for_it_to_compile(monkeypatch):
    calls, scratch_for = [], few_inputs.scratch_for
    monkeypatch.setattr(few_inputs, "scratch_for", lambda *shape: calls.append(shape) or scratch_for(*shape))
    fingerprint()
    assert not calls
    fingerprint(inputs=few_inputs.MOST_INPUTS + 1, is_long_job=True)
    assert not calls
    fingerprint(is_long_job=True)
    assert calls


@pytest.mark.usefixtures("new_process")
@pytest.mark.parametrize("is_long", [False, True])
def test_a_sweep_knows_by_its_size_whether_it_is_long(cli, monkeypatch, is_long):
    calls, scratch_for = [], few_inputs.scratch_for
    monkeypatch.setattr(few_inputs, "scratch_for", lambda *shape: calls.append(shape) or scratch_for(*shape))
    # It has about 90 nets, on 200 rows for 800 epochs.
    monkeypatch.setattr("mlpbench.papers.smoothing.search.LONG_JOB", 1e7 if is_long else 2e7)
    assert (cli(*TINY_SWEEP).code, bool(calls)) == (0, is_long)


def test_a_generic_cpu_gives_the_same_bits_and_a_short_job_finds_it_in_the_cache(tmp_path):
    start = "import test_few_inputs as tests; del tests.lanes.train_epochs"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    start = f"import sys; sys.path.append({str(ROOT / 'tests')!r}); {start}"
    for is_long in (True, False):
        command = [sys.executable, "-c", f"{start}; print(tests.fingerprint(is_long_job={is_long}))"]
        assert (
            subprocess.check_output(command, cwd=Path(__file__).parent, env=environment, text=True).strip()
            == fingerprint()
        )
