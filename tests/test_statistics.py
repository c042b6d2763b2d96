import numpy as np
import pytest
from scipy import stats

from mlpbench.records.record import Cell, Published
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap
from mlpbench.stats.intervals import against_published, mean_interval
from mlpbench.stats.verdicts import Contrast, holm, overall

RUNS = [90.0, 91.5, 89.0, 92.0, 90.5]
CELL = Cell.of(None, "data", "method", "accuracy", RUNS)


def contrast(estimate, error, kind="beats"):
    return Contrast("", "", np.append(estimate, estimate + error * np.tile([-1, 1], 500)), 10_000, "points", 1.0, kind)


@pytest.mark.parametrize("mean", np.arange(86, 95, 0.25))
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


def test_many_runs_cannot_make_one_row_significant():
    one_row = np.zeros((200, 150), bool)
    one_row[:, 0] = True
    draws = Bootstrap(200, 150, Seed(0)).percent(one_row)
    assert draws[0] == pytest.approx(100 / 150)
    assert draws[1:].std() == pytest.approx(100 / 150, rel=0.1)  # a Poisson count with mean 1
    assert Contrast("", "", draws, 200, "points", 1.0).verdict(0.05) == "inconclusive"


def test_the_bootstrap_also_resamples_runs():
    half_the_runs = np.repeat(np.arange(16)[:, None] < 8, 9000, axis=1)
    assert Bootstrap(16, 9000, Seed(0)).percent(half_the_runs)[1:].std() == pytest.approx(50 / 4, rel=0.1)


@pytest.mark.parametrize(
    ("estimate", "error", "beats", "close", "at_least"),
    [
        (3, 0.5, "holds", "not supported", "holds"),
        (-3, 0.5, "reversed", "not supported", "reversed"),
        (0.1, 0.2, "not supported", "holds", "holds"),
        (0.5, 0.1, "holds", "holds", "holds"),
        (0.5, 1, "inconclusive", "inconclusive", "inconclusive"),
    ],
)
def test_verdicts_follow_the_interval_and_the_margin(estimate, error, beats, close, at_least):
    assert [contrast(estimate, error, kind).verdict(0.05) for kind in ("beats", "close", "at_least")] == [
        beats,
        close,
        at_least,
    ]


def test_holm_steps_down_and_stops_at_the_first_failure():
    # Against 0.05/4, /3, /2 and /1: the third fails, so the fourth is not judged at 0.05.
    contrasts = [contrast(stats.norm.isf(p / 2), 1) for p in (0.01, 0.015, 0.03, 0.04)]
    tests = holm(contrasts, "paper")
    assert [tests[one].verdict for one in contrasts] == ["holds", "holds", "inconclusive", "inconclusive"]


def test_a_claim_of_several_parts_needs_all_or_any():
    assert overall(["holds", "not supported"], "all") == "not supported"
    assert overall(["holds", "not supported"], "any") == "holds"
