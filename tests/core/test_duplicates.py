import numpy as np
import pytest

from mlpbench.core import fingerprint
from mlpbench.core.fingerprint import distinct_rows, rows_fingerprint


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_that_differ_only_in_the_sign_of_zero_are_alike(dtype):
    first_rows, place_of = distinct_rows(np.array([[0.0, 1], [2, 1], [-0.0, 1], [2, 1]], dtype))
    assert first_rows[place_of].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("rows_at_once", [1, 7, 99])
def test_rows_may_be_taken_in_any_portions(monkeypatch, rows_at_once):
    table = np.random.default_rng(0).integers(3, size=(100, 3)).astype(float)
    whole = rows_fingerprint(table)
    monkeypatch.setattr(fingerprint, "ROWS_AT_ONCE", rows_at_once)
    first_rows, place_of = distinct_rows(table)
    assert sorted(first_rows) == sorted(np.unique(table, axis=0, return_index=True)[1])
    np.testing.assert_array_equal(table[first_rows][place_of], table)
    assert rows_fingerprint(table) == whole
