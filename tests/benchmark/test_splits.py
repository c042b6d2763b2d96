import numpy as np
import pytest

from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.folds import assign_folds, hold_out
from mlpbench.core.seeds import Seed
from mlpbench.data.columns.schema import Column
from mlpbench.data.table import Table

RESPLIT = TableSetup(dataset="", split="random", standardise=False)


def numbered_table(**more):
    """Its one feature is the row's number."""
    rows = np.arange(100)
    return Table("numbered", (Column("row"),), rows[:, None].astype(float), ("a", "b"), rows % 2, **more)


def test_each_repeat_tests_every_row_once_in_folds_of_its_own():
    splits = Splits(numbered_table(), RESPLIT, 0, folds=4)
    tested = [tuple(splits.test_rows(run)) for run in range(8)]
    for repeat in (tested[:4], tested[4:]):
        assert sorted(np.concatenate(repeat)) == list(range(100))
    assert len(set(tested)) == 8


@pytest.mark.parametrize(("is_test", "expected"), [(None, 20), (np.arange(100) >= 60, 40)])
def test_a_resplit_tests_as_many_rows_as_the_test_file_has_or_else_a_fifth(is_test, expected):
    splits = Splits(numbered_table(is_test=is_test), RESPLIT, 0)
    first, second = (set(splits.test_rows(run)) for run in range(2))
    assert len(first) == len(second) == expected
    assert first != second


def test_a_rows_weight_and_group_follow_it_into_the_trial():
    table = numbered_table(weights=np.arange(100) + 1.0, groups=np.arange(100) // 4)
    trial = Splits(table, RESPLIT, 0).of_run(0).trial
    rows = trial.all_rows().x[:, 0]
    np.testing.assert_array_equal(trial.weights, rows + 1)
    np.testing.assert_array_equal(trial.groups, rows // 4)


@pytest.mark.parametrize(("share", "expected"), [(0.1, 12), (0.2, 24), (0.25, 30), (0.5, 60)])
def test_a_holdout_of_equal_groups_has_its_share_of_the_rows(share, expected):
    groups = np.arange(120) // 3
    assert hold_out(groups % 2, share, Seed(0), groups).sum() == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_is_spread_evenly_over_the_folds_beside_one_large_group(seed):
    groups = np.repeat(np.arange(12), [40, 4, 4, 4, *[2] * 8])
    is_rare = groups >= 4
    fold_of = assign_folds(is_rare.astype(int), 4, Seed(seed), groups)
    assert np.bincount(fold_of[is_rare], minlength=4).tolist() == [4, 4, 4, 4]
