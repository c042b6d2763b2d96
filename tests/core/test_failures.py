"""A run that meets a failing machine loses nothing, and says what happened."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from mlpbench.core.errors import RunError
from mlpbench.core.records.record import read_record
from mlpbench.kernels.compiler.jit import SealedFiles
from mlpbench.kernels.compiler.watching import watched
from mlpbench.nets import backprop, compiling
from support import FIXTURES, ROOT, TINY_SWEEP, spawn

PETS = FIXTURES / "pets.csv"
QUICK = ["--method", "mlp", "--runs", 2, "--max-epochs", 5]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:-9], lambda whole: whole[:-9] + bytes(9)])
def test_a_torn_kernel_counts_as_not_compiled(tmp_path, damage):
    files = SealedFiles(tmp_path, "kernel")
    files.save("key", list(range(99)))
    assert (files.load("key"), files.load("other")) == (list(range(99)), None)
    (path,) = tmp_path.glob("*.kernel")
    path.write_bytes(damage(path.read_bytes()))
    assert files.load("key") is None


def test_ctrl_c_stops_the_compiler_even_where_python_would_swallow_it():
    class Swallower:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    compiled = []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), watched("a sum", print):
        compiled.append(numba.njit(lambda x: x + 1)(Swallower() and 1))
    signal.signal(signal.SIGINT, previous)
    assert compiled == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always Unicode")
def test_a_name_that_is_no_utf8_keeps_its_run(cli, monkeypatch):
    name = os.fsdecode(b"caf\xe9")
    Path(name).mkdir()
    monkeypatch.chdir(name)
    shutil.copy(PETS, f"{name}.csv")
    for command in ("compare", "suite"):
        outcome = cli(command, f"{name}.csv", *QUICK, "--out", command)
        assert outcome.code == 0, outcome.err
        assert read_record(command).cells[0].dataset == "caf\\xe9.csv"
        assert cli("check", command).out.startswith("OK")


def test_a_full_disk_still_prints_the_table(cli, monkeypatch):
    table = cli("compare", PETS, *QUICK, "--format", "csv", "--out", "roomy").out

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    outcome = cli("compare", PETS, *QUICK, "--format", "csv", "--out", "full")
    assert (outcome.code, outcome.out) == (1, table)
    assert "No space left" in outcome.err.splitlines()[-1]
    assert [path.name for path in Path("full").rglob("*") if path.is_file() and path.stat().st_size] == []


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_out_of_memory_is_one_line(cli, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(backprop, "train", fail)
    outcome = cli(*TINY_SWEEP)
    assert (outcome.code, outcome.err.splitlines()[-1][:20]) == (1, "Error: out of memory")


def test_check_says_when_it_reads_the_original_folders_file(cli, monkeypatch):
    shutil.copy(PETS, "pets.csv")
    cli("compare", "pets.csv", *QUICK, "--out", "run")
    assert "original folder" not in cli("check", "run").err
    monkeypatch.chdir("run")
    assert "original folder" in cli("check", ".").err


def test_an_update_renews_the_files_beside_the_record(cli):
    cli(*TINY_SWEEP, "--max-epochs", 5, "--out", "run")
    beside = {path: path.read_bytes() for path in (Path("run/sweep.csv.gz"), *Path("run").glob("*.png"))}
    record = read_record("run")
    first = record.cells[0]
    record.but(cells=[first.but(runs=[1.0, 2.0]), *record.cells[1:]]).write(Path("run/result.json"))
    for path in beside:
        path.write_bytes(b"old")
    assert cli("check", "run", "--update").out.startswith("Updated")
    assert len(beside) > 1
    assert {path: path.read_bytes() for path in beside} == beside


def test_a_column_without_a_name_is_called_by_its_position(cli):
    Path("d.csv").write_text("1,2,a\n2,inf,b\n3,4,a\n")
    cli("inspect", "d.csv").refused("column 1: 'inf'")


def test_without_the_compiler_training_says_so_and_the_rest_works():
    spawn("reproduce", "table1", "--dataset", "ripley", NUMBA_DISABLE_JIT="1").refused("NUMBA_DISABLE_JIT")
    assert spawn("show", ROOT / "results/table1", NUMBA_DISABLE_JIT="1").code == 0


CHANGED_NUMBA = """
import sys, numpy as np, numba.core.codegen as codegen
{change}
from mlpbench.kernels.compiler import jit
from mlpbench.kernels.simd import peak, vector
values = vector.zeros(7) + 2
peak.SPINS[6](values, 3)
print(jit.Part is None, values[0, 0])
"""


@pytest.mark.parametrize(
    "change",
    [
        "kept = codegen.JITCodeLibrary; del codegen.JITCodeLibrary",
        "codegen.JITCodeLibrary = type('JITCodeLibrary', (), {})",
    ],
    ids=["class gone", "methods gone"],
)
def test_a_numba_without_the_private_classes_still_compiles(change, tmp_path):
    command = [sys.executable, "-c", CHANGED_NUMBA.format(change=change)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.run(command, env=environment, capture_output=True, text=True).stdout == "True 14.0\n"


def test_a_numba_that_cannot_compile_us_is_named(monkeypatch):
    monkeypatch.setattr(compiling.backprop, "train", lambda *_: None.library)
    with pytest.raises(RunError, match=r"Numba .* could not compile .* install numba=="):
        compiling.compile_single_net(print)
