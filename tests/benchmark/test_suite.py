"""`suite`, and what it shares with `compare`: outside estimators, folds, groups, metrics and resuming."""

import json
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import mlpbench
from mlpbench.benchmark import execution
from mlpbench.benchmark.fold_results import evaluate
from mlpbench.benchmark.outside.importing import Given
from mlpbench.benchmark.outside.loading import outside_method
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.folds import assign_folds
from mlpbench.core.metrics import CLASSIFICATION
from mlpbench.core.seeds import Seed
from mlpbench.data.datasets.collections import bundled_sets, collections
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.methods.smoothing import second_training
from mlpbench.nets.net import Schedule
from mlpbench.registry import METHODS, family_of
from support import COMMAND, FIXTURES, OWN_ESTIMATORS, runs_of

QUICK = ("--max-epochs", 20, "--folds", 3, "--format", "json", "--out", "here")
TWO_SETS = ("suite", "uci/iris", "uci/haberman", "--method", "logistic", *QUICK)


@pytest.fixture(autouse=True)
def own_estimators():
    Path("mine.py").write_text(OWN_ESTIMATORS)


@pytest.fixture
def trained(monkeypatch):
    """The methods that really trained, once for each run."""
    names = []

    def noting(evaluate):
        return lambda method, *more: names.append(method.name) or evaluate(method, *more)

    for name in ("evaluate", "evaluate_outside"):
        monkeypatch.setattr(execution, name, noting(getattr(execution, name)))
    return names


@pytest.mark.parametrize("name", collections()["uci"].names)
def test_each_bundled_set_has_its_listed_size_and_a_credit(name):
    table, listed = load_table(name), bundled_sets()[name]
    assert (len(table), len(table.columns), len(table.classes)) == (listed.rows, listed.features, listed.classes)
    assert np.bincount(table.labels).min() >= 5
    assert listed.credit


def test_the_collections_have_their_sizes_and_every_command_takes_a_name(cli):
    assert [len(one.sets) for one in collections().values()] == [40, 18, 26, 20, 20, 17, 9, 8, 13, 7, 6]
    assert len(cli("datasets", "--format", "json").json) == 76
    assert "medium-regression" in cli("datasets").out
    assert cli("inspect", "uci/wine", "--format", "json").json["classes"] == {"1": 59, "2": 71, "3": 48}
    swept = cli(
        "sweep", "--dataset", "uci/haberman", "--grid", "quick", "--runs", 1, "--max-epochs", 5, "--out", "here"
    )
    assert (swept.out.startswith("The winner on uci/haberman"), cli("check", "here").code) == (True, 0)


def test_the_output_opens_with_the_answer_and_ranks_one_rule_of_each_committee(cli):
    record = cli(*TWO_SETS, "--method", "init", "--method", "majority", "--estimator", "mine=mine.py:Nearest").json
    assert set(record["ranking"]["mean_ranks"]) == {"mlp", "logistic", "init/probability", "mine"}
    assert sum(record["ranking"]["mean_ranks"].values()) == 10
    assert "too few datasets" in cli("show", "here").out.split("\n\n")[0].replace("\n", " ")
    for form in ("markdown", "latex", "csv", "html"):
        assert "mine" in cli("show", "here", "--format", form).out
    assert {"critical-difference.png", "score-time.pdf"} <= {path.name for path in Path("here").iterdir()}
    assert len(cli(*TWO_SETS, "--method", "init", "--all-rules").json["ranking"]["mean_ranks"]) == 8


def test_a_suites_cells_are_those_of_compare_from_a_name_a_file_or_arrays(cli):
    ours = {key[1:]: runs for key, runs in runs_of(cli(*TWO_SETS).json).items() if key[0] == "uci/haberman"}
    X, y = mlpbench.read_table("uci/haberman")
    X.assign(y=y).to_csv("copy.csv", index=False)
    options = ("--method", "logistic", "--patience", 50, *QUICK[:-2])
    records = [cli("compare", "uci/haberman", *options).json, cli("compare", "copy.csv", "--text", 1, *options).json]
    from_arrays = mlpbench.compare(X, y, methods=["logistic"], folds=3, max_epochs=20, patience=50)
    for record in (*records, json.loads(from_arrays.to_json())):
        assert {key[1:]: runs for key, runs in runs_of(record).items()} == ours


@pytest.mark.parametrize("dataset", ["uci/haberman", "uci/glass"])
def test_every_metric_is_scikit_learns_on_the_predictions_file(cli, dataset):
    record = cli("compare", dataset, "--method", "forest", "--repeats", 2, *QUICK).json
    table, ours = load_table(dataset), runs_of(record)
    frame = pd.read_csv("here/predictions.csv.gz", dtype={"label": str, "predicted": str})
    assert frame.label.tolist() == [table.classes[label] for label in table.labels[frame.row]]
    assert frame.groupby(["method", "row"]).size().tolist() == [2] * 2 * len(table)
    names = sorted(table.classes)
    for (method, run), rows in frame.groupby(["method", "run"]):
        chances = rows[[f"p_{name}" for name in names]].to_numpy()
        expected = {
            "accuracy": 100 * metrics.accuracy_score(rows.label, rows.predicted),
            "balanced_accuracy": 100 * metrics.balanced_accuracy_score(rows.label, rows.predicted),
            "f1_macro": 100 * metrics.f1_score(rows.label, rows.predicted, average="macro"),
            "auc": 100
            * metrics.roc_auc_score(rows.label, chances if len(names) > 2 else chances[:, 1], multi_class="ovr"),
            "log_loss": metrics.log_loss(rows.label, chances),
        }
        assert {name: ours[dataset, method, name][run] for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("split", [("uci/iris", "--folds", 5), ("ripley", "--runs", 3)])
def test_the_metric_and_the_baseline_decide_the_verdict(cli, split):
    options = ("--metric", "log_loss", "--baseline", "majority", "--method", "logistic", "--format", "json")
    record = cli("compare", *split, *options).json
    (difference,) = (cell for cell in record["cells"] if cell["metric"] == "difference")
    assert (list(record["methods"]), difference["verdict"]) == (["majority", "logistic"], "helps")
    assert difference["interval"][0] < difference["mean"] < difference["interval"][1] < 0


@pytest.mark.parametrize(
    "method", {family_of(name): name for name in METHODS if CLASSIFICATION in METHODS[name].tasks}.values()
)
def test_corrupting_the_test_rows_changes_nothing_that_is_learnt(method):
    table = load_table("uci/hepatitis")  # text, numbers and missing cells
    setup = TableSetup(dataset="", split="random", schedule=Schedule(0.01, 8))
    honest = Splits(table, setup, 0, folds=3)
    values = table.values.copy()
    values[honest.test_rows(1)] = 1e4
    x = honest.of_run(1).test.x
    first, second = (
        evaluate(METHODS[method], Run(splits.of_run(1).trial, SearchSpace(learning_rates=(0.001, 0.01))), x)
        for splits in (honest, replace(honest, table=replace(table, values=values)))
    )
    assert (first.report.failure, first.report.selected) == (None, second.report.selected)
    np.testing.assert_array_equal(first.probabilities, second.probabilities)


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_even_and_stratified_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    labels, groups = rng.integers(3, size=200), rng.integers(rng.integers(5, 60), size=200)
    counts = pd.crosstab(assign_folds(labels, 5, Seed(seed)), labels)
    assert (counts.max() - counts.min()).max() <= 1
    by_group = pd.crosstab(groups, assign_folds(labels, 5, Seed(seed), groups))
    assert (by_group.shape[1], set((by_group > 0).sum(axis=1))) == (5, {1})


@pytest.mark.parametrize("folds", [None, 4])
def test_a_group_stays_on_one_side_of_the_test_and_of_the_holdout(folds):
    groups = np.arange(150) // 3
    table = replace(load_table("uci/iris"), values=np.tile(groups[:, None], 4).astype(float), groups=groups)
    split = Splits(table, TableSetup(dataset="", split="random", standardise=False), 0, folds).of_run(1)
    sides = [set(rows.x[:, 0]) for rows in (split.trial.train, split.trial.validation, split.test)]
    assert sum(map(len, sides)) == len(set.union(*sides)) == 50


def test_groups_stop_twins_from_scoring_on_noise(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)).round(4), columns=list("abc")).assign(
        who=range(60), y=["p", "q"] * 30
    )
    pd.concat([frame] * 4).to_csv("twins.csv", index=False)
    command = ("compare", "twins.csv", "--split-twins", "--baseline", "forest", "--method", "forest", *QUICK[:-2])
    leaky, grouped = (cli(*command, option, "who").json["cells"][0]["mean"] for option in ("--ignore", "--group"))
    assert grouped < 70 < 90 < leaky
    cli(*command, "--group", "who", "--folds", 61).refused("60 groups", "61 folds")


def test_an_outside_estimator_gets_all_training_rows_one_thread_and_a_seed(cli):
    record = cli("compare", "uci/iris", "--method", "mlp", "--estimator", "spy=mine.py:Spy", *QUICK, "--jobs", 2).json
    assert "All the training rows, encoded as for the nets, go to spy." in record["notes"]["compare"]
    seen = [json.loads(line) for line in Path("seen.txt").read_text().splitlines()]
    assert [(rows, jobs, threads) for rows, jobs, threads, _ in seen] == [(100, 1, 1)] * 3
    assert len({seed for *_, seed in seen} - {None}) == 3


def test_a_failure_is_recorded_and_ranks_last_and_the_rest_goes_on(cli):
    record = cli(*TWO_SETS, "--estimator", "picky=mine.py:BinaryOnly").json
    (failure,) = record["failures"]
    assert (failure["dataset"], failure["method"], failure["message"]) == ("uci/iris", "picky", "ValueError: two only")
    assert record["ranking"]["mean_ranks"]["picky"] >= 2
    assert "ranks last" in cli("show", "here").out


def test_only_a_new_method_or_a_changed_estimator_trains_again(cli, trained):
    mine = ("--estimator", "mine=mine.py:Nearest", "--resume", "--jobs", 1)  # each worker takes seconds to start
    first = runs_of(cli(*TWO_SETS, *mine).json)
    trained.clear()
    assert first.items() < runs_of(cli(*TWO_SETS, *mine, "--method", "edr").json).items()
    assert trained == ["edr"] * 6
    trained.clear()
    Path("mine.py").write_text(OWN_ESTIMATORS.replace("argmin", "argmax"))
    changed = runs_of(cli(*TWO_SETS, *mine, "--method", "edr").json)
    assert (trained, changed["uci/iris", "mine", "accuracy"]) == (["mine"] * 6, [0, 0, 0])
    (earlier,) = Path("here").glob("earlier-*.json")
    assert first.items() < runs_of(json.loads(earlier.read_text())).items()


def test_after_kill_9_the_same_command_ends_with_the_same_numbers(cli, trained):
    command = ["suite", "uci/iris", "uci/wine", "--method", "edr", "--patience", "800", "--format", "json"]
    with subprocess.Popen([*COMMAND, *command, "--out", "here", "--jobs", "1", "--quiet"]) as process:
        while len(list(Path("here").rglob("*.checkpoint"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    resumed = runs_of(cli(*command, "--out", "here").json)
    assert 0 < len(trained) <= 17
    assert resumed == runs_of(cli(*command, "--out", "whole").json)


def test_check_asks_for_the_estimator_again_and_notices_a_change(cli):
    mine = ("--estimator", "mine=mine.py:Nearest", "--jobs", 1)  # each worker takes seconds to start
    assert cli(*TWO_SETS, *mine).json["settings"]["estimators"]["mine"]["params"]["estimator"] == "Nearest"
    cli("check", "here").refused("--estimator mine=")
    assert cli("check", "here", *mine).code == 0
    Path("mine.py").write_text(OWN_ESTIMATORS.replace("argmin", "argmax"))
    assert cli("check", "here", *mine).code == 1


def test_an_unreadable_file_in_a_folder_is_named_and_mending_it_costs_no_work(cli, trained):
    Path("tables").mkdir()
    Path("tables/pets.csv").write_bytes((FIXTURES / "pets.csv").read_bytes())
    Path("tables/trees.csv").write_text("x,y\n1,a\n2\n")
    command = ("suite", "tables", "--method", "mlp", *QUICK[:-2])
    outcome = cli(*command)
    assert ("tables/trees.csv is left out" in outcome.err, outcome.json["failures"][0]["dataset"]) == (
        True,
        "tables/trees.csv",
    )
    Path("tables/trees.csv").write_bytes((FIXTURES / "format-1/reruns/trees.csv").read_bytes())
    assert (cli(*command).json["ranking"]["datasets"], len(trained)) == (2, 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("suite uci/iris --estimator a=absent.py:Mine", "absent.py"),
        ("suite uci/iris --estimator a=mine.py:Absent", "Absent"),
        ("suite uci/iris --estimator mine.py", "LABEL=MODULE:NAME"),
        ("suite uci/iris --estimator a=sklearn.linear_model:Ridge", "regressor"),
        ("suite uci/iris --estimator a=pathlib:Path", "no scikit-learn classifier"),
        ("suite uci/iris --estimator mlp=mine.py:Nearest", "needs for the baseline"),
        ("suite uci/iris --estimator mlp=mine.py:Nearest --baseline forest", "needs for the training of mlp_st"),
        ("suite uci/iris --estimator init=mine.py:Nearest --baseline init/vote", "needs for the baseline"),
        ("suite uci/iris --estimator init=mine.py:Nearest --method smoothed", "training of smoothed/best"),
        ("suite uci/iris --estimator a=mine.py:Nearest --estimator a=mine.py:Spy", "taken"),
        ("suite uci/iris --estimator a=mine.py:Nearest --metric auc", "predict_proba"),
        ("suite uci/iris --runs 2 --folds 2", "--runs"),
        ("suite uci/iris --method svm", "mlpbench methods"),
        ("suite uci/iris --baseline svm", "--baseline"),
        ("suite uci/irish", "mlpbench datasets"),
        ("suite empty", "empty"),
        ("compare uci/iris --repeats 2", "--folds"),
        ("compare uci/iris --folds 151", "150 rows"),
        ("compare uci/iris --folds 100 --metric auc", "only one class"),
        ("reproduce beyond --dataset ripley", "UCI"),
    ],
)
def test_bad_input_gets_one_line_before_any_training(cli, trained, arguments, cause):
    Path("empty").mkdir()
    cli(*arguments.split()).refused(cause)
    assert (trained, Path("runs").exists()) == ([], False)


def test_python_takes_arrays_and_refuses_what_the_command_line_does():
    X, y = mlpbench.read_table("uci/iris")
    tables = {"whole": (X, y), "half": (X.to_numpy()[:, :2], y.tolist())}
    record = mlpbench.suite(tables, methods=[], estimators={"bayes": GaussianNB}, hidden=3, max_epochs=20)
    assert (record.ranking.datasets, record.methods["mlp"].candidates["n"]) == (2, [3])
    assert not Path("runs").exists()
    with pytest.raises(mlpbench.InputError, match="regressor"):
        mlpbench.compare(X, y, estimators={"line": LinearRegression()})
    with pytest.raises(mlpbench.InputError, match="metric"):
        mlpbench.compare(X, y, metric="joy")


def test_past_the_cap_a_run_learns_from_a_stratified_sample_and_tests_all_its_rows():
    table, setup = load_table("uci/iris"), TableSetup(dataset="", split="random")
    capped, whole = (Splits(table, setup, 0, 5, cap).of_run(2) for cap in (30, None))
    assert np.bincount(capped.trial.all_rows().labels).tolist() == [10, 10, 10]
    assert set(capped.rows) < set(whole.rows)
    assert capped.test.labels.tolist() == whole.test.labels.tolist()


def test_a_method_that_does_not_suit_a_dataset_is_skipped_there_and_not_ranked(cli, monkeypatch):
    monkeypatch.setattr(second_training, "MAX_TARGETS", 250)  # iris has 100 × 3 targets, and haberman 204 × 1
    record = cli(*TWO_SETS, "--method", "mlp_st").json
    assert {dataset for dataset, method, _ in runs_of(record) if method == "mlp_st"} == {"uci/haberman"}
    assert set(record["ranking"]["mean_ranks"]) == {"mlp", "logistic"}
    assert record["failures"] == []
    cli("compare", "uci/iris", "--baseline", "mlp_st").refused("does not suit", "limit of 250")


def test_an_estimator_inside_a_grid_is_part_of_the_signature():
    def signature(c):
        return outside_method(
            Given("search", GridSearchCV(Pipeline([("model", SVC())]), {"model": [SVC(C=c)]}))
        ).signature

    assert signature(1) == signature(1) != signature(2)


@pytest.mark.parametrize("label", ["forest", "init", "mlp"])
def test_a_label_shadows_a_method_that_the_run_does_not_need(cli, label):
    options = ("--estimator", f"{label}=sklearn.dummy:DummyClassifier", "--method", label, "--baseline", "majority")
    runs = runs_of(cli("compare", "uci/iris", *options, "--folds", 2, "--format", "json").json)
    assert {method for _, method, _ in runs} == {label, "majority"}
    assert runs["uci/iris", label, "accuracy"] == runs["uci/iris", "majority", "accuracy"]
