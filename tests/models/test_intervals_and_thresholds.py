"""How sure a number is, and from which probability on a rare class is answered."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, InputError, load_model, save_model
from mlpbench.models.intervals import Intervals
from support import FIXTURES

RELEASED = FIXTURES / "format-3"
QUICK = ("--effort", "quick", "--out", "m", "--quiet")


def prices(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, np.exp(X["a"] + 0.4 * rng.normal(size=rows)).rename("price")


def frauds(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, pd.Series(np.where(X["a"] + rng.logistic(size=rows) > 3.2, "fraud", "ok"), name="kind")


def table(outcome):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.fixture(scope="module")
def regressor():
    return AutoCommitteeRegressor(effort="quick").fit(*prices(3000, 0))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.97])
def test_intervals_cover_every_fifth_and_widen_with_the_noise(regressor, coverage):
    X, y = prices(10_000, 1)
    predicted, (lower, upper) = regressor.predict(X), regressor.predict_interval(X, coverage).T
    order = np.argsort(predicted)
    fifths = ((lower <= y) & (y <= upper)).to_numpy()[order].reshape(5, -1).mean(axis=1)
    assert fifths.mean() == pytest.approx(coverage, abs=0.03)
    assert fifths.min() > coverage - 0.06
    widths = (upper - lower)[order].reshape(5, -1).mean(axis=1)
    assert widths[-1] > 8 * widths[0]
    assert ((lower >= 0) & (lower <= predicted) & (predicted <= upper)).all()


def test_the_ends_are_the_order_statistics_of_conformal_prediction():
    errors = np.arange(-49.0, 50)  # of 99, the fifth from each end leaves 5% of new ones outside
    intervals = Intervals.fit(10 + errors, np.full(99, 10.0), errors)
    np.testing.assert_allclose(intervals.around(np.array([10.0]), np.zeros((1, 1)), 0.9), [[-35, 55]])
    assert (
        Intervals.fit(10 + errors, np.full(99, 10.0), np.arange(3.0)).around(np.array([10.0]), np.zeros((1, 1)), 0.9)[
            0, 0
        ]
        == 0
    )
    with pytest.raises(InputError, match=r"at most 0\.98"):
        intervals.around(np.array([10.0]), np.zeros((1, 1)), 0.99)


def test_where_most_targets_are_zero_intervals_start_there():
    X, y = prices(4000, 0)
    y = y.where(np.random.default_rng(1).random(len(y)) < 0.3, 0)
    lower, upper = AutoCommitteeRegressor(effort="quick").fit(X[:1500], y[:1500]).predict_interval(X[1500:]).T
    assert (lower == 0).all()
    assert 0.88 < (y[1500:] <= upper).mean() < 0.94


def test_a_file_a_pickle_and_the_command_give_the_estimators_intervals(cli, regressor):
    X, y = prices(50, 2)
    X.assign(price=y).to_csv("new.csv", index=False)
    save_model(regressor, "m")
    expected, outcome = regressor.predict_interval(X), cli("predict", "m", "new.csv", "--interval", 0.9)
    for model in (load_model("m"), pickle.loads(pickle.dumps(regressor))):
        np.testing.assert_array_equal(model.predict_interval(X), expected)
    assert list(table(outcome)) == ["predicted", "lower", "upper"]
    np.testing.assert_allclose(table(outcome)[["lower", "upper"]], expected, rtol=1e-12)
    assert f"hold {y.between(*expected.T).mean():.1%}" in outcome.err


def test_a_plain_net_has_intervals_too(cli):
    for name, (X, y) in (("d.csv", prices(1500, 0)), ("new.csv", prices(3000, 1))):
        X.assign(price=y).to_csv(name, index=False)
    cli("train", "d.csv", "--method", "mlp", "--hidden", 4, "--max-epochs", 30, "--out", "m")
    answers = table(cli("predict", "m", "new.csv", "--interval", 0.8))
    assert y.between(answers["lower"], answers["upper"]).mean() == pytest.approx(0.8, abs=0.06)


def test_in_time_order_intervals_rest_on_the_latest_rows(cli):
    rng, days = np.random.default_rng(0), pd.date_range("2015-01-01", periods=2600)
    X = pd.DataFrame({"day": days, "a": rng.normal(size=len(days))})
    y = X["a"] + rng.normal(size=len(days)) * np.where(X.index < 1400, 0.1, 1)
    X.assign(y=y)[:2000].to_csv("d.csv", index=False)
    cli("train", "d.csv", *QUICK)
    for model in (load_model("m"), AutoCommitteeRegressor().fit(X[:2000], y[:2000])):
        assert y[2000:].between(*model.predict_interval(X[2000:]).T).mean() == pytest.approx(0.9, abs=0.08)


def test_what_cannot_have_an_interval_says_why(cli, regressor):
    cli("predict", RELEASED / "models/auto-flats.model", "any.csv", "--interval", 0.9).refused("train it again")
    cli("predict", RELEASED / "models/auto-orchards.model", "any.csv", "--interval", 0.9).refused("classes")
    cli("predict", "m", "any.csv", "--interval", 90).refused("--interval")
    with pytest.raises(InputError, match="between 0 and 1"):
        regressor.predict_interval(prices(5, 0)[0], 90)


def test_train_shows_thresholds_for_a_rare_class_and_predict_applies_one(cli):
    for name, (X, y) in (("d.csv", frauds(3000, 0)), ("new.csv", frauds(2000, 1))):
        X.assign(kind=y).to_csv(name, index=False)
    trained = cli("train", "d.csv", *QUICK)
    assert ("predict --threshold" in trained.out, "--class-weight" in trained.out) == (True, False)
    shown = cli("train", "d.csv", "--test", "new.csv", *QUICK, "--format", "json").json["thresholds"]
    plain, lowered = (table(cli("predict", "m", "new.csv", *more)) for more in ((), ("--threshold", 0.1)))
    is_flagged, is_fraud = lowered["predicted"] == "fraud", y == "fraud"
    assert is_flagged.equals(plain["p_fraud"] >= 0.1)
    assert lowered["p_fraud"].equals(plain["p_fraud"])
    assert next(one for one in shown if one["threshold"] == 0.1) == pytest.approx(
        {
            "threshold": 0.1,
            "flagged": is_flagged.sum(),
            "precision": 100 * is_fraud[is_flagged].mean(),
            "recall": 100 * is_flagged[is_fraud].mean(),
        }
    )
    cli("predict", "m", "new.csv", "--threshold", 0.1, "--reject-below", 0.8).refused("drop one")


@pytest.mark.parametrize(
    ("model", "words"),
    [("auto-flats", "estimates numbers"), ("auto-orchards", "two classes"), ("mlp_wide-repeats", "again")],
)
def test_a_threshold_needs_two_classes_and_to_know_the_rarer(cli, model, words):
    cli("predict", RELEASED / f"models/{model}.model", "any.csv", "--threshold", 0.2).refused(words)


def test_scikit_learns_threshold_classifiers_work_with_ours():
    (X, y), ours = frauds(1000, 0), AutoCommitteeClassifier(effort="quick")
    fixed = FixedThresholdClassifier(ours, threshold=0.1, pos_label="fraud").fit(X, y)
    assert ((fixed.predict(X) == "fraud") == (fixed.predict_proba(X)[:, 0] >= 0.1)).all()
    assert 0.01 < TunedThresholdClassifierCV(ours, cv=2).fit(X, y == "fraud").best_threshold_ < 0.3
