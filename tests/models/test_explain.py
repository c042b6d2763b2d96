"""`explain`, and a loaded model among scikit-learn's inspection functions."""

import html
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.model_selection import FixedThresholdClassifier

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, InputError, load_model, save_model
from mlpbench.auto_committee.method import METHODS
from mlpbench.auto_committee.recipe import name_of
from mlpbench.core.seeds import Seed
from mlpbench.data.new_rows import NewRows
from mlpbench.models.explaining import explanation, text
from mlpbench.models.explaining.explanation import importances_of, sample_of
from support import FIXTURES

SHOP = "<b>shop</b> $\\x$"
JSON = ("--format", "json", "--out", "here")


def sales(rows, seed):
    rng = np.random.default_rng(seed)
    days, minutes = rng.integers(0, 700, rows), rng.integers(0, 1440, rows)
    X = pd.DataFrame(
        {
            "size": rng.uniform(0, 1, rows),
            SHOP: rng.choice(["<i>web", "_store", "$a^$"], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "at": [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes],
            "noise": rng.normal(size=rows),
        }
    )
    y = 12 * X["size"] + 4 * (X[SHOP] == "<i>web") + 2 * (days > 300) + (minutes < 500) + rng.normal(0, 0.3, rows)
    return X, y.rename("takings")


@pytest.fixture(scope="module")
def regressor():
    return AutoCommitteeRegressor(effort="quick").fit(*sales(1500, 0))


@pytest.fixture
def saved(regressor):
    save_model(regressor, "m")
    for name, (X, y) in (("training.csv", sales(1500, 0)), ("new.csv", sales(2500, 1))):
        X.assign(takings=y).sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(name, index=False)
    X.to_csv("bare.csv", index=False)


@pytest.mark.usefixtures("saved")
def test_the_users_own_columns_are_ranked_and_their_effects_are_the_true_ones(cli):
    found = cli("explain", "m", "new.csv", *JSON).json
    assert list(found["importances"]) == ["size", SHOP, "opened", "at", "noise"]
    # Shuffling a term adds twice its variance to the squared error, and 12·size has a variance of 12.
    assert found["importances"]["size"] + found["loss"] == pytest.approx(np.sqrt(24), rel=0.05)
    assert (found["has_target"], found["is_training_table"], found["used_rows"]) == (True, False, 2042)
    size, shop = found["effects"]["size"], found["effects"][SHOP]
    assert np.polyfit(size["values"], size["answers"]["takings"], 1)[0] == pytest.approx(12, rel=0.05)
    by_shop = dict(zip(shop["values"], shop["answers"]["takings"], strict=True))
    assert by_shop["<i>web"] - by_shop["_store"] == pytest.approx(4, rel=0.05)

    page = Path("here/explanation.html").read_text(encoding="utf-8")
    assert (html.escape(SHOP) in page, "<b>" in page, "<i>" in page) == (True, False, False)
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 2
    assert sorted(path.name for path in Path("here").glob("*.png")) == ["effects.png", "importances.png"]


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(("file", "said"), [("bare.csv", "lacks the target"), ("training.csv", "training table")])
def test_it_says_when_the_file_lacks_the_target_or_is_the_training_table(cli, file, said):
    out = " ".join(cli("explain", "m", file).out.split())
    assert out.startswith("The model rests most on 'size'")
    assert [words for words in ("lacks the target", "training table") if words in out] == [said]
    assert "rises from" in out


@pytest.mark.usefixtures("saved")
def test_too_few_rows_to_shuffle_are_refused(cli):
    pd.read_csv("new.csv")[:3].to_csv("few.csv", index=False)
    cli("explain", "m", "few.csv").refused("10 rows")


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_released_model_can_be_explained(path, monkeypatch):
    monkeypatch.setattr(explanation, "SHUFFLES", 2)
    monkeypatch.setattr(explanation, "MAIN_COLUMNS", 2)
    model, rng = load_model(path), np.random.default_rng(0)
    values = np.column_stack([rng.integers(len(column.levels or "12345"), size=20) for column in model.schema.columns])
    found = explanation.explain(model, NewRows(values.astype(float), None, []), Seed(0), warnings.warn)
    assert len(text.as_json(found)["importances"]) == len(model.schema.columns)
    assert ("cannot tell whether" in text.importance_table(found).notes[-1]) == ("format-4" not in path.parts)


def test_a_rare_category_that_stands_out_is_shown_and_close_numbers_are_told_apart(cli):
    rng = np.random.default_rng(0)
    zones = np.where(rng.random(1500) < 0.02, "rare", rng.choice(list("abcdefghijklmnop"), 1500))
    X = pd.DataFrame({"zone": zones, "latitude": 52.52 + rng.uniform(0, 0.001, 1500), "noise": rng.normal(size=1500)})
    y = 20_000 + 8 * (zones == "rare") + 3000 * (X["latitude"] - 52.52) + rng.normal(0, 0.1, 1500)
    save_model(AutoCommitteeRegressor(effort="quick").fit(X, y.to_numpy()), "m")
    X.to_csv("d.csv", index=False)
    out = " ".join(cli("explain", "m", "d.csv").out.split())
    assert "for rare" in out
    assert re.search(r"rises from 20000\.?\d* at 52\.5200\d+ to 2000[23]\.?\d* at 52\.5209", out)
    assert ("'noise'" in out, "'class'" in out) == (False, False)


def test_classes_are_explained_by_their_log_loss(cli):
    cli("train", FIXTURES / "pets.csv", "--out", "m", "--effort", "quick")
    found = cli("explain", "m", FIXTURES / "pets.csv", *JSON).json
    assert (found["measure"], found["is_training_table"]) == ("rise in log-loss", True)
    effect = next(iter(found["effects"].values()))
    np.testing.assert_allclose(np.sum(list(effect["answers"].values()), axis=0), 1)


@pytest.mark.usefixtures("saved")
def test_a_loaded_regressor_is_inspected_as_its_estimator_is(regressor):
    (X, y), loaded = sales(200, 2), load_model("m")
    ours, theirs = (permutation_importance(one, X, y, n_repeats=1, random_state=0) for one in (loaded, regressor))
    np.testing.assert_allclose(ours.importances, theirs.importances)
    ours, theirs = (partial_dependence(one, X, ["size"], grid_resolution=3) for one in (loaded, regressor))
    np.testing.assert_allclose(ours["average"], theirs["average"])
    with pytest.raises(InputError, match="cannot be fitted"):
        loaded.fit(X, y)


def test_a_loaded_classifier_scores_a_files_labels_as_pandas_reads_them(cli):
    X, y = sales(400, 0)
    X, y = X[["size", "noise"]], (y > 8).astype(int)
    X.assign(y=y).to_csv("d.csv", index=False)
    cli("train", "d.csv", "--out", "m", "--effort", "quick")
    loaded = load_model("m")
    assert loaded.score(X, y) == (loaded.predict(X).astype(int) == y).mean() > 0.8
    assert permutation_importance(loaded, X, y, n_repeats=1, random_state=0).importances_mean.argmax() == 0
    low, high = partial_dependence(loaded, X, ["size"], grid_resolution=2)["average"][0]
    assert (low < 0.2, high > 0.8) == (True, True)
    lowered = FixedThresholdClassifier(FrozenEstimator(loaded), threshold=0.1).fit(X, y.astype(str))
    assert ((lowered.predict(X) == "1") == (loaded.predict_proba(X)[:, 1] >= 0.1)).all()
    np.testing.assert_array_equal(
        AutoCommitteeClassifier(effort="quick").fit(X, y).predict_proba(X), loaded.predict_proba(X)
    )


def test_shares_have_a_readable_key_for_each_kind(regressor):
    assert all(re.match("(wide )?(nets|trees) ", key) for key in regressor.shares_)
    for method in METHODS:
        assert len(set(map(name_of, method.recipe.kinds))) == len(method.recipe.kinds)


def test_the_sample_has_a_very_rare_class_and_weighs_it_as_the_file_does():
    labels = np.zeros(100_000, int)
    labels[-20:] = 1
    sample = sample_of(labels, 2000, Seed(1))
    assert labels[sample.rows].sum() == 20
    assert np.average(labels[sample.rows], weights=sample.weights) == pytest.approx(0.0002)
    assert (sample.rows[:2000] > 50_000).mean() == pytest.approx(0.5, abs=0.05)  # and not the first rows
    assert (sample_of(labels[:, None] * 1e6, 2000, Seed(1)).rows >= 99_980).sum() == 20


def test_among_very_many_columns_those_that_matter_are_found_in_few_passes():
    values, passes = np.random.default_rng(0).normal(size=(50, 3000)), []

    def loss(rows):
        passes.append(1)
        return float(np.abs((rows - values)[:, [7, 2999]] @ [1, 3]).mean())

    means = importances_of(values, values, loss, Seed(0)).mean(axis=1)
    assert (np.argsort(-means)[:2].tolist(), np.count_nonzero(means), len(passes) < 1010) == ([2999, 7], 2, True)


def test_rows_without_a_target_do_not_count(cli):
    x = np.random.default_rng(0).normal(size=(200, 2))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where(x[:, 0] > 0, "p", "q")})
    table.to_csv("all.csv", index=False)
    cli("train", "all.csv", "--out", "m", "--effort", "quick")
    table[100:].to_csv("half.csv", index=False)
    table.assign(y=table.y.where(table.index >= 100)).to_csv("blank.csv", index=False)
    half, blank = (cli("explain", "m", file, "--format", "json").json for file in ("half.csv", "blank.csv"))
    assert (blank["loss"], blank["importances"]) == (half["loss"], half["importances"])
