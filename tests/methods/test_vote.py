import numpy as np
import pytest

from mlpbench.methods.ensembles.rules import vote


@pytest.mark.parametrize("losers", [1, 2, 50])
def test_one_more_vote_wins_however_sure_the_other_side_is(losers):
    barely_first, surely_second = [0.34, 0.33, 0.33], [0.0, 1.0, 0.0]
    p = np.array([barely_first] * (losers + 1) + [surely_second] * losers)[:, None]
    assert vote(p).argmax(axis=-1).tolist() == [0]
