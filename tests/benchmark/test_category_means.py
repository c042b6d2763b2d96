import numpy as np
import pytest

from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.category_means import CategoryMeans
from mlpbench.data.columns.schema import Column
from mlpbench.data.formats import sheet
from mlpbench.data.table import Table


@pytest.fixture(autouse=True)
def no_room_for_flags(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_COLUMNS", 5)


def split_of(shops, groups=None):
    """A shop's class is its number's parity. The test rows are one more of each shop."""
    levels = np.unique(shops)
    every = np.concatenate([shops, levels])
    table = Table(
        "shops",
        (Column("shop", tuple(f"s{number}" for number in levels)),),
        every[:, None].astype(float),
        ("even", "odd"),
        every % 2,
        is_test=np.arange(len(every)) >= len(shops),
        groups=None if groups is None else np.concatenate([groups, levels]),
    )
    return Splits(table, TableSetup(dataset=""), 0).of_run(0)


def test_a_training_row_alone_in_its_category_is_told_nothing_of_its_own_class():
    split = split_of(np.arange(40))
    assert split.trial.all_rows().x.tolist() == [[0]] * 40
    # The classes stand at -1 and 1, and one row is averaged with two at 0.
    assert split.test.x[:, 0] == pytest.approx([-1 / 3, 1 / 3] * 20)


def test_a_training_rows_category_mean_holds_no_row_of_its_group():
    shops = np.repeat(np.arange(40), 3)
    split = split_of(shops, groups=shops)
    assert split.trial.all_rows().x.tolist() == [[0]] * 120
    assert split.test.x[:, 0] == pytest.approx([-3 / 5, 3 / 5] * 20)


def test_a_category_numbered_past_the_known_ones_gets_the_mean_of_all():
    means = CategoryMeans.fit(np.array([[0.0], [0], [1]]), [0], np.array([[-1.0], [-2], [3]]), np.ones(3))
    assert means(np.array([[0.0], [1], [2], [9]]))[:, 0] == pytest.approx([-3 / 4, 3 / 3, 0, 0])
