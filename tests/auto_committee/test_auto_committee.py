"""The strong committee, as its two estimators."""

import os
import platform
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, InputError, load_model, save_model
from mlpbench.auto_committee.fold_data import Targets
from mlpbench.auto_committee.inner_folds import TrainingData, assign_member_folds
from mlpbench.auto_committee.method import AUTO_COMMITTEES
from mlpbench.auto_committee.stacking import PRIOR_ROWS as STACKING_PRIOR
from mlpbench.auto_committee.stacking import best_weights
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.category_means import PRIOR_ROWS, cross_fitted
from mlpbench.core.metrics import CLASSIFICATION
from mlpbench.core.seeds import Seed
from mlpbench.data.columns.schema import Column
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.new_rows import read_new_rows
from mlpbench.data.plain_rows import plain_values
from mlpbench.data.table import Table
from mlpbench.data.training_rows import read_frame
from mlpbench.methods.method import Run
from mlpbench.nets.net import Rows
from support import FIXTURES


def messy_frame(rows=300, seed=0):
    """The class is whether the size passes a threshold that hangs on the colour."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.lognormal(size=rows),
            "colour": pd.Categorical(rng.choice(["red", "blue"], rows)),
            "town": rng.choice(np.array(["Ayr", "Ely", None]), rows),
            "count": pd.array(rng.choice(np.array([1, 2, 3, None]), rows), "Int64"),
            "flag": rng.random(rows) < 0.5,
        }
    )
    return frame, np.where(frame["size"] > np.where(frame["colour"] == "red", 0.5, 2), "big", "small")


def test_it_takes_a_frame_as_it_comes():
    (X, y), (new, truth) = messy_frame(), messy_frame(seed=1)
    committee = AutoCommitteeClassifier().fit(X, y)
    assert committee.score(new, truth) > 0.95
    assert committee.score(new.assign(town="Rye"), truth) > 0.95
    assert committee.predict_proba(new[7:8]).tolist() == committee.predict_proba(new)[7:8].tolist()
    with pytest.raises(InputError, match="'size' must hold numbers"):
        committee.predict(new.assign(size="large"))


def test_out_of_fold_scores_are_not_fooled_by_noise_or_twins():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(200, 10)), 3, axis=0), np.repeat(rng.integers(2, size=200), 3)
    committee = AutoCommitteeClassifier().fit(X, y)
    assert committee.oof_score_ == pytest.approx((committee.oof_proba_.argmax(axis=1) == y).mean())
    assert committee.oof_score_ < 0.62


def test_weights_move_the_boundary_and_a_threshold_rejects_the_unsure():
    rng = np.random.default_rng(0)
    y = (np.arange(400) < 40).astype(int)
    X = rng.normal(size=(400, 1)) + y[:, None]
    plain = AutoCommitteeClassifier().fit(X, y)
    balanced = AutoCommitteeClassifier(class_weight="balanced", threshold=0.7, reject_label=-1).fit(X, y)
    weighted = AutoCommitteeClassifier().fit(X, y, sample_weight=np.where(y, 9.0, 1.0))
    assert plain.predict_proba(X)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    for committee in (balanced, weighted):
        assert committee.predict_proba([[0.5]])[0, 1] == pytest.approx(0.5, abs=0.15)
    assert ((balanced.predict(X) == -1) == (balanced.predict_proba(X).max(axis=1) <= 0.7)).all()
    assert 0 < balanced.rejects(X).mean() < 1


FINGERPRINT = """
import hashlib, sys
from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor, SoftTargetClassifier, read_table
X, y = read_table("uci/glass")
soft = {"rule": lambda target, auxiliary, share: target + share * auxiliary, "grid": {"share": [1]}, "max_epochs": 5}
jobs, X, y = int(sys.argv[1]), X[::3], y[::3]
dated = X.iloc[:, 1:4].assign(week=range(len(X)))
long_tailed = (dated["week"] + 30) * (dated["week"] + 30) * (1 + 20 * (X.iloc[:, 3] > 1.9))
for bits in (
    AutoCommitteeClassifier(n_jobs=jobs).fit(X, y).predict_proba(X),
    AutoCommitteeRegressor(n_jobs=jobs).fit(X.iloc[:, 1:4], X.iloc[:, 0]).predict(X.iloc[:, 1:4]),
    AutoCommitteeRegressor(n_jobs=jobs).fit(dated, long_tailed).predict(dated),
    SoftTargetClassifier(n_jobs=jobs, **soft).fit(X, y).classifier_.net.hidden_weights,
):
    print(hashlib.sha256(bits.tobytes()).hexdigest())
"""


def test_answers_have_the_same_bits_on_a_generic_cpu_and_two_threads(tmp_path):
    def fingerprints(threads, **environment):
        command = [sys.executable, "-c", FINGERPRINT, str(threads)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout.split()

    here = fingerprints(1)
    assert len(here) == 4
    other_blas = {"OPENBLAS_CORETYPE": "Nehalem"} if platform.machine() == "x86_64" else {}
    assert fingerprints(2, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path), **other_blas) == here


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [AutoCommitteeClassifier, AutoCommitteeRegressor])
def test_it_passes_scikit_learns_checks(kind):
    assert sum(result["status"] == "passed" for result in check_estimator(kind())) > 45


@pytest.fixture(scope="module")
def priced():
    """A regressor of a price that hangs smoothly on the size, and by a step on the colour."""

    def price(frame):
        return 1e6 * (np.log(frame["size"]) + 2 * (frame["colour"] == "red")).rename("price")

    X, new = messy_frame()[0], messy_frame(seed=1)[0]
    return AutoCommitteeRegressor().fit(X, price(X)), new, price(new)


def test_the_regressor_takes_a_frame_and_its_file_answers_without_the_compiler(priced):
    committee, new, truth = priced
    assert committee.score(new, truth) > 0.98
    assert (committee.oof_score_ > 0.98, 0 < committee.oof_rmse_ < 2e5) == (True, True)
    assert sum(committee.shares_.values()) == pytest.approx(1)
    save_model(committee, "prices.model")
    assert load_model("prices.model").predict(new).tolist() == committee.predict(new).tolist()
    new[:3].to_csv("new.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "mlpbench", "predict", "prices.model", "new.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert list(map(float, done.stdout.split()[1:])) == committee.predict(new)[:3].tolist()
    assert ("numpy" in done.stderr, "numba" in done.stderr) == (True, False)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_by_column", [False, True])
def test_the_shortcut_for_plain_rows_gives_the_whole_readers_values_or_none(priced, seed, is_by_column, monkeypatch):
    if is_by_column:
        monkeypatch.setattr("mlpbench.data.plain_rows.FEW_CELLS", 0)
    schema, new, rng = priced[0].schema_, priced[1], np.random.default_rng(seed)
    oddities = [
        None,
        np.nan,
        pd.NA,
        np.inf,
        2**60,
        3,
        True,
        np.float32(0.1),
        "1,5",
        "NA",
        "",
        "Ayr",
        " ayr",
        "red",
        "Rye",
    ]
    taken = 0
    for _ in range(60):
        rows = new.sample(rng.integers(1, 3), random_state=rng).astype(object)
        if rng.random() < 0.7:
            rows.iloc[0, rng.integers(5)] = oddities[rng.integers(len(oddities))]
        for given in (rows, rows.infer_objects(), rows.to_numpy()):
            if (values := plain_values(given, schema, in_order=False)) is not None:
                whole, taken = read_new_rows(given, schema, {}), taken + 1
                np.testing.assert_array_equal(values, whole.values)
                assert whole.warnings == []
    assert (10 if is_by_column else 30) < taken < 170
    assert plain_values(new[:1].iloc[:, ::-1], schema, in_order=False) is None


def test_weights_tilt_the_regressor_and_a_weight_of_zero_leaves_a_row_out():
    x, y = np.arange(200.0)[:, None] // 2, np.tile([0.0, 10], 100)
    weights = np.r_[0, 0, np.tile([3.0, 1], 99)]
    committee = AutoCommitteeRegressor().fit(x, np.r_[1e9, y[1:]], weights)
    assert committee.predict(x).mean() == pytest.approx(2.5, abs=0.7)
    assert np.isnan(committee.oof_prediction_).tolist() == (weights == 0).tolist()


def test_trees_take_the_vote_where_thresholds_decide_and_nets_where_a_sum_does():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(1600, 8)), rng.logistic(0, 0.3, 1600)
    for y, word in (
        (3 * (X[:, :4] > [0.3, -0.8, 0.55, 0]).sum(axis=1) > 4.5 + noise, "trees"),
        (X.sum(axis=1) > noise, "nets"),
    ):
        shares = AutoCommitteeClassifier().fit(X, y).shares_
        assert sum(share for kind, share in shares.items() if word in kind) > 0.7


@pytest.mark.parametrize("classes", [2, 4])
def test_the_kinds_weights_are_those_of_a_general_optimiser(classes):
    rng = np.random.default_rng(classes)
    truth = Targets.of_classes(rng.integers(classes, size=300), classes, rng.uniform(0.5, 1.5, 300))
    scores = rng.normal(size=(3, *truth.values.shape)) + np.array([0, 1, 2])[:, None, None] * (truth.values - 0.5)

    def objective(logs):
        summed = np.tensordot(np.exp(logs), scores, 1)
        summed = np.c_[0 * summed, summed] if classes == 2 else summed
        losses = logsumexp(summed, axis=1) - summed[np.arange(300), truth.labels]
        return losses @ truth.weights + STACKING_PRIOR * (3 * np.exp(logs) - logs).sum()

    np.testing.assert_allclose(best_weights(scores, truth), np.exp(minimize(objective, np.zeros(3)).x), atol=1e-3)


def test_few_patterns_that_repeat_are_each_learnt():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    for y in (X[:, 0] & X[:, 1], X[:, 0] ^ X[:, 1], X[:, 0]):
        committee = AutoCommitteeClassifier().fit(X, y)
        assert committee.score(X, y) == committee.oof_score_ == 1
    noisy = np.where(np.arange(200) < 40, 1 - X[:, 0], X[:, 0])
    probabilities = AutoCommitteeClassifier().fit(X, noisy).predict_proba(X[:4])[:, 1]
    np.testing.assert_allclose(probabilities, [0.2, 0.2, 0.8, 0.8], atol=0.08)


def survey():
    """Ten questions of five answers, and a class that is a coin flip."""
    frame = pd.read_csv(FIXTURES / "cases/survey_noise.csv")
    return frame.drop(columns="y"), frame["y"]


def test_weights_decide_no_fold_and_their_scale_changes_nothing():
    X, y = survey()
    plain, heavy = (AutoCommitteeClassifier().fit(X[:300], y[:300], np.full(300, weight)) for weight in (1, 100))
    np.testing.assert_array_equal(heavy.oof_proba_, plain.oof_proba_)
    assert heavy.oof_score_ < 0.6
    assert log_loss(y[300:], heavy.predict_proba(X[300:])) < 0.75
    uneven = AutoCommitteeClassifier(class_weight={"a": 1, "b": 6}).fit(X, y)
    assert roc_auc_score(y, uneven.oof_proba_[:, 1]) == pytest.approx(0.5, abs=0.1)


def test_twins_that_disagree_are_separate_cases_and_are_learnt():
    rng = np.random.default_rng(0)
    products, chances, sold = rng.normal(size=(60, 4)), rng.choice([0.1, 0.9], 60), rng.integers(60, size=1500)
    committee = AutoCommitteeClassifier().fit(products[sold], rng.random(1500) < chances[sold])
    assert np.abs(committee.predict_proba(products)[:, 1] - chances).mean() < 0.1
    assert committee.oof_score_ == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    ("products", "split_twins", "are_copies"), [(400, False, True), (400, True, False), (12, False, False)]
)
def test_the_inner_folds_treat_repeated_rows_as_the_outer_split_does(products, split_twins, are_copies):
    rng = np.random.default_rng(0)
    sold = rng.integers(products, size=600)
    labels = sold % 2 if products > 12 else rng.integers(2, size=600)
    x = rng.normal(size=(products, 4))[sold]
    table = read_frame("X", x, ("a", "b"), labels, ReadOptions(split_twins=split_twins)).table
    assert table.has_found_groups == are_copies
    split = Splits(table, TableSetup(dataset="X"), 0).without_test("robust")
    assignment = assign_member_folds(TrainingData.of(split.trial), 4, Seed(0))
    folds = pd.Series(assignment.slice_of[assignment.place_of]).groupby((2 * sold + labels)[split.rows]).nunique()
    assert (folds.max() == 1) == are_copies


@pytest.mark.parametrize("values", [2, 1000], ids=["twins", "no twins"])
def test_a_group_lies_in_one_of_the_committees_folds(values):
    rng = np.random.default_rng(0)
    rows, groups = Rows(rng.integers(values, size=(300, 3)), rng.integers(2, size=300)), rng.integers(20, size=300)
    assignment = assign_member_folds(TrainingData(rows, groups=groups), 4, Seed(0))
    by_group = pd.crosstab(groups, assignment.slice_of[assignment.place_of])
    assert by_group.shape[1] == 4
    assert set((by_group > 0).sum(axis=1)) == {1}


def test_the_method_hands_the_groups_to_the_committees_folds():
    rng = np.random.default_rng(0)
    groups = np.arange(300) // 5  # near twins, with a class that is a coin flip
    x, labels = rng.normal(size=(60, 8))[groups] + rng.normal(0, 0.01, (300, 8)), rng.integers(2, size=60)[groups]
    scores = []
    for known in (groups, None):
        table = Table("", tuple(map(Column, "abcdefgh")), x, ("p", "q"), labels, groups=known)
        split = Splits(table, TableSetup(dataset=""), 0).without_test("robust")
        out_of_fold = AUTO_COMMITTEES["full", CLASSIFICATION].trained(Run(split.trial)).out_of_fold
        scores.append((out_of_fold.argmax(axis=1) == labels[split.rows]).mean())
    assert scores[0] < 0.7
    assert scores[1] > 0.9


def test_no_category_mean_holds_its_own_rows_class_or_a_held_one():
    rng = np.random.default_rng(0)
    x, targets = rng.integers(9, size=(120, 1)).astype(np.float32), rng.normal(size=(120, 1))
    slice_of, is_held = np.arange(120) % 12, np.arange(120) % 4 == 0
    means = cross_fitted(x, [0], targets, np.ones(120), slice_of, is_held)[:, 0]
    for row in range(120):
        others = (x[:, 0] == x[row, 0]) & (slice_of != slice_of[row]) & ~is_held
        assert means[row] == pytest.approx(targets[others].sum() / (others.sum() + PRIOR_ROWS), abs=1e-6)
