from dataclasses import replace

import numba
import numpy as np
import pytest

import naive
from mlpbench.core.errors import DivergedError, InputError
from mlpbench.core.runner.runner import Runner
from mlpbench.core.runner.task import SpareCores, Task, borrowed
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online import blocks, stopping
from mlpbench.kernels.simd import activations, peak, vector
from mlpbench.methods.codes import one_hot, random_code, standard_code, targets_of
from mlpbench.methods.method import OneNet, Run
from mlpbench.methods.mlp import share_mlp, train_mlp
from mlpbench.methods.smoothing.continued import MLP_CONTINUED
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.methods.smoothing.grid import Setting, Start
from mlpbench.nets import backprop, many_nets, orders
from mlpbench.nets.net import Net, Rows, Schedule, Trial, random_net
from support import make_trial, same_weights

ORDER = Seed(7)

# The fast tanh errs by up to 1e-4 at each step, and that adds up over a trajectory.
DRIFT = 2e-3


def twin_of(net):
    return naive.Net(net.hidden_weights, net.output_weights, net.hidden_unit, net.output_unit).copy()


def twin_orders(trial):
    bits = ORDER.stream().random_raw((trial.schedule.max_epochs, len(trial.train)))
    return [naive.shuffled(row) for row in bits]


def assert_agrees(fit, best, best_epoch, errors):
    assert (fit.best_epoch, fit.epochs) == (best_epoch, len(errors))
    assert fit.validation_error == pytest.approx(min(errors), abs=DRIFT)
    np.testing.assert_allclose(fit.net.hidden_weights, best.first, atol=DRIFT)
    np.testing.assert_allclose(fit.net.output_weights, best.second, atol=DRIFT)


def train_twin(start, trial, targets, validation_targets, scans=1):
    def validate(net):
        return net.squared_errors(trial.validation.x, validation_targets).mean()

    schedule = trial.schedule
    return naive.train(
        twin_of(start),
        trial.train.x,
        targets,
        twin_orders(trial),
        schedule.learning_rate,
        validate,
        schedule.patience,
        scans,
    )


@pytest.mark.parametrize(
    ("rows", "inputs", "hidden", "classes", "units", "scans"),
    [
        (41, 5, 3, 2, ("tanh", "tanh"), 1),
        (42, 1, 1, 2, ("tanh", "linear"), 1),
        (43, 34, 16, 2, ("tanh", "tanh"), 1),
        (44, 8, 17, 3, ("tanh", "tanh"), 1),
        (45, 9, 34, 10, ("logistic", "logistic"), 1),
        (46, 4, 5, 19, ("logistic", "logistic"), 1),
        (40, 6, 8, 2, ("tanh", "tanh"), 3),
        (5, 2, 4, 2, ("tanh", "linear"), 2),
        (47, 16, 56, 4, ("tanh", "tanh"), 2),
        (48, 23, 66, 17, ("logistic", "logistic"), 1),
    ],
)
def test_wide_trainer_follows_its_twin(rows, inputs, hidden, classes, units, scans):
    trial, code = make_trial(rows, inputs, classes, Schedule(0.02, 25, patience=6)), standard_code(classes)
    start = random_net(trial, hidden, code.bits, *units, Seed(1))
    words = (code.words + 1) / 2 if units[1] == "logistic" else code.words
    fit = backprop.train(start, trial, code.words, ORDER, scans)
    assert_agrees(fit, *train_twin(start, trial, words[trial.train.labels], words[trial.validation.labels], scans))
    assert np.abs(fit.net.output_weights - start.output_weights).max() > 5 * DRIFT
    np.testing.assert_allclose(
        backprop.outputs(fit.net, trial.train.x), twin_of(fit.net).forward(trial.train.x)[1], atol=3e-4
    )


@pytest.mark.parametrize(("rows", "inputs", "output"), [(41, 5, "tanh"), (5, 1, "linear"), (64, 34, "tanh")])
def test_nets_side_by_side_have_the_bits_of_each_alone(rows, inputs, output):
    trial = replace(make_trial(rows, inputs, 2, Schedule(0.2, 60, patience=3)), keeps_curves=True)
    variants = [(1, 1), (1, 10), (0.5, 1), (0.8, 3), (0.9, 2), (0.2, 5)]
    jobs = [
        backprop.NetJob(
            random_net(trial, n, 1, "tanh", output, Seed(n)), size * standard_code(2).words, Seed(n + scans % 2), scans
        )
        for n in (16, 1, 9, 17, 8)
        for size, scans in variants
    ]
    jobs[5].start.hidden_weights[:] = np.nan  # which must not reach the smaller net after it
    together = backprop.train_each(trial, jobs)
    assert together.pop(5).diverged
    del jobs[5]
    assert len({fit.epochs for fit in together[:15]}) > 1  # so some stop while others go on
    for fit, job in zip(together, jobs, strict=True):
        alone = backprop.train_each(trial, [job])[0]
        assert same_weights(fit.net, alone.net)
        assert (fit.best_epoch, fit.validation_error) == (alone.best_epoch, alone.validation_error)
        np.testing.assert_array_equal(fit.curves, alone.curves)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_linear_output_is_the_same_among_tanh_ones(classes):
    trial = make_trial(41, 9, classes, Schedule(0.05, 40, patience=3))
    original, stop_targets = (targets_of(part.labels, classes) for part in (trial.train, trial.validation))
    start = random_net(trial, 4, original.shape[1], "tanh", "tanh", Seed(1))
    targets, is_linear = np.repeat(original * np.linspace(0.3, 1, 10)[:, None, None], 2, axis=0), np.arange(20) % 2 == 1
    mixed = many_nets.train(start, trial, targets, stop_targets, ORDER, is_linear)
    for first, unit in enumerate(("tanh", "linear")):
        apart = many_nets.train(replace(start, output_unit=unit), trial, targets[first::2], stop_targets, ORDER)
        for net in range(10):
            ours = mixed.fit(2 * net + first).net
            assert ours.output_unit == unit
            assert same_weights(ours, apart.fit(net).net)


@pytest.mark.parametrize("code", [one_hot(5), random_code(5, 4, Seed(0)), random_code(5, 21, Seed(0))])
def test_stopping_on_the_error_rate_follows_its_twin(code):
    trial = make_trial(60, 6, 5, Schedule(0.5, 30, patience=8, stop_on="error_rate"))
    start = random_net(trial, 9, code.bits, "logistic", "logistic", Seed(1))

    def error_rate(net):
        return (
            ((2 * net.forward(trial.validation.x)[1] - 1) @ code.words.T).argmax(axis=1) != trial.validation.labels
        ).mean()

    targets = (code.words[trial.train.labels] + 1) / 2
    twin = naive.train(twin_of(start), trial.train.x, targets, twin_orders(trial), 0.5, error_rate, 8)
    assert_agrees(backprop.train(start, trial, code.words, ORDER), *twin)
    assert twin[1] > 1


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [100, 500])  # few validation rows give many ties
@pytest.mark.parametrize("patience", [1, 12, 30, None])
def test_a_count_of_mistakes_that_ends_early_changes_no_net_and_no_row(monkeypatch, patience, count, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 6))
    rows = Rows(x, (x[:, :3] + rng.normal(0, 0.4, (count, 3))).argmax(axis=1))
    schedule = Schedule(0.5, 80, patience=patience, stop_on="error_rate")
    trial = Trial(rows.take(np.arange(60)), rows.take(np.arange(60, count)), 3, schedule, Seed(0))
    start = random_net(trial, 9, 3, "logistic", "logistic", Seed(1))
    early = backprop.train(start, trial, one_hot(3).words, ORDER)
    noted = backprop.train(start, replace(trial, keeps_curves=True), one_hot(3).words, ORDER)
    monkeypatch.setattr(orders, "WORK_PER_CALL", 1)  # so that each epoch is judged before the next
    whole = backprop.train(start, replace(trial, keeps_curves=True), one_hot(3).words, ORDER)
    assert same_weights(early.net, whole.net)
    np.testing.assert_array_equal(noted.curves, whole.curves)
    assert (early.best_epoch, early.epochs) == (whole.curves[:, 1].argmin() + 1, whole.epochs)
    assert early.validation_error == (backprop.logits(early.net, x[60:]).argmax(axis=1) != rows.labels[60:]).mean()
    np.testing.assert_array_equal(trial.validation.x, rows.x[60:])
    np.testing.assert_array_equal(trial.validation.labels, rows.labels[60:])


@pytest.mark.parametrize("output", ["tanh", "linear"])
@pytest.mark.parametrize(
    ("rows", "inputs", "hidden", "classes"),
    [(41, 2, 1, 2), (42, 9, 4, 2), (39, 34, 7, 2), (40, 3, 16, 2), (41, 2, 1, 3), (42, 9, 4, 5), (44, 20, 16, 19)],
)
def test_lane_trainers_follow_their_twin(rows, inputs, hidden, classes, output):
    trial = make_trial(rows, inputs, classes, Schedule(0.02, 40, patience=4))
    original, stop_targets = (targets_of(part.labels, classes) for part in (trial.train, trial.validation))
    outputs = original.shape[1]
    start = random_net(trial, hidden, outputs, "tanh", output, Seed(1))
    rng = np.random.default_rng(1)
    targets = original * rng.uniform(0.2, 1, (70, 1, 1)) + rng.normal(0, 0.5, (70, rows, outputs))
    batch = many_nets.train(start, trial, targets, stop_targets, ORDER)
    for net in (0, 17, 69):
        best, best_epoch, errors = train_twin(start, trial, targets[net], stop_targets)
        assert_agrees(batch.fit(net), best, best_epoch, np.divide(errors, outputs))
        answers = best.forward(trial.train.x)[1]
        right = (answers[:, 0] > 0 if outputs == 1 else answers.argmax(axis=1)) == trial.train.labels
        assert batch.accuracies(trial.train)[net] == pytest.approx(100 * right.mean())


@pytest.mark.parametrize("classes", [2, 3])
def test_a_net_is_the_same_alone_and_in_any_lane(classes):
    trial = make_trial(classes=classes, schedule=Schedule(0.05, 60, patience=3))
    original, stop_targets = (targets_of(part.labels, classes) for part in (trial.train, trial.validation))
    start = random_net(trial, 5, original.shape[1], "tanh", "tanh", Seed(1))
    targets = original + np.random.default_rng(2).normal(0, 1, (150, *original.shape))
    targets[100] = targets[3]
    together = many_nets.train(start, trial, targets, stop_targets, ORDER)
    assert len(set(together.progress["epochs"])) > 5  # so lanes were repacked
    for net in range(150):
        alone = many_nets.train(start, trial, targets[net : net + 1], stop_targets, ORDER)
        assert same_weights(alone.fit(0).net, together.fit(net).net)
        assert alone.progress[0] == together.progress[net]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("threads", [2, 5])
def test_borrowed_cores_change_no_net(monkeypatch, classes, threads):
    monkeypatch.setattr(orders, "ROWS_PER_CALL", 100)
    trial = replace(make_trial(classes=classes, schedule=Schedule(0.05, 60, patience=3)), keeps_curves=True)
    original, stop_targets = (targets_of(part.labels, classes) for part in (trial.train, trial.validation))
    start = random_net(trial, 5, original.shape[1], "tanh", "tanh", Seed(1))
    targets = original + np.random.default_rng(2).normal(0, 1, (333, *original.shape))
    task = Task(many_nets.train, (start, trial, targets, stop_targets, ORDER), may_borrow_cores=True)
    alone, (shared,) = task(), Runner(threads).run("", [task])
    assert alone.lane_of.tolist() != shared.lane_of.tolist()  # so the lanes were shared out
    assert alone.progress.tolist() == shared.progress.tolist()
    for net in range(len(targets)):
        assert same_weights(alone.fit(net).net, shared.fit(net).net)
        np.testing.assert_array_equal(alone.fit(net).curves, shared.fit(net).curves)


def test_only_cores_without_a_task_are_lent():
    def borrow(cores, may_borrow=True):
        with cores.running_a_task(may_borrow), borrowed(9) as count, borrowed(9) as again:
            return count + again

    two_cores = SpareCores(threads=2, tasks=3)
    assert [borrow(two_cores) for _ in range(3)] == [0, 0, 1]
    assert borrow(SpareCores(threads=4, tasks=1)) == 3
    assert borrow(SpareCores(threads=4, tasks=1), may_borrow=False) == 0


def test_a_transposed_block_holds_its_rows():
    gather_in_order = blocks.gather_in_order
    gather = numba.njit(lambda x, order, block: gather_in_order(x, order, 1, block))
    for inputs in (1, 7, 8, 9, 24, 31):
        x, block = np.arange(9 * inputs, dtype=np.float32).reshape(9, inputs), blocks.empty_block(inputs)
        gather(x, np.array([0, 8, 3, 5, 1]), block)
        np.testing.assert_array_equal(block[0, :inputs, : blocks.BLOCK].T, x[[8, 3, 5, 1, 1, 1]])


def test_the_number_of_epochs_in_a_call_changes_nothing(monkeypatch):
    trial = make_trial()
    whole = train_mlp(trial, 4)
    monkeypatch.setattr(orders, "ROWS_PER_CALL", 1)
    assert same_weights(train_mlp(trial, 4).net, whole.net)


@pytest.mark.parametrize("trainer", ["wide", "lanes"])
@pytest.mark.parametrize("output", ["tanh", "linear"])
def test_one_step_is_the_gradient_by_finite_differences(trainer, output):
    row = Rows(np.array([[0.7, -1.2, 0.4]]), np.array([1]))
    trial = Trial(row, row, 2, Schedule(0.1, 1, init_range=0.8), Seed(0))
    start = random_net(trial, 3, 1, "tanh", output, Seed(1))
    if trainer == "wide":
        after = backprop.train(start, trial, standard_code(2).words, ORDER).net
    else:
        after = many_nets.train(start, trial, np.ones((1, 1, 1)), np.ones((1, 1)), ORDER).fit(0).net
    twin = twin_of(start)
    for weights, moved in ((twin.first, after.hidden_weights), (twin.second, after.output_weights)):
        for index in np.ndindex(weights.shape):
            was, losses = weights[index], []
            for nudge in (1e-6, -1e-6):
                weights[index] = was + nudge
                losses.append(twin.squared_errors(row.x, 1.0)[0] / 2)
            weights[index] = was
            assert (was - moved[index]) / 0.1 == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=3e-4)


def test_fast_tanh_is_within_its_bound_and_keeps_nan():
    load, store, tanh = vector.load, vector.store, activations.tanh

    @numba.njit
    def apply(values):
        for index in range(len(values)):
            store(values, (index,), tanh(load(values, (index,))))

    x = np.concatenate([np.linspace(-12, 12, 159_996), [0, np.inf, -np.inf, np.nan]]).astype(np.float32)
    y = x.copy()
    apply(y.reshape(-1, vector.WIDTH))
    assert np.abs(y - np.tanh(x.astype(float)))[:-1].max() < 1e-4
    assert np.abs(y[:-1]).max() < 1
    assert y[-4] == 0
    assert np.isnan(y[-1])


def test_the_best_epoch_is_kept_when_the_limit_ends_the_run():
    progress, end_epoch = stopping.fresh_progress(1), stopping.end_epoch
    with pytest.raises(TypeError, match="call it from a kernel"):
        end_epoch(progress, 0, 0.9, 1.0, 10)
    note = numba.njit(lambda progress, error: end_epoch(progress, 0, error, 1.0, 10))
    kept = [note(progress, error) for error in (0.9, 0.4, 0.5, 0.6, 0.7)]
    assert kept == [True, True, False, False, False]
    assert progress[0].item() == (0.4, 2, 5, stopping.RUNNING)

    trial = make_trial(12, 20, schedule=Schedule(0.1, 40, patience=100))
    fit = train_mlp(trial, 8)
    assert fit.best_epoch < fit.epochs == 40
    errors = twin_of(fit.net).squared_errors(trial.validation.x, targets_of(trial.validation.labels, trial.classes))
    assert errors.mean() == pytest.approx(fit.validation_error, abs=2e-4)


def test_a_warm_start_inherits_weights_and_nothing_else():
    trial = make_trial(schedule=Schedule(0.05, 200))
    auxiliary = train_mlp(trial, 4)
    before = twin_of(auxiliary.net)
    second = Run(replace(trial, schedule=Schedule(0.05, 7)))
    share_mlp(second, auxiliary)
    fit = MLP_ST._train_again(second, [Setting(4, 4, 1, 1, 1, "linear")]).fit(0)
    assert fit.epochs == 7
    assert 1 <= fit.best_epoch <= 7
    errors = twin_of(fit.net).squared_errors(trial.validation.x, targets_of(trial.validation.labels, trial.classes))
    assert fit.validation_error == pytest.approx(errors.mean(), abs=5e-4)
    np.testing.assert_array_equal(auxiliary.net.hidden_weights, before.first)
    assert auxiliary.net.output_unit == "tanh"


@pytest.mark.parametrize("output", ["linear", "tanh"])
def test_divergence_is_reported_with_its_rate(output):
    rows = Rows(np.array([[1.0], [2], [8], [9]]), np.array([0, 0, 1, 1]))
    calm = Trial(rows, rows, 2, Schedule(0.05, 300), Seed(0))
    wild, start = Run(replace(calm, schedule=Schedule(1e6, 20))), train_mlp(calm, 4)
    assert OneNet(start.net).predict(rows.x).tolist() == [0, 0, 1, 1]
    share_mlp(wild, start)
    for fit in (train_mlp(wild.trial, 4, output), MLP_CONTINUED._train_again(wild, [Start(4, output)]).fit(0)):
        assert np.isnan(fit.validation_error)
        with pytest.raises(DivergedError, match=r"1e\+06"):
            fit.raise_if_diverged()


def test_divergence_ends_a_run_of_epochs_that_are_judged_together():
    trial = make_trial(60, 6, 3, Schedule(1e6, 30, patience=12, stop_on="error_rate"))
    fit = backprop.train(random_net(trial, 9, 3, "tanh", "tanh", Seed(1)), trial, one_hot(3).words, ORDER)
    assert (fit.diverged, fit.epochs) == (True, 1)


def test_epochs_from_a_divergence_on_change_no_earlier_best(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 6))
    rows = Rows(x, (x[:, :3] + rng.normal(0, 0.4, (500, 3))).argmax(axis=1))
    schedule = Schedule(60, 16, stop_on="error_rate")
    trial = Trial(rows.take(np.arange(60)), rows.take(np.arange(60, 500)), 3, schedule, Seed(0))
    start = random_net(trial, 9, 3, "tanh", "tanh", Seed(1))
    together = backprop.train(start, trial, one_hot(3).words, Seed(2))
    monkeypatch.setattr(orders, "WORK_PER_CALL", 1)  # so that each epoch is judged before the next
    in_turn = backprop.train(start, trial, one_hot(3).words, Seed(2))
    assert in_turn.diverged and in_turn.epochs > 2
    assert (together.best_epoch, together.epochs) == (in_turn.best_epoch, in_turn.epochs)
    assert same_weights(together.net, in_turn.net)


@pytest.mark.parametrize("hidden", [1, 4, 16, 17])
@pytest.mark.parametrize(("weight", "diverged"), [(99.0, False), (101.0, True)])
def test_both_trainers_draw_the_line_of_divergence_at_the_same_weights(hidden, weight, diverged):
    trial = make_trial(schedule=Schedule(1e-9, 1))
    start = Net(np.full((hidden, 6), weight, np.float32), np.full((1, hidden + 1), weight, np.float32))
    targets, stop_targets = (
        targets_of(trial.train.labels, trial.classes)[None],
        targets_of(trial.validation.labels, trial.classes),
    )
    assert backprop.train(start, trial, standard_code(2).words, ORDER).diverged == diverged
    assert many_nets.train(start, trial, targets, stop_targets, ORDER).fit(0).diverged == diverged


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e39])
def test_inputs_that_are_not_finite_are_refused(bad):
    x = np.zeros((3, 5))
    x[2, 1] = bad
    with pytest.raises(InputError, match="input 1 of row 2"):
        Rows(x, np.zeros(3, int))
    with pytest.raises(InputError, match="input 1 of row 2"):
        backprop.logits(train_mlp(make_trial(), 2).net, x)


@pytest.mark.parametrize("chains", peak.SPINS)
def test_the_peak_kernel_does_the_work_that_it_counts(chains):
    values = vector.zeros(chains + 1)
    values[-1] = 1
    peak.SPINS[chains](values, 1000)
    assert values[:-1].sum() == 1000 * chains * vector.WIDTH
