import numpy as np
import pytest

import naive
from mlpbench import load_dataset
from mlpbench.core.folds import hold_out
from mlpbench.core.seeds import Seed
from mlpbench.data.columns.schema import Column
from mlpbench.data.datasets import mixture
from mlpbench.data.datasets.prepare import scale_digits
from mlpbench.data.preprocessing.encoder import Encoder


@pytest.mark.parametrize(
    ("name", "train", "test", "inputs", "larger_test_class"),
    [("ripley", 250, 1000, 2, 50.0), ("ionosfera", 201, 150, 34, 82.7), ("tictactoe", 575, 383, 27, 65.3)],
)
def test_the_small_datasets_have_their_published_shapes(name, train, test, inputs, larger_test_class):
    data = load_dataset(name)
    assert (data.X_train.shape, data.X_test.shape, len(data.feature_names)) == ((train, inputs), (test, inputs), inputs)
    assert 100 * np.unique(data.y_test, return_counts=True)[1].max() / test == pytest.approx(
        larger_test_class, abs=0.05
    )


def test_the_digits_are_all_there():
    digits = load_dataset("nist")
    assert (digits.X_train.shape, digits.X_test.shape) == ((35_949, 64), (34_051, 64))
    assert digits.y[:5].tolist() == [5, 0, 4, 1, 9]
    ones = load_dataset("nist", "non_distorting").X[digits.y == 1].reshape(-1, 8, 8)
    assert ones[:, :, 0].mean() < 0.01 < digits.X[digits.y == 1].reshape(-1, 8, 8)[:, :, 0].mean()


@pytest.mark.parametrize("distorting", [True, False])
def test_digit_scaling_equals_its_twin(distorting):
    rng, images = np.random.default_rng(0), np.zeros((40, 28, 28), np.uint8)
    for image in images:
        (top, bottom), (left, right) = np.sort(rng.integers(28, size=(2, 2)))
        image[top : bottom + 1, left : right + 1] = rng.integers(1, 256, (bottom - top + 1, right - left + 1))
    np.testing.assert_array_equal(
        scale_digits(images, distorting), [naive.scaled_digit(one, distorting) for one in images]
    )


def test_the_bayes_border_errs_about_8_per_cent():
    ripley = load_dataset("ripley")
    assert ((mixture.bayes_log_odds(ripley.X_test) > 0) != (ripley.y_test == "1")).mean() == pytest.approx(
        0.08, abs=0.005
    )


def test_mixture_points_have_the_mixtures_moments():
    points, labels = mixture.draw(50_000, Seed(0))
    np.testing.assert_allclose(points[labels == 0].mean(axis=0), [-0.2, 0.3], atol=0.01)
    np.testing.assert_allclose(points[labels == 1].var(axis=0), [0.03 + 0.35**2, 0.03], rtol=0.03)


def test_a_holdout_is_stratified_and_never_empties_a_class():
    labels = np.repeat([0, 1, 2, 3], [100, 20, 2, 1])
    held = hold_out(labels, 0.2, Seed(0))
    assert np.bincount(labels[held], minlength=4).tolist() == [20, 4, 1, 0]
    assert (held != hold_out(labels, 0.2, Seed(1))).any()


def test_a_missing_number_is_filled_from_training_rows_only():
    encode = Encoder.standard([Column("x")], np.array([[1.5], [np.nan], [10.5], [9]]), standardise=False)
    assert encode(np.array([[np.nan], [1000.0]])).tolist() == [[9], [1000]]


@pytest.mark.parametrize("unit", [1e-12, 1e-300, 1e300])
def test_tiny_and_huge_columns_work_as_well_as_ordinary_ones(unit):
    x = np.array([1.0, 2, 8, 9])
    values = np.column_stack([np.full(4, 0.1), x * unit])
    np.testing.assert_allclose(
        Encoder.standard([Column("x"), Column("z")], values)(values).T, [np.zeros(4), (x - 5) / x.std()], atol=1e-6
    )


def test_an_unseen_category_sets_no_input():
    encode = Encoder.standard([Column("x", ("a", "b", "c"))], np.array([[0.0], [1]]), standardise=False)
    assert encode(np.array([[1.0], [2], [np.nan]])).tolist() == [[0, 1], [0, 0], [0, 0]]
