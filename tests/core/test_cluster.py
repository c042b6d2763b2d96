"""A real scheduler and real workers, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.runner import cluster
from mlpbench.data.datasets.catalogue import bundled_path
from support import COMMAND, OWN_ESTIMATORS, TINY_SWEEP, runs_of

Client = pytest.importorskip("distributed").Client

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster:
    def __init__(self):
        self.address, self.processes = free_address(), []
        self.start("scheduler", "--port", self.address.rpartition(":")[2])

    def start(self, *arguments, **environment):
        # Each process has a folder of its own, as on a machine with no shared disk.
        folder = Path(f"node{len(self.processes)}")
        folder.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self.processes.append(
            subprocess.Popen(command, cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
        )

    def add_workers(self, count, **environment):
        for _ in range(count):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment)
        with Client(self.address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(len(self.processes) - 1, timeout=60)


@pytest.fixture
def dask():
    started = Cluster()
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(cli, dask):
    shutil.copy(bundled_path("ripley.csv"), "own.csv")
    sweep = [
        "sweep",
        "--dataset",
        "own.csv",
        "--grid",
        "quick",
        "--max-epochs",
        "200",
        "--runs",
        "4",
        "--format",
        "json",
    ]
    local = runs_of(cli(*sweep, "--out", "local").json)
    dask.add_workers(2)
    done_at_kill = []

    def kill_one_midway():
        for _ in range(6000):
            if done := len(list(Path("remote").rglob("*-mlp_st*.checkpoint"))):
                dask.processes[-1].kill()
                done_at_kill.append(done)
                return
            time.sleep(0.01)

    killer = threading.Thread(target=kill_one_midway)
    killer.start()
    remote = runs_of(cli(*sweep, "--out", "remote", "--scheduler", dask.address).json)
    killer.join()
    assert done_at_kill[0] < 16
    assert remote == local
    assert pd.read_csv("remote/sweep.csv.gz").equals(pd.read_csv("local/sweep.csv.gz"))


def test_an_estimator_from_a_local_file_runs_on_workers_that_lack_it(cli, dask):
    Path("helper.py").write_text("def unchanged(x):\n    return x\n")
    Path("mine.py").write_text(f"import helper\n{OWN_ESTIMATORS}".replace("X[:, None]", "helper.unchanged(X)[:, None]"))
    suite = ["suite", "uci/iris", "--method", "mlp", "--estimator", "mine=mine.py:Nearest", "--format", "json"]
    dask.add_workers(1)
    remote = cli(*suite, "--out", "remote", "--scheduler", dask.address).json
    assert runs_of(remote) == runs_of(cli(*suite, "--out", "local").json)
    assert "mine" in remote["ranking"]["mean_ranks"]


def test_a_worker_with_another_version_is_refused(cli, dask, tmp_path):
    other = shutil.copytree(PACKAGE, tmp_path / "other" / "mlpbench")
    with (other / "methods" / "mlp.py").open("a") as file:
        file.write("# edited\n")
    dask.add_workers(1, PYTHONPATH=str(other.parent))
    cli(*TINY_SWEEP, "--scheduler", dask.address).refused("worker tcp://127.0.0.1", "another version")


def test_an_unreachable_scheduler_is_named(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    address = free_address()
    cli(*TINY_SWEEP, "--scheduler", address).refused(address, "dask scheduler")


@pytest.mark.parametrize(("lost", "words"), [(1, "All workers have left"), (0, "Error: lost the cluster")])
def test_a_lost_cluster_says_what_happened_and_how_to_resume(dask, lost, words):
    dask.add_workers(1)
    command = [*COMMAND, "sweep", "--dataset", "ripley", "--out", "run", "--quiet", "--scheduler", dask.address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        watchdog = threading.Timer(120, run.kill)
        watchdog.start()
        while run.poll() is None and not any(Path("run").rglob("*.checkpoint")):
            time.sleep(0.05)
        dask.processes[lost].kill()
        said = run.stderr.readline()
        watchdog.cancel()
        run.kill()
    assert said.startswith(words)
    assert "same command again" in said
