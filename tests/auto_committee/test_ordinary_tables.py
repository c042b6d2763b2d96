"""Tables as people have them: long tails, trends, new categories and light rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import mean_tweedie_deviance

import mlpbench
from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor
from mlpbench.auto_committee.fold_data import Targets
from mlpbench.auto_committee.stacking import best_weights

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def long_tailed(kind, rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    means = np.exp(1.2 * x[:, 0] + 0.7 * x[:, 1])
    y = {
        "prices": 1000 * means * rng.lognormal(-0.02, 0.2, rows),
        "counts": rng.poisson(means).astype(float),
        "claims": rng.gamma(2 * rng.poisson(means / 2), 500),
    }[kind]
    return x, y, means * {"prices": 1000, "counts": 1, "claims": 500}[kind]


@pytest.mark.parametrize("kind", ["prices", "counts", "claims"])
def test_a_long_tailed_target_is_answered_in_proportion_and_keeps_its_total(kind):
    x, y, means = long_tailed(kind, 3000)
    model = AutoCommitteeRegressor().fit(x[:1000], y[:1000])
    answers, means = model.predict(x[1000:]), means[1000:]
    misses, is_small = np.abs(answers / means - 1), means < np.median(means)
    assert answers.min() > 0
    assert max(np.median(misses[is_small]), np.median(misses[~is_small])) < 0.3
    assert answers.sum() == pytest.approx(means.sum(), rel=0.12)
    assert model.oof_prediction_.sum() == pytest.approx(y[:1000].sum(), rel=0.01)
    assert 0 < model.predict([[1e12, 0, 0]])[0] < 6 * y[:1000].max()
    mlpbench.save_model(model, "m")
    assert mlpbench.load_model("m").predict(x[1000:]).tolist() == answers.tolist()


def test_a_target_that_was_never_negative_gets_no_negative_answer():
    x = np.random.default_rng(0).uniform(-1, 2, size=(600, 2))
    y = np.maximum(x[:, 0], 0)
    assert AutoCommitteeRegressor().fit(x[:300], y[:300]).predict(x[300:]).min() == 0


def test_the_tweedie_loss_is_half_the_deviance_and_stacking_finds_its_minimum():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=5000)
    y, scores = rng.poisson(np.exp(logs)), (logs + rng.normal(0, [[0.3], [0.6]], (2, 5000)))[:, :, None]
    targets = Targets.of_numbers(y, np.ones(5000), 1.5)

    def deviance(weights):
        return mean_tweedie_deviance(y, np.exp(weights @ scores[:, :, 0]), power=1.5)

    assert targets.loss(scores[0]) == pytest.approx(2500 * deviance(np.array([1, 0])), rel=1e-5)
    assert best_weights(scores, targets) == pytest.approx(minimize(deviance, [0.5, 0.5]).x, abs=0.005)


def series(days, level):
    rng, t = np.random.default_rng(0), np.arange(days)
    X = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=days), "x": rng.normal(size=days)})
    return X, level(t) + 3 * X["x"] + rng.normal(size=days)


@pytest.mark.parametrize(
    ("days", "level"),
    [(400, lambda t: 100 + t / 2), (900, lambda t: 500 - t / 4 + 30 * np.sin(2 * np.pi * t / 365.25))],
    ids=["a line", "with seasons"],
)
def test_later_dates_continue_a_clear_trend_but_not_for_ever(days, level):
    X, y = series(days + 200, level)
    model = AutoCommitteeRegressor().fit(X[:days], y[:days])
    assert np.sqrt(np.mean((model.predict(X[days:]) - y[days:]) ** 2)) < 5
    absurd = X[:1].assign(day=pd.Timestamp("2250-01-01"))
    assert abs(model.predict(absurd)[0] - y[days]) < 2.5 * np.ptp(y[:days])


def test_growth_by_a_share_goes_on_too():
    X, _ = series(460, np.zeros_like)
    y = np.exp(np.arange(460) / 80 + X["x"] / 5)
    assert np.median(AutoCommitteeRegressor().fit(X[:400], y[:400]).predict(X[400:]) / y[400:]) == pytest.approx(1, 0.1)


@pytest.mark.parametrize(
    ("days", "level"),
    [
        (400, np.zeros_like),
        (900, lambda t: 20.0 * (t > 350)),
        (400, lambda t: np.minimum(t, 200) / 5),
        (180, lambda t: t / 9),
    ],
    ids=["noise", "a step", "a plateau", "half a year"],
)
def test_what_no_backtest_bears_out_levels_off(days, level):
    X, y = series(days, level)
    model = AutoCommitteeRegressor(effort="quick").fit(X, y)
    later = pd.DataFrame({"day": X["day"].iloc[-1] + pd.to_timedelta(np.arange(300, 400), "D"), "x": 0.0})
    assert model.predict(later).mean() == pytest.approx(level(np.array([days]))[0], abs=4)


def test_an_input_that_follows_the_time_invents_no_trend():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"day": pd.date_range("2010-01-01", periods=120, freq="MS"), "size": 3.0 * np.arange(120)})
    X["size"] += (noise := rng.normal(size=120))
    assert AutoCommitteeRegressor(effort="quick").fit(X, noise).score(X, noise) > 0


def test_a_class_that_took_over_does_not_fall_back_at_new_year():
    X, y = series(450, lambda t: (t - 150) / 10)
    assert AutoCommitteeClassifier().fit(X[:300], y[:300] > 0).predict(X[370:]).mean() > 0.95


@pytest.mark.parametrize("categories", [4, 300])
def test_an_unseen_category_is_no_blank(categories):
    rng = np.random.default_rng(0)
    extras = pd.Series(rng.integers(categories, size=600)).map("mix{}".format).where(rng.random(600) < 0.7)
    X = pd.DataFrame({"size": rng.normal(size=600), "extras": extras})
    model = AutoCommitteeRegressor().fit(X, 10 + X["size"] - 6 * extras.isna())
    assert model.predict(pd.DataFrame({"size": 0.0, "extras": ["new", None]})) == pytest.approx([10, 4], abs=0.5)


def test_values_over_many_decades_stay_apart():
    logs = np.random.default_rng(0).uniform(-30, 0, 700)
    x, y = 10 ** logs[:, None], (logs < -22) | (logs > -18)
    assert AutoCommitteeClassifier().fit(x[:450], y[:450]).score(x[450:], y[450:]) > 0.98


def test_light_rows_count_little_in_category_means():
    rng = np.random.default_rng(0)
    site, effects, is_light = rng.integers(150, size=1500), rng.normal(0, 4, 150), np.arange(1500) % 2 == 0
    X = pd.DataFrame({"site": [f"s{one}" for one in site], "x": rng.normal(size=1500)})
    y = effects[site] + X["x"]
    model = AutoCommitteeRegressor().fit(X[:1200], np.where(is_light, -y, y)[:1200], np.where(is_light, 0.01, 4)[:1200])
    assert model.score(X[1200:], y[1200:]) > 0.85


def test_the_limit_on_classes_holds_in_python():
    with pytest.raises(mlpbench.InputError, match="101 classes"):
        AutoCommitteeClassifier().fit(np.arange(505)[:, None], np.arange(505) // 5)


def test_a_missing_duration_is_no_target():
    y = pd.to_timedelta([*range(29), None], "s").to_series()
    with pytest.raises(mlpbench.InputError, match="NaT"):
        AutoCommitteeRegressor().fit(np.arange(30)[:, None], y)
