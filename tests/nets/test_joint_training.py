"""The joint trainer: committees whose members learn together."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from test_trainers import DRIFT, ORDER, twin_of, twin_orders

import naive
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import data_fingerprint
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.nets import backprop, joint
from mlpbench.nets.net import Rows, Schedule, Trial, random_net
from support import ROOT, make_trial, same_weights


def random_members(trial, members, hidden, unit="tanh", seed=1):
    outputs = standard_code(trial.classes).bits
    return [random_net(trial, hidden, outputs, unit, unit, Seed(seed).child(one)) for one in range(members)]


def train(starts, couplings, trial):
    return joint.train(starts, couplings, trial, standard_code(trial.classes).words, ORDER)


@pytest.mark.parametrize(
    ("rows", "inputs", "hidden", "classes", "members", "unit", "schedule"),
    [
        (41, 5, 3, 2, 2, "tanh", Schedule(0.05, 15, patience=3, init_range=0.5)),
        (42, 19, 8, 7, 5, "tanh", Schedule(0.02, 8, init_range=0.3)),
        (5, 1, 1, 3, 1, "tanh", Schedule(0.05, 10, init_range=0.5)),
        (45, 9, 5, 4, 3, "logistic", Schedule(0.5, 20, patience=5, init_range=0.8, stop_on="error_rate")),
    ],
)
def test_the_joint_trainer_follows_its_twin(rows, inputs, hidden, classes, members, unit, schedule):
    trial = replace(make_trial(rows, inputs, classes, schedule), keeps_curves=True)
    start, couplings = random_members(trial, members, hidden, unit), [0.0, 0.7, 1.0]
    low = 0 if unit == "logistic" else -1
    targets, stop_targets = (targets_of(part.labels, classes).clip(low) for part in (trial.train, trial.validation))

    def validate(committee):
        if schedule.stop_on == "error_rate":
            return (committee.average(trial.validation.x).argmax(axis=1) != trial.validation.labels).mean()
        return committee.squared_errors(trial.validation.x, stop_targets).mean()

    for coupling, fits in zip(couplings, train([start] * 3, couplings, trial), strict=True):
        twin = naive.Committee([twin_of(net) for net in start], coupling)
        best, best_epoch, errors = naive.train(
            twin, trial.train.x, targets, twin_orders(trial), schedule.learning_rate, validate, schedule.patience
        )
        assert fits[0].best_epoch == best_epoch
        np.testing.assert_allclose(fits[0].curves[:, 1], errors, atol=DRIFT)
        for fit, net in zip(fits, best.members, strict=True):
            np.testing.assert_allclose(fit.net.hidden_weights, net.first, atol=DRIFT)
            np.testing.assert_allclose(fit.net.output_weights, net.second, atol=DRIFT)


@pytest.mark.parametrize("classes", [2, 3])
def test_without_coupling_each_member_learns_as_it_would_alone(classes):
    trial = make_trial(200, classes=classes, schedule=Schedule(0.05, 1, init_range=0.5))
    first, *others = random_members(trial, 5, 4)
    companies = [[first, *others[:2]], [first, *others[2:]]]
    uncoupled, coupled = train(companies, [0, 0], trial), train(companies, [0.5, 0.5], trial)
    assert same_weights(uncoupled[0][0].net, uncoupled[1][0].net)
    assert not same_weights(coupled[0][0].net, coupled[1][0].net)
    for start, fit in zip(companies[0], uncoupled[0], strict=True):
        alone = backprop.train(start, trial, standard_code(classes).words, ORDER).net
        np.testing.assert_allclose(fit.net.all_weights(), alone.all_weights(), atol=1e-5)


def test_at_full_coupling_the_step_is_the_gradient_of_the_averages_error_times_the_members():
    row, rate, members, nudge = Rows(np.array([[0.7, -1.2, 0.4]]), np.array([1])), 0.1, 4, 1e-6
    trial = Trial(row, row, 3, Schedule(rate, 1, init_range=0.8), Seed(0))
    start = random_members(trial, members, 3)
    twin = naive.Committee([twin_of(net) for net in start], coupling=1)
    for net, fit in zip(twin.members, train([start], [1], trial)[0], strict=True):
        for weights, moved in ((net.first, fit.net.hidden_weights), (net.second, fit.net.output_weights)):
            for index in np.ndindex(weights.shape):
                was, losses = weights[index], []
                for change in (nudge, -nudge):
                    weights[index] = was + change
                    losses.append(twin.squared_errors(row.x, np.array([-1, 1, -1]))[0] / 2)
                weights[index] = was
                gradient = (losses[0] - losses[1]) / (2 * nudge)
                assert (was - moved[index]) / rate == pytest.approx(members * gradient, abs=1e-3)


def test_a_committee_is_the_same_alone_and_in_any_lane():
    trial = make_trial(classes=3, schedule=Schedule(0.1, 80, patience=3))
    starts, couplings = [random_members(trial, 3, 5, seed=seed) for seed in range(20)], np.linspace(0, 1, 20).tolist()
    together = train(starts, couplings, trial)
    assert len({fits[0].epochs for fits in together}) > 3  # so some rode along after they had stopped
    for start, coupling, fits in zip(starts, couplings, together, strict=True):
        (alone,) = train([start], [coupling], trial)
        assert alone[0].epochs == fits[0].epochs
        assert all(same_weights(a.net, b.net) for a, b in zip(alone, fits, strict=True))


def fingerprint():
    trial = make_trial(43, 19, 7, Schedule(0.05, 6))
    committees = train([random_members(trial, 3, 5)] * 2, [0.3, 0.97], trial)
    return data_fingerprint(*(fit.net.all_weights() for fits in committees for fit in fits))


def test_a_generic_cpu_gives_the_same_bits(tmp_path):
    command = [
        sys.executable,
        "-c",
        "import sys; sys.path.append('nets'); import test_joint_training as tests; print(tests.fingerprint())",
    ]
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output(command, cwd=ROOT / "tests", env=environment, text=True)
    assert printed.strip() == fingerprint()


def test_a_committee_that_diverges_is_marked_and_spares_its_neighbour():
    trial = make_trial()
    calm = random_members(trial, 2, 3)
    wild = [calm[0], calm[1].with_weights(np.full(calm[1].weight_count, np.nan, np.float32))]
    spoilt, spared = train([wild, calm], [0.5, 0.5], trial)
    assert spoilt[0].diverged
    assert same_weights(spared[0].net, train([calm], [0.5], trial)[0][0].net)


def test_nets_that_the_kernel_would_misread_are_refused():
    trial = make_trial()
    with pytest.raises(InputError, match="of one kind"):
        train([random_members(trial, 2, 3), random_members(trial, 2, 4)], [0, 0], trial)
    with pytest.raises(InputError, match="do not fit"):
        train([random_members(make_trial(inputs=6), 2, 3)], [0], trial)
