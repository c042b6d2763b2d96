import numpy as np
import pytest
from sklearn.metrics import f1_score

from mlpbench.core.metrics import Predictions, f1_macro


def test_macro_f1_counts_a_class_that_is_only_predicted_but_not_one_that_never_appears():
    labels, predicted = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 3, 1, 1, 0])
    expected = 100 * f1_score(labels, predicted, average="macro")
    assert f1_macro(Predictions(labels, predicted)) == pytest.approx(expected)
