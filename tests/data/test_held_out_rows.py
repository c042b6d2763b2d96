"""What the commands and the estimators do with rows that depend on one another."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import growth, noise, panel, read, shuffled, visits
from scipy.signal import lfilter

import mlpbench
from mlpbench.auto_committee.inner_folds import TrainingData, assign_member_folds
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.benchmark.statistics.differences import forward_interval
from mlpbench.core.seeds import Seed
from support import runs_of

LINEAR = ("--baseline", "mean", "--method", "linear", "--format", "json")


def splits_of(frame, runs=10, folds=None, **options):
    return Splits(read(frame, **options).table, TableSetup(dataset="data", split="random"), 0, folds, runs=runs)


def scores_of(cli, frame, *options):
    frame.to_csv("data.csv", index=False)
    return cli("train", "data.csv", "--out", "m", "--format", "json", *options).json["scores"]


@pytest.mark.parametrize(("runs", "folds", "periods", "days"), [(1, None, 1, 8), (10, None, 10, 20), (10, 5, 5, 20)])
def test_periods_follow_one_another_and_learn_from_all_earlier_rows(runs, folds, periods, days):
    frame = panel()[::-1].reset_index(drop=True)
    splits, dates = splits_of(frame, runs, folds), frame["date"]
    tested = [splits.test_rows(run) for run in range(periods)]
    for run, rows in enumerate(tested):
        assert sorted(splits.of_run(run).rows) == np.flatnonzero(dates < dates[rows].min()).tolist()
    assert sorted(np.concatenate(tested)) == np.flatnonzero(dates > dates.max() - pd.Timedelta(days=days)).tolist()
    assert splits.test_rows(periods).tolist() == tested[0].tolist()


def test_a_period_grows_until_it_has_both_classes():
    frame = growth().assign(sales=np.where(np.arange(300) % 40, "usual", "rare"))
    splits = splits_of(frame)
    assert [frame["sales"][splits.test_rows(run)].nunique() for run in range(len(splits.periods))] == [2] * 4


@pytest.mark.parametrize("staggered", [False, True])
def test_with_groups_too_a_test_row_is_later_and_of_another_group(staggered):
    frame = panel(12)
    frame["date"] += pd.to_timedelta(staggered * 40 * (np.arange(480) // 40), "D")
    splits = splits_of(frame, group="shop")
    for run in range(10):
        known, tested = frame.iloc[splits.of_run(run).rows], frame.iloc[splits.test_rows(run)]
        assert known["date"].max() < tested["date"].min()
        assert set(known["shop"]).isdisjoint(tested["shop"])


@pytest.mark.parametrize(("memory", "least"), [(0, 0.95), (0.5, 0.9)])
def test_the_interval_over_periods_covers_a_lead_that_lasts(memory, least):
    leads = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(1000, 30)))[:, -10:]
    low, high = np.array([forward_interval(one, 0.07, 1) for one in leads]).T
    assert least < ((low < 0) & (high > 0)).mean() < 0.995


def test_train_scores_a_series_as_its_future_turns_out(cli):
    whole = growth(1000).assign(sales=lambda frame: frame["sales"] + (frame.index / 40) ** 2)
    past, future = whole[:800], whole[800:]
    later, at_random = scores_of(cli, past)
    assert [(one["held_out"], one["column"], one["rows"]) for one in (later, at_random)] == [
        ("later", "date", 160),
        ("random", None, 160),
    ]
    error = np.sqrt(np.mean((mlpbench.load_model("m").predict(future) - future["sales"]) ** 2))
    assert abs(later["rmse"] - error) < abs(at_random["rmse"] - error)
    assert scores_of(cli, past, "--no-time") == [at_random]
    assert [one["held_out"] for one in scores_of(cli, shuffled(past), "--time", "date")] == ["later"]


def test_train_also_scores_people_that_it_has_not_seen(cli):
    same, new = scores_of(cli, visits())
    assert (same["held_out"], new["held_out"], new["column"]) == ("random", "groups", "person")
    assert new["r2"] < 0.2 < 0.9 < same["r2"]
    assert "whose 'person' it has never seen" in cli("train", "data.csv", "--out", "m", "--method", "mlp").out
    assert [one["held_out"] for one in scores_of(cli, visits(), "--group", "person")] == ["groups"]
    assert "--group person" in cli("compare", "data.csv", *LINEAR).json["notes"]["compare"][0]


def test_test_rows_that_training_lacks_are_scored_apart(cli):
    pd.concat([noise()[:49], noise(51, seed=1)]).to_csv("test.csv", index=False)
    whole, others = scores_of(cli, noise(), "--test", "test.csv")
    assert [(one["held_out"], one["rows"]) for one in (whole, others)] == [("test", 100), ("unrepeated", 51)]
    new = noise(51, seed=1)
    assert others["accuracy"] == pytest.approx(100 * np.mean(mlpbench.load_model("m").predict(new) == new["y"]))
    record = cli(
        "compare",
        "data.csv",
        "--test",
        "test.csv",
        "--baseline",
        "forest",
        "--method",
        "forest",
        "--runs",
        2,
        "--format",
        "json",
    ).json
    on_others = float(
        re.search(r"51 test rows that training lacks.* forest ([\d.]+)%", record["notes"]["compare"][0])[1]
    )
    assert np.mean(runs_of(record)["data.csv", "forest", "accuracy"]) == pytest.approx(49 + 0.51 * on_others, abs=0.01)


@pytest.mark.parametrize("frame", [noise(), shuffled(growth())], ids=["classes", "numbers"])
def test_predict_prints_the_scores_that_train_does(cli, frame):
    frame[:200].to_csv("data.csv", index=False)
    frame[200:].to_csv("test.csv", index=False)
    trained = cli("train", "data.csv", "--test", "test.csv", "--out", "m").out
    trained = re.sub("With 95% confidence.*", "", trained)
    figures = re.compile(r"-?\d+\.\d+")
    assert sorted(figures.findall(cli("predict", "m", "test.csv").err)) == sorted(figures.findall(trained)) != []


def test_compare_and_suite_move_forward_say_so_and_pass_check(cli):
    growth().to_csv("data.csv", index=False)
    forward, at_random = (
        cli("compare", "data.csv", *LINEAR, *more).json for more in (["--out", "here"], ["--no-time"])
    )
    errors = [np.mean(runs_of(one)["data.csv", "mean", "rmse"]) for one in (forward, at_random)]
    assert errors[0] > 1.2 * errors[1]
    assert "later than training rows" in forward["notes"]["compare"][0]
    assert cli("check", "here").code == 0
    assert cli("show", "here", "--metric", "rmse", "--format", "json").json["cells"] == forward["cells"]
    suite = cli("suite", "data.csv", *LINEAR, "--folds", 10).json
    assert runs_of(suite) == runs_of(forward)
    assert suite["notes"]["suite"][0].startswith("data.csv: Test rows are later")
    X, y = mlpbench.read_table("data.csv")
    for time, record in ((None, forward), (False, at_random)):
        ours = mlpbench.compare(X, y, methods=["linear"], baseline="mean", name="data.csv", time=time)
        assert runs_of(ours.model_dump(mode="json")) == runs_of(record)


@pytest.mark.parametrize("command", ["compare", "suite"])
def test_an_earlier_record_keeps_its_random_splits(cli, command):
    pd.concat([growth()] * 2).sort_values("date").to_csv("data.csv", index=False)
    record = cli(command, "data.csv", *LINEAR, "--no-time", "--split-twins").json
    settings = record["settings"]
    for source in settings["sources"].values() if command == "suite" else [settings["file"]]:
        del source["time"], source["no_time"], source["split_twins"], source["counts_are_classes"]
    Path("old.json").write_text(json.dumps(record | {"format_version": 3}))
    assert cli("check", "old.json").code == 0


def test_a_folder_of_random_splits_takes_the_forward_run_and_keeps_its_record(cli):
    growth().to_csv("data.csv", index=False)
    at_random, forward = (
        cli("compare", "data.csv", *LINEAR, "--out", "here", *more).json for more in (["--no-time"], [])
    )
    assert [json.loads(path.read_text())["cells"] for path in Path("here").glob("earlier-*")] == [at_random["cells"]]
    assert runs_of(forward) != runs_of(at_random)


def test_the_strong_committees_folds_are_blocks_of_time_in_python_too(cli):
    frame = growth()
    split = splits_of(frame).without_test("robust")
    folds = assign_member_folds(TrainingData.of(split.trial), 4, Seed(0))
    in_time = folds.slice_of[folds.place_of][np.argsort(split.rows)]
    assert in_time[np.flatnonzero(np.diff(in_time, prepend=-1))].tolist() == [0, 1, 2, 3] * 8
    X, y, answers = frame[["date", "promo"]], frame["sales"], {}
    for time, options in ((None, ()), (False, ("--no-time",))):
        answers[time] = mlpbench.AutoCommitteeRegressor(time=time).fit(X, y).predict(X).tolist()
        scores_of(cli, frame, *options)
        assert mlpbench.load_model("m").predict(X).tolist() == answers[time]
    assert answers[None] != answers[False]
