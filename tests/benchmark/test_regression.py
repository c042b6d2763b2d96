"""Numbers as targets, the medium collections, and ranks across units."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor

import mlpbench
from mlpbench.benchmark.statistics.ranks import rank_methods
from mlpbench.core.metrics import METRICS
from mlpbench.core.seeds import Seed
from mlpbench.data.datasets.collections import bundled_sets, collections
from mlpbench.data.source import NamedSource
from mlpbench.methods.mlp import train_mlp
from mlpbench.nets import backprop
from mlpbench.nets.net import Rows, Schedule, Trial
from support import FIXTURES, runs_of

QUICK = ("--folds", 2, "--max-epochs", 40, "--format", "json")
METHODS = {"mlp", "init/average", "auto_committee", "mean", "linear", "forest", "boosting"}


def prices(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"area": rng.uniform(30, 150, rows).round(1), "town": rng.choice(["Ayr", "Ely"], rows)})
    return frame.assign(
        price=(frame["area"] * np.where(frame["town"] == "Ely", 3, 2) + rng.normal(0, 9, rows)).round(2)
    )


@pytest.fixture(autouse=True)
def table_of_prices():
    prices().to_csv("prices.csv", index=False)


def test_every_method_runs_and_every_metric_is_scikit_learns_in_the_targets_units(cli):
    outcome = cli("compare", "prices.csv", *QUICK, "--out", "here")
    ours, frame = runs_of(outcome.json), pd.read_csv("here/predictions.csv.gz")
    assert "(regression)" in outcome.err
    assert list(frame) == ["run", "row", "method", "label", "predicted"]
    assert set(frame["method"]) == METHODS
    assert frame["label"].tolist() == prices()["price"][frame["row"]].tolist()
    theirs = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    for (method, run), rows in frame.groupby(["method", "run"]):
        for name, measure in theirs.items():
            assert ours["prices.csv", method, name][run] == pytest.approx(measure(rows["label"], rows["predicted"]))
    assert min(ours["prices.csv", "init/average", "r2"]) > 0.9
    assert cli("check", "here").code == 0
    for form in ("table", "markdown", "latex", "html"):
        assert "RMSE" in cli("show", "here", "--format", form, "--detail").out


def test_a_targets_size_changes_nothing_but_the_unit_and_check_sees_a_tiny_drift(cli):
    records = {}
    for unit in (1e12, 1, 1e-12):
        prices().eval(f"price = price * {unit}").to_csv("d.csv", index=False)
        records[unit] = cli("compare", "d.csv", *QUICK, "--out", f"at{unit}").json
    for unit, record in records.items():
        for method in METHODS:
            key = ("d.csv", method, "rmse")
            assert np.divide(runs_of(record)[key], unit) == pytest.approx(runs_of(records[1])[key], rel=1e-6)
    assert "e-11" in cli("show", "at1e-12").out
    records[1e-12]["cells"][0]["runs"][0] *= 1.01
    Path("moved.json").write_text(json.dumps(records[1e-12]))
    assert cli("check", "moved.json").code == 1


def test_the_net_stops_on_its_own_error_in_standardised_units():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 2))
    rows = Rows(x, np.zeros(90), 500 + 40 * x[:, 0] * x[:, 1])
    trial = Trial(rows.take(np.arange(70)), rows.take(np.arange(70, 90)), 1, Schedule(0.02, 300), Seed(0))
    fit = train_mlp(trial, 8)
    wanted = (trial.validation.y - rows.y.mean()) / rows.y.std()
    error = np.mean((backprop.outputs(fit.net, trial.validation.x)[:, 0] - wanted) ** 2)
    assert fit.validation_error == pytest.approx(error, rel=1e-3)
    assert error < 0.3


def test_a_fixed_test_files_targets_change_no_answer(cli):
    answers = []
    for factor in (1, -1000):
        prices(30, seed=1).eval(f"price = price * {factor}").to_csv("test.csv", index=False)
        options = ("--test", "test.csv", "--runs", 2, "--max-epochs", 9, "--method", "mean", "--method", "init")
        assert cli("compare", "prices.csv", *options, "--out", f"at{factor}").code == 0
        answers.append(pd.read_csv(f"at{factor}/predictions.csv.gz")["predicted"].tolist())
    assert answers[0] == answers[1]


def test_train_and_predict_speak_in_the_targets_units(cli):
    prices().to_csv("german.csv", index=False, sep=";", decimal=",")
    trained = cli("train", "german.csv", "--out", "m")
    assert "auto_committee has an RMSE of" in trained.out
    assert "Always answering the mean" in trained.out
    new = prices(40, seed=1)
    new.to_csv("new.csv", index=False)
    outcome = cli("predict", "m", "new.csv")
    answers = pd.read_csv(io.StringIO(outcome.out), float_precision="round_trip")
    assert list(answers) == ["predicted"]
    assert answers["predicted"].tolist() == mlpbench.load_model("m").predict(new).tolist()
    error = metrics.root_mean_squared_error(new["price"], answers["predicted"])
    assert error < 15
    assert f"an RMSE of {error:.4g}" in outcome.err
    cli("predict", "m", "new.csv", "--reject-below", 0.5).refused("estimates numbers")


def test_a_target_of_few_numbers_stays_classes_unless_the_task_is_named(cli):
    prices().eval("price = price // 150").to_csv("d.csv", index=False)
    assert cli("inspect", "d.csv", "--format", "json").json["task"] == "classification"
    assert cli("inspect", "d.csv", "--task", "regression", "--format", "json").json["task"] == "regression"
    assert mlpbench.read_table("d.csv", task="regression")[1].dtype == float
    assert cli("inspect", "medium/wine-quality", "--format", "json").json["task"] == "regression"
    assert cli("inspect", "medium/wine-quality", "--task", "classification", "--format", "json").json["classes"]


@pytest.mark.parametrize(
    ("cell", "options", "words"),
    [
        ("inf", "", "line 2.*infinite"),
        ("ask", "", "line 2.*'ask' is text"),
        (None, "--task regression", "constant"),
        ("1", "--metric auc", "auc is for classification"),
        ("1", "--estimator a=sklearn.svm:SVC", "is a classifier"),
        ("1", "--baseline edr", "does not suit"),
    ],
)
def test_what_cannot_be_regressed_gets_one_line_before_any_training(cli, cell, options, words):
    frame = prices().astype(object)
    frame.loc[0 if cell else slice(None), "price"] = cell or 7.5
    frame.to_csv("d.csv", index=False)
    outcome = cli("compare", "d.csv", *options.split())
    outcome.refused(*words.split(".*"))
    assert not Path("runs").exists()


def test_a_method_of_classes_says_that_it_does_not_suit_and_a_label_shadows_a_new_name(cli):
    mine = ("--estimator", "mean=sklearn.linear_model:Lasso", "--estimator", "linear=sklearn.dummy:DummyRegressor")
    record = cli("suite", "prices.csv", "--method", "edr", *mine, *QUICK, "--jobs", 1).json
    assert list(record["ranking"]["mean_ranks"])[-1] == "linear"
    assert set(record["ranking"]["mean_ranks"]) == {"mlp", "mean", "linear"}
    assert any(note.startswith("edr does not suit: it needs classes") for note in record["notes"]["suite"])
    cli("train", "prices.csv", "--out", "m", "--method", "edr").refused("does not suit")


def test_python_regresses_and_an_outside_regressor_gets_the_target_as_it_is(cli):
    X, y = mlpbench.read_table("prices.csv")
    record = mlpbench.compare(
        X, y, methods=["linear"], estimators={"counts": PoissonRegressor()}, folds=2, max_epochs=40
    )
    assert record.failures == []
    from_file = runs_of(cli("compare", "prices.csv", "--method", "linear", *QUICK).json)
    assert runs_of(json.loads(record.to_json()))["data", "mlp", "rmse"] == from_file["prices.csv", "mlp", "rmse"]
    with pytest.raises(mlpbench.InputError, match="row 3 is infinite"):
        mlpbench.compare(X, y.mask(y.index == 3, np.inf))


def test_a_folder_of_both_tasks_runs_one_and_names_the_others(cli):
    Path("tables").mkdir()
    Path("tables/pets.csv").write_bytes((FIXTURES / "pets.csv").read_bytes())
    prices().to_csv("tables/prices.csv", index=False)
    for task, runs, left_out in (((), "pets.csv", "prices.csv"), (("--task", "regression"), "prices.csv", "pets.csv")):
        outcome = cli("suite", "tables", "--method", "mlp", *task, *QUICK)
        assert list(outcome.json["settings"]["sources"]) == [runs]
        assert f"tables/{left_out} is left out" in outcome.err
    cli("suite", "uci/iris", "medium/concrete").refused("numbers as its target")


def test_losses_are_compared_by_the_log_of_their_ratio_whatever_their_units():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 2, (2, 12))
    units = 10.0 ** rng.integers(-12, 12, 12)
    (pair,) = rank_methods({"a": a * units, "b": b * units}, METRICS["rmse"], by_ratio=True).pairs
    logs = np.log(a / b) * (1 if pair.a == "a" else -1)
    assert pair.difference == pytest.approx(logs.mean())
    assert pair.p == pytest.approx(stats.wilcoxon(logs).pvalue)
    assert pair.wins == (logs < 0).sum()
    (perfect,) = rank_methods({"a": [0, 0, 1], "b": [0, 3, 1]}, METRICS["rmse"], by_ratio=True).pairs
    assert (perfect.wins, perfect.ties) == (1, 2)


def test_average_precision_is_scikit_learns_for_the_rarer_class(cli):
    options = ("--method", "forest", "--metric", "average_precision", "--out", "here")
    ours = runs_of(cli("compare", "uci/haberman", *options, *QUICK).json)
    for (method, run), rows in pd.read_csv("here/predictions.csv.gz").groupby(["method", "run"]):
        expected = 100 * metrics.average_precision_score(rows["label"] == 2, rows["p_2"])
        assert ours["uci/haberman", method, "average_precision"][run] == pytest.approx(expected)
    cli("compare", "uci/iris", *options[:-2]).refused("two classes")


@pytest.mark.parametrize("name", [name for name in bundled_sets() if name.startswith("medium/")])
def test_each_medium_set_has_its_listed_size_and_task_and_a_credit(name):
    reading, listed = NamedSource(dataset=name).reading, bundled_sets()[name]
    assert (len(reading.table), len(reading.whole.columns)) == (listed.rows, listed.features)
    assert (reading.table.task, len(reading.table.classes)) == (listed.task, listed.classes)
    assert set(reading.left_out.values()) <= {"constant"}
    assert listed.credit


@pytest.mark.parametrize("name", ["medium/blood-transfusion", "medium/energy-efficiency"])
def test_a_medium_set_takes_its_collections_defaults(cli, name):
    collection = f"medium-{bundled_sets()[name].task.name}"
    assert name in collections()[collection].names
    record = cli("suite", name, "--stored", "--format", "json").json
    assert (record["settings"]["folds"], record["ranking"]["by_ratio"]) == (3, True)
    assert record["settings"]["metric"] in ("log_loss", "rmse")


def test_a_suite_that_mixes_medium_sets_with_others_takes_the_released_defaults(cli):
    alone = ("--method", "majority", "--baseline", "majority", "--format", "json")
    settings = cli("suite", "medium/blood-transfusion", "uci/iris", *alone).json["settings"]
    assert (settings["folds"], settings["metric"]) == (5, "accuracy")


def test_a_row_of_totals_is_named(cli):
    frame = prices()
    pd.concat([frame, frame[["price"]].sum().to_frame().T]).to_csv("d.csv", index=False)
    cli("inspect", "d.csv", "--target", "PRICE").refused("line 152 is a row of totals")


def test_a_word_that_makes_a_target_classes_is_named(cli):
    prices().assign(price=["oops"] + [number % 20 + 0.5 for number in range(149)]).to_csv("d.csv", index=False)
    assert "only because 'oops' stands among its numbers" in cli("inspect", "d.csv").err
