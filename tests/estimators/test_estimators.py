import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from mlpbench import (
    BackpropClassifier,
    CommitteeClassifier,
    DivergedError,
    EDRClassifier,
    InputError,
    SmoothedTargetClassifier,
    SoftTargetClassifier,
    load_dataset,
)
from mlpbench.methods.ensembles.rules import RULES
from support import same_weights

KINDS = [BackpropClassifier, SmoothedTargetClassifier, EDRClassifier, CommitteeClassifier, SoftTargetClassifier]
RIPLEY = load_dataset("ripley")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_it_passes_scikit_learns_checks(kind):
    assert sum(result["status"] == "passed" for result in check_estimator(kind())) > 40


@pytest.mark.parametrize("kind", KINDS)
def test_it_works_in_a_pipeline_and_a_grid_search_and_pickles(kind):
    pipeline = make_pipeline(PCA(2), kind(max_epochs=100))
    assert cross_val_score(pipeline, RIPLEY.X_train, RIPLEY.y_train, cv=3).mean() > 0.8
    search = GridSearchCV(kind(max_epochs=20), {"learning_rate": [1e-9, 0.02]}, cv=2).fit(
        RIPLEY.X_train, RIPLEY.y_train
    )
    assert search.best_params_ == {"learning_rate": 0.02}
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(RIPLEY.X_test), search.predict_proba(RIPLEY.X_test)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_divergence_raises(kind):
    with pytest.raises(DivergedError, match=r"1e\+06"):
        kind(learning_rate=1e6).fit(RIPLEY.X_train, RIPLEY.y_train)


def test_the_winner_of_a_searched_list_equals_its_setting_alone():
    searched = SmoothedTargetClassifier(n_t=[4, 6], n_st=np.array([3, 5]), mu=[0.3, 1.6], max_epochs=60).fit(
        RIPLEY.X_train, RIPLEY.y_train
    )
    alone = SmoothedTargetClassifier(**searched.best_params_, max_epochs=60).fit(RIPLEY.X_train, RIPLEY.y_train)
    assert same_weights(searched.net_, alone.net_)


@pytest.mark.parametrize("rule", RULES)
def test_a_committee_changes_its_rule_without_retraining(rule):
    x, y = load_iris(return_X_y=True)
    switched = CommitteeClassifier(max_epochs=50).fit(x, y).set_params(rule=rule)
    p = switched.predict_proba(x)
    np.testing.assert_array_equal(p, CommitteeClassifier(max_epochs=50, rule=rule).fit(x, y).predict_proba(x))
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert switched.score(x, y) > 0.9


def test_rejection_trades_answers_for_reliability():
    committee = CommitteeClassifier(ensemble="subsets").fit(RIPLEY.X_train, RIPLEY.y_train)
    everything = committee.score(RIPLEY.X_test, RIPLEY.y_test)
    for change in ({"threshold": 0.8}, {"threshold": 0, "quorum": 5, "reject_label": "unsure"}):
        answers, rejected = committee.set_params(**change).predict(RIPLEY.X_test), committee.rejects(RIPLEY.X_test)
        assert set(answers[rejected]) == {change.get("reject_label")}
        assert committee.score(RIPLEY.X_test, RIPLEY.y_test) < everything < (answers == RIPLEY.y_test)[~rejected].mean()


@pytest.mark.parametrize(
    ("estimator", "said"),
    [
        (BackpropClassifier(0), "hidden"),
        (BackpropClassifier(2.5), "hidden"),
        (BackpropClassifier(learning_rate=-1), "learning rate"),
        (EDRClassifier(r=[]), "r must"),
        (SmoothedTargetClassifier(activation="relu"), "activation"),
        (CommitteeClassifier(rule="median"), "rule"),
        (CommitteeClassifier(quorum=6), "quorum"),
    ],
)
def test_a_bad_parameter_is_named(estimator, said):
    with pytest.raises(InputError, match=said):
        estimator.fit(RIPLEY.X_train, RIPLEY.y_train)


@pytest.mark.parametrize("kind", KINDS)
def test_threads_change_no_number_and_no_probability_is_zero(kind):
    X, y = RIPLEY.X_train, RIPLEY.y_train
    one, two = (kind(max_epochs=30, n_jobs=jobs).fit(X, y).predict_proba(X * 100) for jobs in (1, 2))
    assert one.tolist() == two.tolist()
    assert one.min() > 0


@pytest.mark.parametrize("kind", [BackpropClassifier, SmoothedTargetClassifier, EDRClassifier])
def test_the_validation_curve_is_lowest_where_training_stopped(kind):
    fitted = kind(max_epochs=60, learning_rate=0.1).fit(RIPLEY.X_train, RIPLEY.y_train)
    assert len(fitted.training_curve_) == len(fitted.validation_curve_) > 1
    assert np.argmin(fitted.validation_curve_) + 1 == fitted.best_epoch_
    assert np.isfinite(fitted.training_curve_).all()


def test_a_tuple_of_sizes_warns_that_it_is_no_deep_net():
    with pytest.warns(UserWarning, match="not 2 layers"):
        BackpropClassifier(hidden=(4, 2), max_epochs=2).fit(RIPLEY.X_train, RIPLEY.y_train)


def test_a_refit_that_fails_leaves_the_old_model_whole():
    fitted = BackpropClassifier(max_epochs=20).fit(RIPLEY.X_train, RIPLEY.y_train)
    before = fitted.predict_proba(RIPLEY.X_test).tolist()
    with pytest.raises(InputError):
        fitted.set_params(hidden=0).fit(RIPLEY.X_train * 50 + 3, RIPLEY.y_train)
    assert fitted.predict_proba(RIPLEY.X_test).tolist() == before


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (BackpropClassifier, "learning_rate", "fast"),
        (SmoothedTargetClassifier, "mu", None),
        (CommitteeClassifier, "threshold", None),
    ],
)
def test_a_parameter_of_the_wrong_type_is_named(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(RIPLEY.X_train, RIPLEY.y_train)


@pytest.mark.parametrize("label", [0, None])
def test_a_rejected_row_is_wrong_whatever_its_label(label):
    X, y = RIPLEY.X_train, (RIPLEY.y_train == RIPLEY.y_train[0]).astype(int)
    with pytest.warns(UserWarning, match="reject_label"):
        committee = CommitteeClassifier(max_epochs=20, threshold=0.8, reject_label=label).fit(X, y)
    assert 0 < committee.score(X, y) <= 1 - committee.rejects(X).mean() < 1


def test_the_class_that_is_answered_has_the_quorum():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    committee = CommitteeClassifier(rule="weighted", quorum=5, reject_label=-1, max_epochs=20)
    committee.fit(x[:100], (x[:100, 0] > 0).astype(int))
    committee.weights_ = np.array([60, -59, 0, 0, 0])  # as nearly equal members get
    chosen = np.array([member.similarity(committee.encoder_(x)).argmax(axis=1) for member in committee.members_])
    answers = committee.predict(x)
    assert (chosen == answers)[:, answers >= 0].all()
    assert ((chosen == chosen[0]).all(axis=0) & (answers < 0)).any()
