"""The strong committee: its kernel beside a plain twin, and the estimator."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from mlpbench import AutoCommitteeClassifier, InputError
from mlpbench.category_means import PRIOR_ROWS, cross_fitted
from mlpbench.data.schema import Column
from mlpbench.data.table import Table
from mlpbench.evaluation.setup import TableSetup
from mlpbench.evaluation.splits import Splits
from mlpbench.kernels.activations import EXP_FLOOR
from mlpbench.kernels.softmax import ROWS_PER_DECAY
from mlpbench.methods.auto.dealing import Given, deal
from mlpbench.methods.auto.method import AUTO_COMMITTEE
from mlpbench.methods.auto.views import fit_views
from mlpbench.methods.core.run import Run
from mlpbench.seeds import Seed
from mlpbench.training import softmax
from mlpbench.training.net import Net
from mlpbench.training.orders import epoch_orders
from mlpbench.training.trial import Rows
from support import FIXTURES, make_trial


def plain_forward(hidden_weights, output_weights, row):
    hidden = np.append(np.maximum(hidden_weights @ np.append(row, 1), 0), 1)
    logits = output_weights @ hidden
    odds = np.exp(logits - logits.max())
    return hidden, odds / odds.sum()


def plain_train(start, data, visits, descent, seed):
    hidden_weights, output_weights = start.hidden_weights.astype(float), start.output_weights.astype(float)
    share = min(1, softmax.USUAL_SQUARED_LENGTH / data.squared_length)
    for epoch, order in enumerate(np.concatenate(list(epoch_orders(seed, len(visits), descent.epochs, 1)))):
        rate = descent.rate * (1 - epoch / descent.epochs)
        for first in range(0, len(order), ROWS_PER_DECAY):
            rows = visits[order[first : first + ROWS_PER_DECAY]]
            for row in rows:
                hidden, probabilities = plain_forward(hidden_weights, output_weights, data.rows.x[row])
                delta = (np.eye(data.classes)[data.rows.labels[row]] - probabilities) * rate * data.weights[row]
                blame = (delta @ output_weights * (hidden > 0))[:-1]
                output_weights += np.outer(delta, hidden)
                hidden_weights += share * np.outer(blame, np.append(data.rows.x[row], 1))
            step = rate * len(rows) / len(order)
            lengths = np.linalg.norm(hidden_weights[:, :-1], axis=0) + 1e-15
            hidden_weights[:, :-1] *= np.maximum(1 - step * share * (descent.decay + descent.sparsity / lengths), 0)
            output_weights[:, :-1] *= 1 - step * descent.decay
    return hidden_weights, output_weights


@pytest.mark.parametrize(("rows", "inputs", "hidden", "classes"), [(41, 5, 7, 2), (150, 19, 64, 3), (70, 1, 17, 20)])
def test_the_kernel_follows_its_plain_twin(rows, inputs, hidden, classes):
    train = make_trial(rows, inputs, classes).train
    data = softmax.WeightedRows(train, classes, np.linspace(0.5, 1.5, rows, dtype=np.float32), float(inputs))
    start, visits = softmax.random_net(data, hidden, Seed(1)), np.r_[np.arange(3, rows), 5, 5]
    descent = softmax.Descent(4, 0.03, decay=1.0, sparsity=0.7)
    net = softmax.train(start, data, visits, descent, Seed(2))
    hidden_weights, output_weights = plain_train(start, data, visits, descent, Seed(2))
    assert np.abs(output_weights - start.output_weights).max() > 0.02
    np.testing.assert_allclose(net.hidden_weights, hidden_weights, atol=1e-4)
    np.testing.assert_allclose(net.output_weights, output_weights, atol=1e-4)
    expected = [plain_forward(hidden_weights, output_weights, row)[1] for row in train.x]
    np.testing.assert_allclose(softmax.probabilities(net, train.x), expected, atol=1e-4)


def test_the_softmax_is_exact_to_five_digits_over_its_whole_range():
    net = Net(np.array([[1, 0]], np.float32), np.array([[0, 0], [-1, 0]], np.float32), "relu", "softmax")
    x = np.linspace(0, -EXP_FLOOR, 6001, dtype=np.float32)
    np.testing.assert_allclose(softmax.probabilities(net, x[:, None])[:, 1], 1 / (1 + np.exp(x, dtype=float)), 2e-5)
    assert softmax.probabilities(net, np.array([[1e30]], np.float32))[0].tolist() == pytest.approx([1, 0])


def test_ramps_climb_between_quantiles_and_ignore_an_outlier():
    x = np.column_stack([np.r_[np.arange(120.0), 1e9], np.arange(121) % 2, np.ones(121)])
    views = fit_views(x)
    assert views["ramps"].sources.tolist() == [0] * 12 + [1]
    climbed = (views["ramps"](x) - views["ramps"](x[:1]))[:, :12].sum(axis=1)
    np.testing.assert_allclose(climbed[:111], np.arange(111) / 10, atol=1e-5)
    assert np.abs(views["scaled"](x)).max() <= 3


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
    assert (
        committee.predict_proba(new.assign(town="Rye")).tolist()
        == committee.predict_proba(new.assign(town=None)).tolist()
    )
    assert committee.predict_proba(new[7:8]).tolist() == committee.predict_proba(new)[7:8].tolist()
    with pytest.raises(InputError, match="'size' must hold numbers"):
        committee.predict(new.assign(size="large"))


def test_out_of_fold_scores_are_not_fooled_by_noise_or_twins():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(200, 10)), 3, axis=0), np.repeat(rng.integers(2, size=200), 3)
    committee = AutoCommitteeClassifier().fit(X, y)
    assert committee.oof_score_ == pytest.approx((committee.oof_proba_.argmax(axis=1) == y).mean())
    assert committee.oof_score_ < 0.62 < committee.score(X, y)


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
from mlpbench import AutoCommitteeClassifier, SoftTargetClassifier, read_table
X, y = read_table("uci/glass")
soft = {"rule": lambda target, auxiliary, share: target + share * auxiliary, "grid": {"share": [1]}, "max_epochs": 5}
for kind, more in ((AutoCommitteeClassifier, {}), (SoftTargetClassifier, soft)):
    fitted = kind(n_jobs=int(sys.argv[1]), **more).fit(X, y)
    nets = [fitted.classifier_.net] if more else [net for party in fitted.committee_.parties for net in party.nets]
    print(hashlib.sha256(b"".join(net.hidden_weights.tobytes() for net in nets)).hexdigest())
"""


def test_weights_have_the_same_bits_on_a_generic_cpu_and_two_threads(tmp_path):
    def fingerprints(threads, **environment):
        command = [sys.executable, "-c", FINGERPRINT, str(threads)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout.split()

    here = fingerprints(1)
    assert len(here) == 2
    assert fingerprints(2, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)) == here


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks():
    assert sum(result["status"] == "passed" for result in check_estimator(AutoCommitteeClassifier())) > 50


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


@pytest.mark.parametrize("values", [2, 1000], ids=["twins", "no twins"])
def test_a_group_lies_in_one_of_the_committees_folds(values):
    rng = np.random.default_rng(0)
    rows, groups = Rows(rng.integers(values, size=(300, 3)), rng.integers(2, size=300)), rng.integers(20, size=300)
    dealt = deal(Given(rows, groups=groups), 4, Seed(0))
    by_group = pd.crosstab(groups, dealt.slice_of[dealt.place_of])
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
        out_of_fold = AUTO_COMMITTEE.trained(Run(split.trial)).out_of_fold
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
