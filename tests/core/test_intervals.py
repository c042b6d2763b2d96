import numpy as np
import pytest
from scipy import stats

from mlpbench.benchmark.execution import Benchmark
from mlpbench.benchmark.fold_results import FitReport, FoldResult
from mlpbench.benchmark.results import BenchmarkResult
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.benchmark.statistics.differences import Sizes, difference, resplit_interval
from mlpbench.benchmark.statistics.ranks import own_pairs, rank_methods
from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Cell, Published
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Estimate, against_published
from mlpbench.data.columns.schema import Column
from mlpbench.data.table import Table
from mlpbench.methods.method import SearchSpace


def difference_on_fixed_rows(metric, ours, theirs):
    """From two methods' answers [run, test row], where every right answer is 0."""
    runs, rows = ours.shape
    zeros, is_test = np.zeros(2 * rows, int), np.arange(2 * rows) >= rows
    classes, y = (("a", "b"), None) if metric == "accuracy" else ((), zeros.astype(float))
    table = Table("data", (Column("x"),), np.zeros((2 * rows, 1)), classes, zeros, is_test, y=y)
    benchmark = Benchmark(Splits(table, TableSetup(dataset="data"), 0), [], SearchSpace(), runs)
    answers = {"ours": ours, "theirs": theirs}
    outcomes = {method: [FoldResult(FitReport(), run) for run in its] for method, its in answers.items()}
    (cell,) = (
        one
        for one in BenchmarkResult(benchmark, outcomes, "theirs", METRICS[metric]).cells()
        if one.metric == "difference"
    )
    return cell


def test_the_jackknife_of_a_mean_over_few_rows_is_the_paired_t_interval():
    ours, theirs = np.random.default_rng(0).uniform(1, 3, (2, 12))
    cell = difference_on_fixed_rows("mae", np.tile(ours, (15, 1)), np.tile(theirs, (15, 1)))
    assert cell.interval == pytest.approx(tuple(stats.ttest_rel(ours, theirs).confidence_interval()))


def test_the_jackknife_adds_the_variance_over_runs_and_takes_the_fewer_degrees_of_freedom():
    by_row, by_run = np.random.default_rng(0).uniform(1, 3, 12), np.array([0.0, 0.3, 0.5, 1.2])
    cell = difference_on_fixed_rows("mae", by_run[:, None] + by_row, np.ones((4, 12)))
    mean, error = by_row.mean() + by_run.mean() - 1, np.hypot(stats.sem(by_row), stats.sem(by_run))
    assert cell.interval == pytest.approx(stats.t.interval(0.95, 3, mean, error))


def test_a_metric_that_rests_on_one_test_row_gets_no_interval():
    labels, is_test = np.array([0, 1] * 10 + [1] + [0] * 19), np.arange(40) >= 20
    table = Table("data", (Column("x"),), np.zeros((40, 1)), ("a", "b"), labels, is_test)
    benchmark = Benchmark(Splits(table, TableSetup(dataset="data"), 0), [], SearchSpace(), 3)
    chances = np.random.default_rng(0).dirichlet([1, 1], (2, 3, 20))
    outcomes = {
        method: [FoldResult(FitReport(), run.argmax(axis=1), run) for run in runs]
        for method, runs in zip(("ours", "theirs"), chances, strict=True)
    }
    cells = BenchmarkResult(benchmark, outcomes, "theirs", METRICS["auc"]).cells()
    assert [(one.interval, one.verdict) for one in cells if one.metric == "difference"] == [(None, "cannot tell")]


def test_on_fixed_test_rows_a_lost_row_counts_against_a_won_one():
    rows = np.tile(np.arange(200), (5, 1))
    cell = difference_on_fixed_rows("accuracy", (rows < 50).astype(int), (rows >= 190).astype(int))
    gains = np.repeat([-100, 0, 100], [50, 140, 10])
    low, high = cell.interval
    assert (cell.mean, (low + high) / 2, cell.verdict) == (-20, pytest.approx(-20), "hurts")
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 4) * stats.sem(gains), rel=0.1)


def test_a_bootstrap_of_three_runs_has_two_degrees_of_freedom():
    bootstrap = Bootstrap(3, 1, Seed(0), shared_rows=False)
    estimate = bootstrap.estimate(bootstrap.mean(np.array([1.0, 2, 6])))
    assert estimate.interval == pytest.approx(stats.t.interval(0.95, 2, 3, estimate.error))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_errors_that_agree_in_every_run_get_the_spread_of_one_row_in_the_targets_units(unit):
    cell, sizes = Cell.of(None, "data", "method", "mae", [8 * unit] * 4), Sizes(rows=100, test_rows=[20] * 4)
    interval = resplit_interval(difference(cell, cell, METRICS["mae"], sizes), cell, METRICS["mae"], sizes)
    error = 8 * unit / 20 * (1 / 4 + 20 / 80) ** 0.5
    assert interval == pytest.approx(stats.t.interval(0.95, 3, 0, error))


def test_a_weighted_mean_has_the_sandwich_error():
    estimate = Estimate.of_weighted_mean([1, 2, 6], [1, 2, 5])
    # The mean is 35/8, so the weighted residuals are -27/8, -38/8 and 65/8.
    error = ((27**2 + 38**2 + 65**2) / 8**2 * 3 / 2) ** 0.5 / 8
    assert (estimate.value, estimate.error, estimate.freedom) == pytest.approx((35 / 8, error, 2))


def test_the_interval_against_a_published_mean_and_deviation_is_welchs():
    ours, theirs = [84.0, 91.5, 89.0, 97.0], np.random.default_rng(0).normal(90, 1, 10)
    published = Published(mean=theirs.mean(), std=theirs.std(ddof=1))
    cell = against_published(Cell.of(None, "data", "method", "accuracy", ours), published, 10, False)
    assert cell.interval == pytest.approx(tuple(stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()))


@pytest.mark.parametrize(("own", "other"), ["ab", "ba"])
def test_a_methods_own_pair_has_the_paired_t_interval_from_its_side(own, other):
    means = {"a": [91.0, 85, 78, 66, 95], "b": [90.0, 81, 79, 60, 92]}
    (pair,) = own_pairs(rank_methods(means, METRICS["accuracy"]).pairs, own)
    assert pair.interval == pytest.approx(tuple(stats.ttest_rel(means[own], means[other]).confidence_interval()))
