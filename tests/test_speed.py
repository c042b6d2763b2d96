"""The race is fair. No test here asserts a time."""

from dataclasses import replace

import pytest

from mlpbench.errors import RunError
from mlpbench.experiments import speed
from mlpbench.speed import ours
from mlpbench.speed.race import checked_gap
from mlpbench.speed.single_peers import numba_contenders
from mlpbench.speed.work import Work

WORK = Work(200, 50, 4)


def test_speed_runs_with_whichever_peers_are_installed(cli, monkeypatch):
    monkeypatch.setattr(ours, "LANE_ROW_EPOCHS", 4000)
    monkeypatch.setattr(speed, "TWO_CORE_GRID", replace(speed.TWO_CORE_GRID, n_t=(4,), mu=(1.0,)))
    cells = cli("speed", "--rounds", 1, "--format", "json", "--out", "here").json["cells"]
    by_method = {cell["method"]: cell["runs"] for cell in cells}
    assert {"lanes", "wide", "softmax", "numba loop", "scikit-learn", "lanes over the fastest peer"} <= set(by_method)
    assert "joint over wide" in by_method
    assert 0 < by_method["largest gap from our error"][0] < 0.1
    cli("check", "here").refused("speed")


@pytest.mark.parametrize("rate", [1e-30, 0.9 * WORK.rate, 1e30])
def test_a_peer_that_does_other_work_is_refused(rate):
    (peer,) = numba_contenders(WORK._replace(rate=rate))
    with pytest.raises(RunError, match="slacker does not learn as our trainer does on a 4-10-1 net"):
        checked_gap("slacker", replace(peer, work=WORK))
