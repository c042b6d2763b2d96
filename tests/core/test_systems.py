"""What differs on Windows and macOS."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import mlpbench
from mlpbench.core import cpu_time
from mlpbench.core.threads import one_blas_thread
from mlpbench.core.wording import csv_field
from support import COMMAND, FIXTURES, OWN_ESTIMATORS, ROOT, spawn

QUICK = ("--method", "majority", "--baseline", "majority", "--folds", 2)
MODEL = FIXTURES / "model-1/auto_committee.model"


@pytest.fixture
def pets():
    Path("data").mkdir()
    Path("data/pets.csv").write_bytes((FIXTURES / "pets.csv").read_bytes())
    return Path("data/pets.csv")


def test_a_record_holds_forward_slashes_and_an_earlier_ones_backslashes_are_followed(cli, pets):
    record = cli("compare", "data\\pets.csv", *QUICK, "--format", "json").json
    assert record["settings"]["file"]["path"] == "data/pets.csv"
    record["settings"]["file"]["path"], record["provenance"]["directory"] = "data\\pets.csv", "C:\\elsewhere"
    Path("old.json").write_text(json.dumps(record))
    assert "OK: all" in cli("check", "old.json").out
    assert "pets.csv" in cli("show", "old.json").out


def test_only_a_suites_sources_are_taken_for_patterns(cli, pets):
    Path("x").touch()
    record = cli("suite", "data/*.csv", "--missing", "?", *QUICK, "--format", "json").json
    assert record["settings"]["sources"]["pets.csv"]["missing"] == ["?"]


def test_an_estimator_may_print_any_letter_whatever_the_code_page():
    Path("mine.py").write_text(OWN_ESTIMATORS.replace("chatter", "\\u03b1 chatter") + "print('\\u03b2')")
    outcome = spawn("compare", "uci/iris", *QUICK, "--estimator", "spy=mine.py:Spy", PYTHONIOENCODING="cp1252")
    assert (outcome.code, "α chatter" in outcome.err, "β" in outcome.err) == (0, True, True)


def test_work_within_one_tick_of_the_clock_has_a_time_and_waiting_has_at_most_a_tick(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(cpu_time, "TICK_SECONDS", 0.016)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    timer = cpu_time.CpuTimer(lambda: 0.0)
    now[0] = 0.003
    assert timer.seconds() == 0.003
    now[0] = 5
    assert timer.seconds() == 0.016


@pytest.mark.parametrize("arguments", [("predict", MODEL, FIXTURES / "pets.csv"), ("show", ROOT / "results/table1")])
def test_output_is_what_would_be_printed_in_utf_8(cli, arguments):
    printed, saved = cli(*arguments), cli(*arguments, "--output", "new/out.txt")
    assert (saved.code, saved.out) == (0, "")
    assert Path("new/out.txt").read_bytes().decode() == printed.out.replace("\r\n", "\n")


def test_output_never_replaces_an_input_and_a_failure_keeps_the_old_file(cli, pets):
    before = pets.read_bytes()
    cli("predict", MODEL, pets, "--output", "data/../data/pets.csv").refused("not overwritten")
    assert pets.read_bytes() == before
    Path("old.csv").write_text("predicted\n1\n")
    cli("predict", MODEL, "absent.csv", "--output", "old.csv").refused("absent.csv")
    assert Path("old.csv").read_text() == "predicted\n1\n"


@pytest.mark.parametrize("arguments", [("predict", MODEL, FIXTURES / "pets.csv"), ("methods",)])
def test_a_closed_pipe_ends_the_command_without_an_error(arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run([*COMMAND, *map(str, arguments)], stdout=write_end, stderr=subprocess.PIPE, text=True)
    os.close(write_end)
    assert (done.returncode, "Err" in done.stderr) == (1, False)


def test_overlapping_threads_leave_blas_as_it_was():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in threads() or not before  # Apple's BLAS is not listed
        second.__exit__(None, None, None)
        assert threads() == before


def test_a_lone_sign_is_no_formula():
    assert [csv_field(label) for label in ("+", "-", "-1", "-A1", "=")] == ["+", "-", "-1", "'-A1", "'="]


def test_the_version_is_the_same_everywhere():
    assert f'version = "{mlpbench.__version__}"' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    assert f"version: {mlpbench.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {mlpbench.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
