import numpy as np
import pytest
import scipy.stats
from scipy import stats

from mlpbench.benchmark.statistics.ranks import rank_methods, wilcoxon_p
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Cell, Published
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Estimate, against_published, holm, mean_interval
from mlpbench.core.stats.verdicts import AtLeast, Beats, Contrast, Statement, Within, judge_claims, overall
from mlpbench.papers.committees import claims as committee_claims
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES
from mlpbench.papers.committees.scores import QUORUMS, REJECTING_RULES, Errors

RUNS = [90.0, 91.5, 89.0, 92.0, 90.5]
CELL = Cell.of(None, "data", "method", "accuracy", RUNS)

# AUC of four variants of C4.5 on 14 datasets: the worked example of Demšar (2006), as SciPy's tests quote it.
DEMSAR = {
    "c45": [0.763, 0.599, 0.954, 0.628, 0.882, 0.936, 0.661, 0.583, 0.775, 1, 0.940, 0.619, 0.972, 0.957],
    "m": [0.768, 0.591, 0.971, 0.661, 0.888, 0.931, 0.668, 0.583, 0.838, 1, 0.962, 0.666, 0.981, 0.978],
    "cf": [0.771, 0.590, 0.968, 0.654, 0.886, 0.916, 0.609, 0.563, 0.866, 1, 0.965, 0.614, 0.9751, 0.946],
    "m+cf": [0.798, 0.569, 0.967, 0.657, 0.898, 0.931, 0.685, 0.625, 0.875, 1, 0.962, 0.669, 0.975, 0.970],
}


def verdict(assertion, estimate):
    return assertion.verdict(estimate, assertion.p(estimate))


def verdict_on(statement):
    return judge_claims("committees", {"paper": [statement]}, "paper")[0].verdict


def made_up_errors(rates):
    """Ten runs on 20,000 shared rows, where each system errs on the hardest rows, up to its rate and some noise."""
    rng, errors = np.random.default_rng(0), Errors("digits", Bootstrap(10, 20_000, Seed(0)))
    errors.rejected = dict.fromkeys(QUORUMS, 5.0)
    hardness = rng.random(20_000)
    for system, rate in rates.items():
        errors.add(system, hardness + rng.normal(0, 0.003, (10, 20_000)) < rate)
    return errors


@pytest.mark.parametrize("mean", np.arange(86, 95, 0.5))
def test_the_verdict_is_that_of_welchs_test(mean):
    test = stats.ttest_ind_from_stats(np.mean(RUNS), np.std(RUNS, ddof=1), 5, mean, 2.0, 10, equal_var=False)
    expected = "consistent" if test.pvalue > 0.05 else "above" if test.statistic > 0 else "below"
    assert against_published(CELL, Published(mean=mean, std=2.0), 10, False).verdict == expected


def test_a_single_figure_is_held_to_the_prediction_interval():
    reach = 2.7764 * 1.19373 * 1.2**0.5  # t at 4 degrees of freedom, the sd, and sqrt(1 + 1/5)
    judged = against_published(CELL, Published(mean=95), 1, False)
    assert judged.interval == pytest.approx((90.6 - reach, 90.6 + reach), abs=1e-3)
    assert judged.verdict == "below"
    assert against_published(CELL, Published(mean=95), 1, True).verdict == "calibrated"


def test_resplits_get_the_nadeau_bengio_correction():
    reach = 2.7764 * 1.19373 * (1 / 5 + 1 / 4) ** 0.5
    assert mean_interval(CELL, 0.25) == pytest.approx((90.6 - reach, 90.6 + reach), abs=1e-3)


def test_a_mean_has_the_interval_and_p_of_students_t():
    expected = stats.ttest_1samp(RUNS, 89)
    for estimate in (Estimate.of_mean(RUNS), Estimate.of_weighted_mean(RUNS, [3] * 5)):
        assert (estimate.p_against(89), *estimate.interval) == pytest.approx(
            (expected.pvalue, *expected.confidence_interval())
        )


def test_many_runs_cannot_make_one_row_significant():
    one_row, bootstrap = np.zeros((200, 150), bool), Bootstrap(200, 150, Seed(0))
    one_row[:, 0] = True
    estimate = bootstrap.estimate(bootstrap.percent(one_row))
    assert estimate.value == pytest.approx(100 / 150)
    assert estimate.error == pytest.approx(100 / 150, rel=0.1)  # a Poisson count with mean 1
    assert verdict(Beats(1.0), estimate) == "inconclusive"


def test_the_bootstrap_also_resamples_runs():
    half_the_runs = np.repeat(np.arange(16)[:, None] < 8, 9000, axis=1)
    assert Bootstrap(16, 9000, Seed(0)).percent(half_the_runs)[1:].std() == pytest.approx(50 / 4, rel=0.1)


def test_rows_that_each_run_draws_anew_are_not_counted_twice():
    wrong = np.random.default_rng(0).random((200, 500)) < 0.1
    bootstrap = Bootstrap(200, 500, Seed(0), shared_rows=False)
    binomial_error = 100 * (0.1 * 0.9 / wrong.size) ** 0.5
    assert bootstrap.estimate(bootstrap.percent(wrong)).error == pytest.approx(binomial_error, rel=0.15)


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (3, 0.5, ["holds", "not supported", "holds"]),
        (-3, 0.5, ["reversed", "not supported", "reversed"]),
        (0.1, 0.2, ["not supported", "holds", "holds"]),
        (0.5, 0.1, ["holds", "holds", "holds"]),
        (0.5, 1, ["inconclusive", "inconclusive", "inconclusive"]),
    ],
)
def test_verdicts_follow_the_interval_and_the_margin(value, error, expected):
    estimate = Estimate(value, error, 10_000)
    assert [verdict(assertion, estimate) for assertion in (Beats(1), Within(-1, 1), AtLeast(1))] == expected


def test_holm_steps_down_and_stops_at_the_first_failure():
    assert holm([0.04, 0.01, 0.03, 0.015]) == pytest.approx([0.06, 0.04, 0.06, 0.045])


def test_only_primary_claims_are_corrected_and_every_interval_is_a_plain_one():
    def statement(key, is_primary):
        contrast = Contrast("", "", "", Estimate(stats.norm.isf(0.03 / 2), 1, 1e6), "points", Beats(1))
        return Statement(key, "data", "", "", [contrast], is_primary=is_primary)

    claims = judge_claims("", {"paper": [statement("a", True), statement("b", True), statement("c", False)]}, "paper")
    tests = [claim.evidence.tests[0] for claim in claims]
    assert [claim.verdict for claim in claims] == ["inconclusive", "inconclusive", "holds"]
    assert [test.p_holm for test in tests] == [pytest.approx(0.06, abs=1e-4)] * 2 + [None]
    assert [test.interval[1] - test.estimate for test in tests] == pytest.approx([1.96] * 3, abs=1e-3)


def test_a_claim_of_several_parts_needs_all_or_any():
    assert overall(["holds", "not supported"], "all") == "not supported"
    assert overall(["holds", "not supported"], "any") == "holds"


@pytest.mark.parametrize(("weighted", "expected"), [(0.1, "holds"), (0.093, "reversed")])
def test_weighting_adds_nothing_fails_where_it_removes_seven_per_cent(weighted, expected):
    rates = {
        f"{name}/{rule}": rate for name in TABLE_ENSEMBLES for rule, rate in (("average", 0.1), ("weighted", weighted))
    }
    assert verdict_on(committee_claims.weighting_adds_nothing(made_up_errors(rates))) == expected


@pytest.mark.parametrize(("vote", "expected"), [(0.1, "holds"), (0.107, "not supported")])
def test_the_rules_converge_fails_where_one_stays_seven_per_cent_worse(vote, expected):
    rates = {f"init/{rule}_at_quorum_{n}": vote if rule == "vote" else 0.1 for rule in REJECTING_RULES for n in QUORUMS}
    assert verdict_on(committee_claims.rules_converge(made_up_errors(rates))) == expected


@pytest.mark.parametrize(("varies", "expected"), [("combining", "holds"), ("members", "reversed")])
def test_independence_matters_fails_where_only_the_members_accuracy_varies(varies, expected):
    rates = {}
    for ensemble, factor in zip(GROWING_ENSEMBLES, (0.88, 0.96, 1.04, 1.12), strict=True):
        rates[f"{ensemble}/members"] = 0.1 * (factor if varies == "members" else 1)
        rates[f"{ensemble}/first_10"] = 0.08 * factor
    assert verdict_on(committee_claims.independence_matters(made_up_errors(rates))) == expected


def test_the_ranking_repeats_demsars_worked_example():
    ranking = rank_methods(DEMSAR, METRICS["auc"])
    ranks = np.array(list(ranking.mean_ranks.values()))
    assert list(ranking.mean_ranks) == ["m+cf", "m", "cf", "c45"]
    assert 12 * 14 / (4 * 5) * ((ranks**2).sum() - 4 * 5**2 / 4) == pytest.approx(9.28, abs=0.005)  # his χ²
    assert ranking.friedman_p == pytest.approx(0.0167215803)  # with ties, by MATLAB and R
    pair = ranking.pair("m", "c45")
    assert (pair.wins, pair.ties, pair.losses) == (10, 2, 2)
    # His rank sums are 93 and 12, and the normal approximation has mean 52.5 and variance 253.75.
    assert pair.p == pytest.approx(2 * stats.norm.cdf((12 - 52.5) / 253.75**0.5), abs=2e-4)


def test_a_gap_ranks_last_and_less_log_loss_is_better():
    ranking = rank_methods({"a": [0.1, np.nan, 0.1], "b": [0.2, 0.2, 0.1 + 1e-12]}, METRICS["log_loss"])
    (pair,) = ranking.pairs
    assert ranking.mean_ranks == {"a": 1.5, "b": 1.5}
    assert (pair.wins, pair.ties, pair.losses, pair.difference) == (1, 1, 0, pytest.approx(-0.05))


def test_equally_good_methods_are_told_apart_in_at_most_five_per_cent_of_trials():
    rng, found = np.random.default_rng(0), 0
    for _ in range(400):
        noise = rng.standard_t(3, (5, 20)) * rng.uniform(0.2, 2, 20)
        ranking = rank_methods(dict(zip("abcde", rng.uniform(60, 95, 20) + noise, strict=True)), METRICS["accuracy"])
        found += any(ranking.differ(pair.a, pair.b) for pair in ranking.pairs)
    assert found <= 0.05 * 400


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([1, 2, 3, 4, 5, 0], 2 / 32),  # five wins and a tie
        ([1, 1, -1, 2, 3], 8 / 32),
        ([*range(1, 21)], 2 / 2**20),
        ([0, *range(1, 14)], 0.0010961),  # past 13 with a tie, the normal curve: z = 104 / sqrt(1015)
    ],
)
def test_wilcoxons_p_is_counted_where_it_can_be(differences, expected):
    assert wilcoxon_p(np.array(differences, float)) == pytest.approx(expected, rel=2e-3)


@pytest.mark.skipif(not scipy.__version__.startswith("1.17."), reason="other versions choose otherwise")
def test_wilcoxons_p_is_that_of_scipy_1_17():
    rng = np.random.default_rng(0)
    for size in (2, 5, 8, 13, 14, 40, 50, 51):
        for differences in (rng.normal(0.3, 1, size), np.append(rng.integers(-2, 5, size - 1), 1.0)):
            expected = scipy.stats.wilcoxon(differences, zero_method="zsplit").pvalue
            assert wilcoxon_p(differences) == pytest.approx(expected, rel=1e-9)
