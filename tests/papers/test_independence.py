"""Negative correlation learning as a method, and the study of it."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

import mlpbench
from mlpbench import CommitteeClassifier
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.metrics import CLASSIFICATION
from mlpbench.core.runner.runner import Runner
from mlpbench.core.seeds import Seed
from mlpbench.data.source import NamedSource
from mlpbench.methods.ensembles.negative_correlation import COUPLINGS
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.methods.selection import select, train_candidates
from mlpbench.nets.net import Schedule
from mlpbench.papers.committees.protocol import CommitteeSetup, DigitSplit
from mlpbench.papers.independence import plan
from mlpbench.papers.independence.experiment import (
    SELECTED,
    Independence,
    Results,
    digit_claims,
    key_of,
    measure_table,
    table_claims,
)
from mlpbench.registry import METHODS, default_names
from support import ROOT, make_trial, same_weights

SHORT = Schedule(0.001, max_epochs=10, patience=50)
TWO_COUPLINGS = (0.0, 0.9)


def test_every_rule_takes_the_committee_whose_average_does_best_on_validation_rows():
    run = Run(make_trial(90, classes=3, schedule=Schedule(0.1, 60, init_range=0.8)), SearchSpace(sizes=(2,)))
    (fitted,), rows = train_candidates(METHODS["ncl/average"], run).batches, run.trial.validation
    right = [(fitted.predictor(index).predict(rows.x) == rows.labels).sum() for index in range(len(COUPLINGS))]
    by_average, by_vote = (select(METHODS[f"ncl/{rule}"], run) for rule in ("average", "vote"))
    assert right[COUPLINGS.index(by_average.setting.coupling)] == max(right) > min(right)
    assert by_vote.predictor.rule == "vote"
    assert same_weights(by_vote.predictor.members[0].net, by_average.predictor.members[0].net)


def test_the_estimator_learns_and_says_which_coupling_it_chose():
    x, y = load_iris(return_X_y=True)
    committee = CommitteeClassifier(n_members=3, ensemble="ncl", max_epochs=60).fit(x, y)
    assert committee.score(x, y) > 0.9
    assert committee.best_params_["coupling"] in COUPLINGS
    assert [len(curve) for curve in committee.validation_curve_] == [60] * 3
    assert committee.training_curve_[0][-1] < committee.training_curve_[0][0] / 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_passes_scikit_learns_checks():
    results = check_estimator(CommitteeClassifier(n_members=2, ensemble="ncl", max_epochs=30))
    assert sum(result["status"] == "passed" for result in results) > 45


def test_a_saved_model_predicts_and_the_method_runs_only_when_asked_for(cli):
    table = ROOT / "datasets/ionosphere.csv"
    assert cli("train", table, "--method", "ncl/average", "--max-epochs", 20, "--out", "ncl.model").code == 0
    predicted = pd.read_csv(io.StringIO(cli("predict", "ncl.model", table).out))["predicted"]
    assert (predicted == pd.read_csv(table)["class"]).mean() > 0.85
    assert "ncl/average" not in default_names(CLASSIFICATION)


def test_test_labels_select_nothing_in_the_study():
    table, setup = NamedSource(dataset="ionosphere").table, TableSetup(dataset="ionosphere", schedule=SHORT)
    flipped = replace(table, labels=np.where(table.is_test, 1 - table.labels, table.labels))
    space = SearchSpace(sizes=(3, 4), learning_rates=(0.01, 0.1))
    honest, altered = (measure_table(Splits(one, setup, 0), space, 0, COUPLINGS) for one in (table, flipped))
    errors = [key for key in honest if key.endswith(f" {plan.ERROR}")]
    assert len(errors) == 7 + len(COUPLINGS)
    for key in errors:
        np.testing.assert_array_equal(honest[key], ~altered[key])


def made_up_run(rng, errors, correlations):
    """Each system is wrong on its given share of the rows, or else on a fifth, give or take a few."""
    run = {key_of(plan.NCL, SELECTED): np.array(0.9)}
    for system in {system for one in plan.HYPOTHESES for system in one.weights}:
        wrong = np.arange(1000) < 1000 * errors.get(system, 0.2) + rng.integers(-2, 3)
        run[key_of(system, plan.ERROR)] = wrong
        run[key_of(system, plan.MEMBER_ERROR)] = plan.MEMBERS * wrong.astype(np.uint8)
    for coupling, correlation in zip(TWO_COUPLINGS, correlations, strict=True):
        run[key_of(plan.ncl_at(coupling), plan.CORRELATION)] = np.array(correlation + rng.normal(0, 0.001))
    return run


@pytest.mark.parametrize("unit", ["datasets", "runs"])
def test_the_verdicts_find_the_effects_that_were_put_in(unit):
    errors = {plan.ONE_NET: 0.3, plan.ncl_of(2): 0.28, plan.ncl_of(3): 0.22, plan.ONE_LARGE_NET: 0.16}
    rng = np.random.default_rng(0)
    runs = [made_up_run(rng, errors | {plan.ncl_at(0.9): 0.25}, (0.8, 0.5)) for _ in range(20)]
    if unit == "datasets":
        claims = table_claims([Results(f"set {n}", TWO_COUPLINGS, [run]) for n, run in enumerate(runs)])
    else:
        claims = digit_claims(Results("digits", TWO_COUPLINGS, runs), Seed(0))
    expected = {
        "beats-uncoupled": (0, "not supported"),
        "beats-apart": (0, "not supported"),
        "beats-one-large-net": (-4, "reversed"),
        "beats-one-net": (10, "holds"),
        "lowers-correlation": (0.3, "holds"),
        "weakens-members": (5, "holds"),
        "helps-committee": (-5, "reversed"),
        "two-give-most": (2 - 8, "reversed"),
        "three-give-most": (8 - 2, "holds"),
    }
    for claim, (effect, verdict) in zip(claims, expected.values(), strict=True):
        assert claim.evidence.tests[0].estimate == pytest.approx(effect, abs=0.2), claim.id
        assert claim.verdict == verdict, claim.id


def test_a_run_without_a_correlation_at_one_coupling_is_left_out_at_all():
    rng = np.random.default_rng(0)
    results = Results("set", TWO_COUPLINGS, [made_up_run(rng, {}, pair) for pair in ((0.8, 0.5), (0.1, np.nan))])
    assert results.series()["error_correlation/set"] == pytest.approx([0.8, 0.5], abs=0.01)


def test_part_of_the_study_scores_the_method_of_the_suite_resumes_shows_and_checks(cli, capsys):
    digits = CommitteeSetup(
        dataset="nist", hidden=3, schedule=Schedule(0.5, 3, init_range=0.3), split=DigitSplit(train=300, validation=60)
    )
    study = Independence.planned(["iris", "wine"], seed=0).but(
        folds=2, schedule=SHORT, digits=digits, digit_runs=2, digit_couplings=TWO_COUPLINGS
    )
    record = study.run_and_save(Runner(), Path("here"))
    suite = mlpbench.suite(["uci/iris", "uci/wine"], methods=["ncl/average"], folds=2, max_epochs=SHORT.max_epochs)
    errors = [cell.runs for cell in record.cells if cell.method == "ncl/average" and cell.dataset != "nist/hard"]
    accuracies = [cell.runs for cell in suite.cells if (cell.method, cell.metric) == ("ncl/average", "accuracy")]
    np.testing.assert_allclose(np.add(errors, accuracies), 100)

    next(Path("here").glob("checkpoints/*/uci-iris-run1.*")).unlink()
    assert study.run_and_save(Runner(quiet=False), Path("here")).cells == record.cells
    assert "3 of 4 tasks are already done" in capsys.readouterr().err

    for form in ("table", "markdown", "latex"):
        shown = cli("show", "here", "--format", form, "--detail", "--paper", "committees").out
        assert shown.count("NCL beats one net as large") == 2
    assert cli("check", "here").code == 0


def test_one_dataset_gives_effects_without_verdicts_and_an_unknown_one_is_refused(cli):
    outcome = cli("reproduce", "independence", "--dataset", "haberman", "--runs", 3, "--out", "here")
    assert "no verdicts" in outcome.out
    assert "--runs does nothing for independence" in outcome.err
    assert Path("here/coupling.png").exists()
    cli("reproduce", "independence", "--dataset", "ripley").refused("the UCI sets and nist")
