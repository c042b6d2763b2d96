import errno
import json
import os
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from mlpbench.benchmark.splits import Splits
from mlpbench.core.runner import runner
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.method import Run
from mlpbench.methods.mlp import Size
from mlpbench.methods.selection import train_candidates
from mlpbench.methods.smoothing import grid, second_training
from mlpbench.papers.smoothing import search, sweep
from mlpbench.papers.smoothing.protocol import smoothing_setup
from mlpbench.registry import METHODS
from support import COMMAND, TINY_SWEEP, interruptible, needs_signals, runs_of

SWEEP = (*TINY_SWEEP, "--format", "json", "--out", "here")
AXES = ["n_t", "n_st", "mu", "alpha1", "alpha2", "activation"]


def raw(folder="here"):
    # Some versions of pandas round the last digit of a float when they parse it themselves.
    exact = dict.fromkeys(search.SCORES, lambda text: float(text or "nan"))
    return pd.read_csv(f"{folder}/sweep.csv.gz", converters=exact)


def saved(folder="here"):
    return sorted(Path(folder).rglob("*.checkpoint"))


@pytest.mark.parametrize("rows_at_once", [1, 4, 100])
def test_the_sweep_file_has_a_row_for_each_setting_and_run(monkeypatch, tmp_path, rows_at_once):
    monkeypatch.setattr(sweep, "ROWS_AT_ONCE", rows_at_once)
    scores = np.array([[[50 + n, 0.1 * n, 100 / 3, run + 1] for run in range(2)] for n in range(3)])
    scores[1, 0] = np.nan
    found = search.SearchScores([Size(n) for n in (4, 6, 8)], (0.1,), scores)
    sweep.write_sweep_file({"mlp": found}, [], tmp_path / "sweep.csv.gz")
    rows = raw(tmp_path)
    assert list(zip(rows.method, rows.n, rows.run, strict=True)) == [
        ("mlp", n, run) for n in (4, 6, 8) for run in (0, 1)
    ]
    assert rows.diverged.tolist() == [False, False, True, False, False, False]
    np.testing.assert_array_equal(rows[list(search.SCORES)], scores.reshape(6, 4))


@pytest.mark.parametrize("setting", ["figure.autolayout", "figure.constrained_layout.use"])
def test_a_users_layout_setting_changes_no_picture(cli, setting):
    cli(*SWEEP)
    usual = {path: path.read_bytes() for path in Path("here").glob("grid-*")}
    for path in usual:
        path.unlink()
    with matplotlib.rc_context({setting: True}):
        cli(*SWEEP)
    assert len(usual) == 8
    assert [path for path in usual if path.read_bytes() != usual[path]] == []


@pytest.fixture
def lane_tasks(monkeypatch):
    """The lane tasks that really ran."""
    calls, real = [], second_training.SecondTraining._train_again

    def noting(method, run, *arguments):
        if not run.trial.keeps_curves:  # as the winners do, when they train once more
            calls.append(arguments)
        return real(method, run, *arguments)

    monkeypatch.setattr(second_training.SecondTraining, "_train_again", noting)
    return calls


def test_every_row_of_a_sweep_equals_its_setting_trained_alone(cli):
    cli(*SWEEP)
    rows = raw()
    assert rows.method.value_counts().to_dict() == {"mlp_st": 64, "mlp_continued": 8, "mlp": 4, "edr": 4}
    for row in rows.itertuples():
        split = Splits(load_table("ripley"), smoothing_setup("ripley", "paper"), 0).of_run(row.run)
        method, run = METHODS[row.method], Run(split.trial)
        like = method.settings(run.space)[0]
        setting = like._make(type(value)(getattr(row, axis)) for axis, value in like._asdict().items())
        alone = train_candidates(method, run, [setting]).winner()
        assert (alone.validation_error, alone.best_epoch) == (row.validation_error, row.best_epoch)
        for part, expected in ((split.trial.validation, row.validation_accuracy), (split.test, row.test_accuracy)):
            assert part.percent_right(alone.predictor.predict(part.x)) == expected


def test_the_summary_agrees_with_the_raw_file(cli):
    published = ("--n-t", "12", "--n-st", "8", "--mu", "1,1.6", "--alpha1", "0.05,1", "--alpha2", "0.1,4")
    (summary,) = cli(*SWEEP, *published).json["sweeps"]
    means = (
        raw()
        .query("method == 'mlp_st'")
        .groupby(AXES)[["validation_accuracy", "validation_error", "test_accuracy"]]
        .mean()
    )
    means = means.sort_values(["validation_accuracy", "validation_error"], ascending=[False, True], kind="stable")
    assert [tuple(top["params"][axis] for axis in AXES) for top in summary["top"]] == list(means.index[:10])
    assert summary["ties"] == (means.validation_accuracy == means.validation_accuracy.max()).sum()
    assert summary["published"]["rank"] == list(means.index).index((12, 8, 1.6, 0.05, 4, "tanh")) + 1
    assert summary["omniscient"]["test_accuracy"] == pytest.approx(means.test_accuracy.max())
    assert not summary["is_papers_search"]


def test_a_changed_schedule_is_not_passed_off_as_the_protocol(cli):
    record = cli(*SWEEP, "--patience", 5).json
    assert ({cell["verdict"] for cell in record["cells"]}, record["origins"]) == ({None}, {})
    assert "patience=5" in record["notes"]["smoothing"][0]


def test_smaller_batches_change_nothing(cli, monkeypatch, lane_tasks):
    wider = ("--mu", "0.1,0.3,0.6,1,1.2,1.6,2")
    cli(*SWEEP, *wider)
    monkeypatch.setattr(second_training, "BATCH_VALUES", 1)
    cli(*SWEEP, *wider, "--out", "small")
    assert len(lane_tasks) == (4 + 8) + (4 + 16)  # continued training's, and MLP_ST's
    assert raw("small").equals(raw())


def test_listing_order_does_not_break_ties(cli):
    Path("easy.csv").write_text("x,y\n" + "-9,a\n-8,a\n8,b\n9,b\n" * 5)
    sweep = ("sweep", "--dataset", "easy.csv", "--grid", "quick", "--runs", 2, "--format", "json")
    first, second = (cli(*sweep, "--n-st", sizes, "--out", sizes).json["sweeps"][0] for sizes in ("4,8", "8,4"))
    assert first == second
    assert f"Ties: {first['ties']} of 128" in cli("show", "4,8").out
    assert first["ties"] > 1


def test_diverged_settings_are_counted_and_never_scored(cli):
    (summary,) = cli(*SWEEP, "--learning-rate", 1.5).json["sweeps"]
    rows = raw().query("method == 'mlp_st'")
    assert 0 < summary["failures"] == rows.groupby(AXES).diverged.any().sum() < 32
    assert rows[rows.diverged].test_accuracy.isna().all()
    hopeless = cli(*SWEEP, "--learning-rate", 1e6, "--out", "none")
    assert (hopeless.code, hopeless.out, "diverged at learning rate 1e+06" in hopeless.err) == (1, "", True)


def test_only_missing_torn_or_misplaced_checkpoints_are_redone(cli, lane_tasks):
    whole, rows = runs_of(cli(*SWEEP).json), raw()
    gone, torn, flipped, swapped, other, *_ = (path for path in saved() if "-mlp_st" in path.name)
    gone.unlink()
    torn.write_bytes(torn.read_bytes()[:200])
    flipped.write_bytes(flipped.read_bytes()[:300] + b"?" + flipped.read_bytes()[301:])
    swapped.write_bytes(other.read_bytes())
    lane_tasks.clear()
    assert runs_of(cli(*SWEEP).json) == whole
    assert len(lane_tasks) == 4
    assert raw().equals(rows)


@pytest.mark.parametrize("change", ["code", "settings", "data"])
def test_checkpoints_of_other_work_are_never_reused(cli, monkeypatch, lane_tasks, change):
    cli(*SWEEP)
    Path("here/result.json").unlink()
    if change == "code":
        monkeypatch.setattr(runner, "code_fingerprint", lambda: "edited")
    if change == "data":
        edited = replace(load_table("ripley"), values=load_table("ripley").values * 1.01)
        monkeypatch.setattr("mlpbench.papers.smoothing.sweep.load_table", lambda _: edited)
    assert cli(*SWEEP, *(["--patience", 20] if change == "settings" else [])).code == 0
    assert len(lane_tasks) == 2 * 12


def test_a_full_disk_is_named_and_the_sweep_resumes(cli, monkeypatch):
    whole, room = runs_of(cli(*SWEEP, "--out", "whole").json), iter(range(10))

    def fill_up(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        failed = cli(*SWEEP)
    assert (failed.code, "No space left" in failed.err) == (1, True)
    assert (len(saved()), list(Path("here").rglob("*.partial"))) == (10, [])
    resumed = cli(*SWEEP)
    assert ("4 of 12 tasks are already done" in resumed.err, runs_of(resumed.json)) == (True, whole)


def test_a_second_sweep_is_kept_out_of_a_busy_folder(cli):
    Path("here").mkdir()
    with FileLock("here/.mlpbench.lock"):
        cli(*SWEEP).refused("another mlpbench run", "--out")
    assert saved() == []


@pytest.mark.parametrize("is_killed", [pytest.param(False, marks=needs_signals), True])
def test_after_ctrl_c_or_a_kill_the_same_command_ends_with_the_same_numbers(cli, is_killed):
    sweep = ["sweep", "--dataset", "ripley", "--n-t", "4", "--n-st", "4", "--runs", "12", "--format", "json"]
    whole = runs_of(cli(*sweep, "--out", "whole").json)
    with interruptible(
        [*COMMAND, *sweep, "--out", "here", "--jobs", "1"], stderr=subprocess.PIPE, text=True
    ) as process:
        while len(saved()) < 26 and process.poll() is None:
            time.sleep(0.01)
        process.kill() if is_killed else process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode and (process.returncode == 130) != is_killed
    assert len(saved()) < len(saved("whole"))
    assert runs_of(cli(*sweep, "--out", "here").json) == whole
    assert raw().equals(raw("whole"))


def test_a_dry_run_counts_the_nets_and_writes_nothing(cli):
    counted = json.loads(cli("sweep", "--dataset", "ripley", "--dry-run", "--format", "json").out)
    assert counted["nets"] == {"mlp": 70, "mlp_st": 830_060, "mlp_continued": 140, "edr": 70}
    assert counted["estimated_seconds"] > 0
    assert not Path("runs").exists()


def test_search_full_takes_table_1_from_the_sweeps(cli, monkeypatch):
    monkeypatch.setitem(grid.GRIDS, "full", grid.GRIDS["quick"])
    table = cli("reproduce", "table1", "--search", "full", "--dataset", "ripley", "--runs", 2, "--format", "json").json
    swept = cli("sweep", "--dataset", "ripley", "--grid", "quick", "--runs", 2, "--format", "json").json
    assert table["cells"] == [cell for cell in swept["cells"] if cell["method"] != "mlp_st_omniscient"]
