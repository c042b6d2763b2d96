import numpy as np
import pytest

from mlpbench.core.fingerprint import distinct_rows


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_that_differ_only_in_the_sign_of_zero_are_alike(dtype):
    first_rows, place_of = distinct_rows(np.array([[0.0, 1], [2, 1], [-0.0, 1], [2, 1]], dtype))
    assert first_rows[place_of].tolist() == [0, 1, 0, 1]
