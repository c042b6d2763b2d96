"""Trends, intervals and scores for rows that are unlike the training rows."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from mlpbench import AutoCommitteeRegressor, load_model, read_table
from mlpbench.core.metrics import Predictions
from mlpbench.models.fitting import _effective_cases
from mlpbench.models.held_out import Score
from mlpbench.models.intervals import Extrapolation, Intervals

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def train(cli, table, *options):
    table.to_csv("t.csv", index=False)
    outcome = cli("train", "t.csv", "--out", "m", "--quiet", *(options or ("--effort", "quick")))
    assert outcome.code == 0, outcome.err
    return outcome


def monthly(level, months=150):
    rng, t = np.random.default_rng(0), np.arange(months)
    table = pd.DataFrame({"date": pd.date_range("2000-01-01", periods=months, freq="MS"), "x": rng.normal(size=months)})
    return table.assign(y=level(t) + table["x"] + rng.normal(0, 0.3, months))


def covered(ends, y):
    return ((ends[:, 0] <= y) & (y <= ends[:, 1])).mean()


def test_train_says_what_goes_on_and_no_trend_stops_it(cli):
    table = monthly(lambda t: 100 + t / 2)
    said = re.search(r"the answers rise by (.*) a year", train(cli, table[:120]).out)
    assert float(said[1]) == pytest.approx(6, abs=0.3)
    assert load_model("m").predict(table[-1:])[0] == pytest.approx(table["y"].iloc[-1], abs=2)
    assert "no trend goes on" in train(cli, table[:120], "--effort", "quick", "--no-trend").out
    assert load_model("m").predict(table[-1:].assign(x=0.0))[0] == pytest.approx(159.5, abs=2)
    X, y = read_table("t.csv")
    same = AutoCommitteeRegressor(effort="quick", trend=False).fit(X, y)
    new = table[120:][["date", "x"]]
    np.testing.assert_allclose(same.predict_interval(new), load_model("m").predict_interval(new))


def test_a_trend_goes_on_into_a_test_file_too(cli):
    table = monthly(lambda t: 100 + t / 2)
    table[120:].to_csv("test.csv", index=False)
    scores = train(cli, table[:120], "--effort", "quick", "--test", "test.csv", "--format", "json").json["scores"]
    assert scores[0]["rmse"] < 2


def test_half_a_year_is_named(cli):
    table = monthly(lambda t: t / 9).assign(date=pd.date_range("2024-01-01", periods=150))
    assert "Part of the year was never seen" in train(cli, table).out


@pytest.mark.parametrize("options", [(), ("--method", "mlp", "--hidden", 4, "--max-epochs", 50)])
def test_intervals_widen_with_the_distance_in_time(cli, options):
    train(cli, monthly(lambda t: 30 * np.sin(t / 25)), *options)
    rows = pd.DataFrame({"date": pd.to_datetime(["2012-07-01", "2014-07-01", "2020-07-01", "2060-07-01"]), "x": 0.0})
    widths = np.diff(load_model("m").predict_interval(rows, 0.8))[:, 0]
    assert (widths[1:] > 1.1 * widths[:-1]).all()


def test_errors_that_all_lean_one_way_count_as_few_cases_and_widen_the_interval():
    lasting, cancelling = [np.ones(50), -np.ones(40), np.ones(30)], [np.tile([1.0, -1.0], 20)] * 3
    assert (_effective_cases(lasting), _effective_cases(cancelling)) == (3, 120)
    values = np.zeros((120, 1))
    reaches = [Extrapolation.fit(None, values, np.ones(120), np.zeros(120), n).reach(values, 0.9)[0] for n in (3, 120)]
    assert reaches == pytest.approx([2.353 / 1.645, 1.658 / 1.645], abs=0.001)  # from tables of t and z


def test_intervals_of_a_long_tail_grow_past_their_last_knot():
    rng = np.random.default_rng(0)
    predicted = rng.lognormal(size=1000)
    y = predicted * rng.lognormal(0, 0.2, 1000)
    ends = Intervals.fit(y, predicted, y).around(np.array([100.0, 1000.0]), np.zeros((2, 1)), 0.9)
    assert np.diff(ends)[1, 0] == pytest.approx(10 * np.diff(ends)[0, 0])


def people(seed, first, count=60):
    rng = np.random.default_rng(seed)
    who, x = np.repeat(np.arange(count), 8), rng.normal(size=8 * count)
    y = rng.normal(0, 8, count)[who] + x + rng.normal(0, 0.5, 8 * count)
    return pd.DataFrame({"patient": [f"P{first + one}" for one in who], "x": x, "y": y})


def test_new_people_get_the_error_of_new_people(cli):
    old, new = people(0, 0), people(1, 100, 300)
    train(cli, old)
    of_old, of_new = (load_model("m").predict_interval(one) for one in (old, new))
    assert 0.8 < covered(of_new, new["y"]) < 0.98
    assert np.diff(of_old).mean() < np.diff(of_new).mean() / 2


def test_in_time_order_new_people_are_scored_on_later_rows(cli):
    table = people(0, 0).assign(year=np.tile(np.arange(2010, 2018), 60))
    table["y"] = table.pop("y") / 8 + 40 * (table["year"] >= 2016)
    scores = train(cli, table, "--effort", "quick", "--format", "json").json["scores"]
    assert {one["held_out"]: one["rmse"] > 30 for one in scores} == {"later": True, "random": False, "groups": True}


def test_a_ceiling_that_many_rows_sit_on_is_not_passed(cli):
    x = np.random.default_rng(0).normal(size=(400, 2))
    train(cli, pd.DataFrame({"x": x[:, 0], "y": (90 + 10 * x[:, 0] + 4 * x[:, 1]).clip(max=100)}))
    answers = pd.read_csv(io.StringIO(cli("predict", "m", "t.csv", "--interval", 0.9).out))
    assert answers["upper"].max() == 100 >= answers["predicted"].max()


@pytest.mark.parametrize(("name", "is_time"), [("yearID", True), ("year_id", True), ("birth_year", False)])
def test_one_column_of_time_serves_the_split_and_the_trend(cli, name, is_time):
    table = monthly(lambda t: t / 2).assign(date=1950 + np.arange(150) // 3).rename(columns={"date": name})
    found = train(cli, table, "--effort", "quick", "--format", "json").json
    assert (found["scores"][0]["held_out"] == "later", found["trend"] is not None) == (is_time, is_time)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (lambda rng, _: rng.integers(40, 101, 600), "regression"),
        (lambda rng, x: (15 + 15 * np.tanh(x) + rng.random(600)).astype(int), "regression"),
        (lambda rng, _: rng.poisson(6, 600), "regression"),
        (lambda rng, _: rng.integers(20, size=600), "classification"),
    ],
    ids=["per cents", "visits that follow a column", "counts", "numbered classes"],
)
def test_whole_numbers_are_classes_only_if_they_look_so(cli, values, task):
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    pd.DataFrame({"x": x, "outcome": values(rng, x)}).to_csv("t.csv", index=False)
    assert (
        read_table("t.csv")[1].dtype.kind == "f"
        if task == "regression"
        else "regression" not in cli("inspect", "t.csv").out
    )


def test_the_interval_of_an_accuracy_is_wilsons_and_wider_for_groups():
    right = np.arange(2000) < 1700
    rows = Predictions(np.ones(2000, int), right.astype(int), np.full((2000, 2), 0.5))
    expected = 100 * np.array(binomtest(1700, 2000).proportion_ci(method="wilson"))
    assert Score("random", None, rows, rows, np.arange(2000)).interval == pytest.approx(expected, abs=0.01)
    low, high = Score("groups", None, rows, rows, np.arange(2000) // 100).interval
    assert high - low > 8 * np.ptp(expected)


def test_the_interval_of_an_rmse_holds_the_true_one():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        rows = Predictions(np.zeros(100), rng.normal(0, 3, 100))
        low, high = Score("random", None, rows, rows, np.arange(100)).interval
        held.append(low < 3 < high)
    assert 0.91 < np.mean(held) < 0.98
