"""The race is fair. No test here asserts a time."""

import os
import shutil
from dataclasses import replace

import pytest
from scipy.special import softmax

from mlpbench.core.errors import RunError
from mlpbench.speed import experiment, race
from mlpbench.speed.loop_peers import c_contenders, numba_contenders
from mlpbench.speed.race import checked_gap
from mlpbench.speed.work import BatchWork, Contender, Work, forward, step

WORK = Work(200, 50, 4)


def test_speed_runs_with_whichever_peers_are_installed(cli, monkeypatch):
    monkeypatch.setattr(race, "LANE_ROW_EPOCHS", 4000)
    monkeypatch.setattr(experiment, "TWO_CORE_GRID", replace(experiment.TWO_CORE_GRID, n_t=(4,), mu=(1.0,)))
    monkeypatch.setenv("CC", "no-such-compiler")  # the C peer has a test of its own
    cells = cli("speed", "--rounds", 1, "--format", "json", "--out", "here").json["cells"]
    by_method = {cell["method"]: cell["runs"] for cell in cells}
    assert {"lanes", "wide", "batch", "numba loop", "scikit-learn", "lanes over the fastest peer"} <= set(by_method)
    assert "joint over wide" in by_method
    assert 0 < by_method["largest gap from our error"][0] < 0.1
    cli("check", "here").refused("speed")


@pytest.mark.parametrize("rate", [1e-30, 0.9 * WORK.rate, 1e30])
def test_a_peer_that_does_other_work_is_refused(rate):
    (peer,) = numba_contenders(WORK._replace(rate=rate))
    with pytest.raises(RunError, match="slacker does not learn as our trainer does on a 4-10-1 net"):
        checked_gap("slacker", replace(peer, work=WORK))


@pytest.mark.skipif(not shutil.which(os.environ.get("CC", "cc")), reason="no C compiler")
@pytest.mark.parametrize(
    ("work", "nets"), [(Work(100, 20, 4, 3), 8), (Work(100, 20, 14, 9, classes=3, unit="logistic", rate=0.1), 1)]
)
def test_the_c_peer_learns_as_we_do_in_both_its_forms(monkeypatch, work, nets):
    monkeypatch.setattr(race, "MOST_NETS", 1)
    gaps = [checked_gap("c", contender) for contender in c_contenders(work, (nets,))]
    assert (len(gaps), max(gaps) < 1e-3) == (2, True)


def test_the_batch_peers_step_learns_as_the_batch_trainer_does():
    work = Work(512, 128, 10, hidden=32, classes=3, rate=0.01, batch=32)
    both = BatchWork(work)
    (x, targets), state = both.rows, [both.weights, *([0 * part for part in both.weights] for _ in range(3))]
    for rows, rates in zip(both.batches, both.rates, strict=True):
        state = step(state, x[rows], targets[rows], rates, softmax, lambda square: square**-0.5)
    loss = both.loss(forward(state[-1], x[work.train :])[-1])
    assert checked_gap("plain", Contender(work, lambda: loss, both.epochs)) < race.LARGEST_GAP


def test_a_peer_is_offered_more_nets_while_the_most_are_its_best(monkeypatch):
    monkeypatch.setattr(race, "fastest", lambda entries: min(entries, key=lambda one: abs(one.nets - 70)))
    offered = []

    def contender(nets):
        offered.append(nets)
        return Contender(WORK, float, 1, nets)

    assert (race.up_to_the_best_batch(contender, (8, 16)).nets, offered) == (64, [8, 16, 32, 64, 128])
