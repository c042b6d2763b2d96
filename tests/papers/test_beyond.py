"""The methods of the study across the UCI suite, and its verdicts."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_moons
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.svm import SVR

import mlpbench
from mlpbench import CommitteeClassifier, InputError, SmoothedTargetClassifier, SoftTargetClassifier
from mlpbench.core.records.record import Cell, Record
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.verdicts import Beats
from mlpbench.data.datasets.collections import collections
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.methods.smoothing import gaussian_process
from mlpbench.methods.smoothing.emphasized import MLP_ST, auxiliary_error, smoothings_in
from mlpbench.methods.smoothing.experts import ExpectationMaximisation
from mlpbench.papers.across_datasets import AcrossDatasets, Effect, corrected_tests
from mlpbench.papers.beyond import plan
from mlpbench.papers.beyond.experiment import study_claims
from mlpbench.papers.smoothing.paired_runs import OTHER_BELLS, Overruled
from mlpbench.registry import METHODS
from support import make_trial, same_weights

MOONS = make_moons(200, noise=0.2, random_state=0)
IRIS = load_iris(return_X_y=True)
SHAPES = {"mu": [0.3, 1.0], "alpha1": [0.1, 2.0], "alpha2": [0.5]}


def made_up_study(gains, slope):
    """All methods are equal but for noise and the given gains; committees gain with independence by `slope`."""
    rng, cells, series = np.random.default_rng(0), [], {}
    for dataset in collections()["uci"].names:
        level, scores = rng.uniform(70, 90), dict(gains)
        for ensemble in plan.SLOPE_ENSEMBLES:
            correlation = rng.uniform(0.4, 0.9)
            series[f"{dataset}/diversity/{ensemble}"] = [{"error_correlation": correlation}]
            scores[f"{ensemble}/best"] = -slope * (1 - correlation) / 0.1
        for method in plan.METHODS:
            score = level + scores.get(method, 0) + rng.normal(0, 0.2)
            cells += [
                Cell.of(None, dataset, method, "accuracy", [score]),
                Cell.of(None, dataset, method, "log_loss", [1 - score / 100]),
            ]
    return {
        claim.id.partition("/")[0]: claim
        for claim in study_claims(Record(experiment="", cells=cells, series=series))[0]
    }


def test_two_mirrored_outputs_give_the_papers_equations():
    rng = np.random.default_rng(0)
    target, auxiliary = rng.choice([-1.0, 1.0], (50, 1)), rng.uniform(-1, 1, (50, 1))
    mirrored = mlpbench.emphasized_smoothing(
        np.hstack([-target, target]), np.hstack([-auxiliary, auxiliary]), 0.6, 0.1, 2
    )
    error = np.abs(target - auxiliary)
    kept = np.exp(-((error - 0.6) ** 2) / np.where(error <= 0.6, 0.1, 2))
    np.testing.assert_allclose(mirrored[:, 1:], kept * target + (1 - kept) * auxiliary)


def test_with_many_classes_the_error_passes_one_where_the_answer_turns_wrong():
    rng = np.random.default_rng(0)
    labels, auxiliary = rng.integers(4, size=99), rng.uniform(-1, 1, (99, 4))
    errors = auxiliary_error(targets_of(labels, 4), auxiliary)[:, 0]
    assert ((errors > 1) == (auxiliary.argmax(axis=1) != labels)).all()
    assert 0 <= errors.min() < errors.max() <= 2


@pytest.mark.parametrize("bell", OTHER_BELLS, ids=lambda bell: bell.name)
def test_other_forms_of_lambda_share_the_gaussians_peak_and_half_widths(bell):
    errors = np.array([1 - (0.1 * np.log(2)) ** 0.5, 1, 1 + (0.5 * np.log(2)) ** 0.5])
    np.testing.assert_allclose(bell.emphasis(errors, 1, 0.1, 0.5), [0.5, 1, 0.5])


@pytest.mark.parametrize("name", ["mlp_reordered", "mlp_label_smoothed", "mlp_distilled"])
def test_each_control_has_as_many_distinct_candidates_as_mlp_st(name):
    assert len(set(METHODS[name].settings(SearchSpace()))) == len(MLP_ST.settings(SearchSpace())) == 128


def test_fresh_orders_give_different_nets():
    method = METHODS["mlp_reordered"]
    first, second = map(method.fit(Run(make_trial()), method.settings(SearchSpace())[:2]).predictor, (0, 1))
    assert not same_weights(first.net, second.net)


def test_the_papers_rule_as_a_soft_target_rule_gives_mlp_st():
    soft = SoftTargetClassifier(mlpbench.emphasized_smoothing, SHAPES, max_epochs=40).fit(*MOONS)
    papers = SmoothedTargetClassifier(**SHAPES, activation="tanh", max_epochs=40).fit(*MOONS)
    assert same_weights(soft.classifier_.net, papers.net_)
    assert soft.best_params_.items() < papers.best_params_.items()


@pytest.mark.parametrize("data", [MOONS, IRIS], ids=["two classes", "three"])
@pytest.mark.parametrize("learner", [None, GaussianProcessRegressor(alpha=0.1), SVR()], ids=["lanes", "gp", "svr"])
def test_the_grid_is_selected_on_held_out_rows_for_any_learner(data, learner):
    def signed_rule(target, auxiliary, sign):
        target *= sign  # in place, which must not reach the next setting
        return target

    soft = SoftTargetClassifier(signed_rule, {"sign": [-1, 1]}, learner, max_epochs=1 if learner else 100).fit(*data)
    assert (soft.best_params_, soft.score(*data) > 0.8) == ({"sign": 1}, True)
    np.testing.assert_allclose(soft.predict_proba(data[0]).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("result", "said"), [(lambda t: t[:, 0], "shape"), (lambda t: t * np.nan, "NaN"), (len, "shape")]
)
def test_a_bad_rule_is_named_with_its_setting(result, said):
    def my_rule(target, auxiliary, epsilon):
        return result(target) if epsilon else target

    with pytest.raises(InputError, match=rf"'my_rule' .*line \d+\), with epsilon=0\.3, .*{said}"):
        SoftTargetClassifier(my_rule, {"epsilon": [0, 0.3]}, max_epochs=2).fit(*MOONS)


def test_one_factorisation_gives_what_a_process_for_each_setting_would(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MAX_ROWS", 30)
    run, method = Run(make_trial(80, classes=3)), METHODS["gp_st"]
    settings = smoothings_in(run.space)[::9]
    together, x = method.fit(run, settings), run.trial.validation.x
    (process,) = {together.predictor(index).regressor for index in range(len(settings))}
    assert len(process.X_train_) <= 30
    for index, setting in enumerate(settings):
        alone = method.fit(run, [setting]).predictor(0)
        np.testing.assert_allclose(together.predictor(index).probabilities(x), alone.probabilities(x), atol=1e-8)


def test_two_experts_fit_a_bend_that_no_line_can():
    x = np.linspace(-3, 3, 400)[:, None]
    em = ExpectationMaximisation(x)
    mixture = em.improve(em.start(np.abs(x), 2, Seed(0)), np.abs(x), 30)
    assert sorted(mixture.experts[:, 0, 0]) == pytest.approx([-1, 1], abs=0.05)
    assert np.abs(mixture.predict(x) - np.abs(x)).mean() < 0.1


def test_members_differ_as_their_ensemble_says():
    x, y = IRIS
    fitted = {
        name: CommitteeClassifier(ensemble=name, max_epochs=60).fit(x, y)
        for name in ("init", "codes", "features", "smoothed")
    }
    assert all(committee.score(x, y) > 0.85 for committee in fitted.values())
    assert len({member.code.words.tobytes() for member in fitted["codes"].members_}) == 5
    unseen = [np.flatnonzero(~member.net.hidden_weights.any(axis=0)).tolist() for member in fitted["features"].members_]
    assert sorted(unseen) == [[], [0], [1], [2], [3]]
    assert not same_weights(fitted["smoothed"].members_[0].net, fitted["init"].members_[0].net)


def test_the_verdicts_find_the_effects_that_were_put_in_and_no_others():
    claims = made_up_study({"gp_st": 1.0, "experts_st": -1.0}, slope=0)
    verdicts = {key: claim.verdict for key, claim in claims.items() if claim.role == "primary"}
    assert [verdicts.pop(key) for key in ("helps-gp", "helps-experts", "close-to-edr")] == [
        "holds",
        "reversed",
        "holds",
    ]
    assert set(verdicts.values()) == {"not supported"}
    overall, *parts, log_loss = claims["helps-gp"].evidence.tests
    assert (overall.wins, overall.estimate, log_loss.estimate) == (
        40,
        pytest.approx(1, abs=0.15),
        pytest.approx(0.01, abs=0.002),
    )
    assert [test.wins for test in parts] == [20, 18, 22, 38]


def test_the_slope_is_found_within_datasets_and_a_gap_is_not_close():
    claims = made_up_study({"edr": 1.0}, slope=0.4)
    low, high = claims["gain-grows-with-independence"].evidence.tests[0].interval
    assert (0.3 < low < 0.4 < high < 0.5, claims["close-to-edr"].verdict) == (True, "not supported")


def test_a_gain_that_grows_only_because_the_best_member_worsens_is_told_from_a_better_committee():
    claims = made_up_study({}, slope=0.4)
    committee, best = (claims[f"{whose}-rises-with-independence"].evidence.tests[0] for whose in ("committee", "best"))
    assert committee.estimate == pytest.approx(0, abs=0.05)
    assert best.estimate == pytest.approx(-0.4, abs=0.05)
    assert committee.p_holm is None  # asked afterwards, so it leaves the planned claims' correction alone


def test_wilcoxons_p_stands_beside_the_t_test_and_decides_nothing():
    gains = [0.01 * step for step in range(1, 12)] + [9.0]
    across = AcrossDatasets("", [Effect(gain) for gain in gains], Beats(0.5), "points")
    test = corrected_tests({"skewed": across, "its copy": across})["skewed"]
    assert test.p_wilcoxon == pytest.approx(2 / 2**12)  # twelve wins of twelve
    assert test.p_wilcoxon_holm == pytest.approx(4 / 2**12)
    assert test.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("rows", "overruled"), [("easy", [0]), ("border", [1, 2]), ("wrong", [2, 3]), ("far_wrong", [3])]
)
def test_a_reading_is_tested_by_changing_lambda_on_its_rows_alone(rows, overruled):
    errors = np.array([0.2, -0.8, 1.2, -1.9])
    expected = np.exp(-((np.abs(errors) - 1.6) ** 2) / 2)
    expected[overruled] = 0
    np.testing.assert_allclose(Overruled(rows, 0).emphasis(errors, 1.6, 2, 2), expected)


def test_part_of_the_study_runs_and_checks(cli, monkeypatch):
    monkeypatch.setattr(plan, "FOLDS", 2)
    monkeypatch.setattr(plan, "REPEATS", 1)
    monkeypatch.setattr(plan, "PATIENCE", 2)
    outcome = cli("reproduce", "beyond", "--dataset", "iris", "--runs", 3, "--out", "here")
    assert ("no verdicts" in outcome.out, "--runs does nothing" in outcome.err) == (True, True)
    record = mlpbench.read_record("here")
    assert (record.failures, len(record.series["uci/iris/diversity/features"])) == ([], 2)
    assert cli("check", "here").code == 0
