import math
from dataclasses import replace

import numpy as np
import pytest

from mlpbench.core import cpu_time
from mlpbench.core.errors import DivergedError, InputError
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import Code, one_hot, random_code
from mlpbench.methods.ensembles import rules
from mlpbench.methods.ensembles.members import Member, error_correlation, subset, weigh
from mlpbench.methods.method import Run, SharedWork
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.selection import rank
from mlpbench.methods.smoothing.edr import EDR, Repetition
from mlpbench.methods.smoothing.emphasized import MLP_ST, emphasis, smoothed_target
from mlpbench.methods.smoothing.grid import GRIDS, Setting
from mlpbench.nets import backprop
from mlpbench.nets.net import Net
from mlpbench.papers.committees.scores import all_answers
from support import make_trial, same_weights


def members(*opinions):
    """One row, seen by each member."""
    return np.array(opinions, float)[:, None]


def test_equation_2_uses_each_width_on_its_own_side():
    kept = emphasis(np.array([0.0, 0.5, 1.0, -1.5, 2.0]), mu=1, alpha1=0.25, alpha2=2)
    np.testing.assert_allclose(kept, [math.exp(-4), math.exp(-1), 1, math.exp(-0.125), math.exp(-0.5)])


def test_equation_1_blends_the_target_with_the_auxiliary_output():
    target, auxiliary = np.array([1.0, -1.0]), np.array([0.5, 0.0])
    blended = smoothed_target(target, auxiliary, emphasis(target - auxiliary, mu=1, alpha1=0.25, alpha2=2))
    np.testing.assert_allclose(blended, [0.5 + 0.5 / math.e, -1])


def test_the_target_table_has_each_smoothing_in_its_row():
    trial = make_trial()
    settings = [Setting(3, 5, 0.3, 0.1, 2, "tanh"), Setting(3, 2, 1, 3, 0.5, "tanh"), Setting(3, 5, 1.6, 1, 1, "tanh")]
    target = np.where(trial.train.labels == 1, 1.0, -1.0)[:, None]
    for row, setting in zip(MLP_ST.targets(Run(trial), trial.train, settings), settings, strict=True):
        auxiliary = backprop.outputs(train_mlp(trial, setting.n_t).net, trial.train.x)
        kept = emphasis(target - auxiliary, setting.mu, setting.alpha1, setting.alpha2)
        expected = kept * target + (1 - kept) * auxiliary
        np.testing.assert_array_equal(row, expected.astype(np.float32))


def test_shared_work_is_done_once_and_charged_to_each_user(monkeypatch):
    clock, shared_work = [], SharedWork()
    monkeypatch.setattr(cpu_time, "TICK_SECONDS", 0)
    monkeypatch.setattr(cpu_time.time, "thread_time", lambda: sum(clock))

    def method(seconds):
        for _ in range(2):
            shared_work.get("mlp", lambda: clock.append(5))
        clock.append(seconds)

    shared_work.get("first", lambda: method(1))
    shared_work.get("second", lambda: method(2))
    assert (clock, shared_work.seconds("first"), shared_work.seconds("second")) == ([5, 1, 2], 6, 7)


def test_edr_with_one_scan_is_the_plain_mlp():
    trial = make_trial()
    once, twice = map(EDR.fit(Run(trial), [Repetition(4, 1), Repetition(4, 2)]).predictor, (0, 1))
    assert same_weights(once.net, train_mlp(trial, 4).net)
    assert not same_weights(twice.net, once.net)


def test_the_grids_have_their_stated_sizes():
    assert len(set(GRIDS["full"].settings)) == 83_006
    assert len(set(GRIDS["quick"].settings)) == 128


def test_a_failed_setting_cannot_win():
    scores = np.array([[np.nan], [0.7], [0.8]])
    ranking = rank([(1,), (2,), (3,)], scores, 1 - scores, 0.1)
    assert (ranking.order.tolist(), ranking.failures) == ([2, 1], 1)
    with pytest.raises(DivergedError, match=r"0\.1"):
        rank([(1,), (2,)], np.full((2, 1), np.nan), np.full((2, 1), np.nan), 0.1)


def test_ties_go_by_squared_error_then_units_never_by_listing_order():
    accuracies = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.2, 0.2, 0.2]])
    settings, errors = [(8,), (4,), (2,)], np.array([[0.5] * 3, [0.5] * 3, [0.6] * 3])
    for order in ([0, 1, 2], [2, 1, 0], [1, 2, 0]):
        listed = [settings[index] for index in order]
        ranking = rank(listed, accuracies[order], errors[order], 0.1)
        assert (listed[ranking.winner], ranking.ties) == ((4,), 3)


def test_equation_4_on_worked_values():
    # s_i times the product of (1 - s_j): 0.8·0.5·0.8, 0.5·0.2·0.8 and 0.2·0.2·0.5.
    np.testing.assert_allclose(rules.probabilities(np.array([0.8, 0.5, 0.2])), np.array([0.32, 0.08, 0.02]) / 0.42)


def test_equation_4_is_finite_at_a_similarity_of_one():
    p = rules.probabilities(np.array([1.0, 0, 0]))
    assert np.isfinite(p).all()
    assert (p.sum(), p.argmax()) == (pytest.approx(1), 0)


def test_average_product_and_vote_on_worked_values():
    p = members((0.6, 0.4), (0.6, 0.4), (0.1, 0.9))
    np.testing.assert_allclose(rules.average(p), [[1.3 / 3, 1.7 / 3]])
    np.testing.assert_allclose(rules.product(p), [[0.036 / 0.18, 0.144 / 0.18]])
    assert rules.vote(p).argmax() == 0
    assert [rules.below_quorum(p, rules.vote(p).argmax(axis=-1), quorum)[0] for quorum in (1, 2, 3)] == [
        False,
        False,
        True,
    ]


def test_a_tied_vote_goes_to_the_higher_mean_probability():
    assert rules.vote(members((0.6, 0.4), (0.1, 0.9))).argmax() == 1
    assert rules.vote(members((0.4, 0.6), (0.9, 0.1))).argmax() == 0


def test_the_product_does_not_underflow():
    assert rules.product(members((1e-200, 1), (1e-200, 1), (1, 1e-190), (1, 1e-190))).argmax() == 1


@pytest.mark.parametrize("seed", range(10))
def test_averaging_never_has_more_squared_error_than_the_members_mean(seed):
    rng = np.random.default_rng(seed)
    similarities, labels = rng.random((rng.integers(2, 8), 50, 4)), rng.integers(4, size=50)
    opinions = weigh([one_hot(4)] * len(similarities), similarities, labels)
    plain, weighted = (
        ((rules.RULES[rule].support(opinions) - np.eye(4)[labels]) ** 2).mean() for rule in ("average", "weighted")
    )
    assert weighted <= plain <= ((similarities - np.eye(4)[labels]) ** 2).mean()
    assert opinions.weights.sum() == pytest.approx(1)


def test_weights_favour_the_better_member_and_share_among_twins():
    # Independent misfits of sizes 0.1 and 0.2 get weights in the ratio 4 to 1.
    np.testing.assert_allclose(rules.fit_weights(members((0.9, 0), (1, 0.2)), np.array([1, 0])), [0.8, 0.2], rtol=1e-6)
    np.testing.assert_allclose(rules.fit_weights(members((0.9, 0), (0.9, 0)), np.array([1, 0])), [0.5, 0.5], rtol=1e-6)


def test_a_faultless_member_takes_all_the_weight_whatever_its_code():
    codes, labels = [random_code(10, 4, Seed(seed)) for seed in range(3)], np.arange(50) % 10
    noise = np.random.default_rng(0).normal(size=(3, 50, 4)) * np.array([0.1, 0, 0.1])[:, None, None]
    similarities = np.stack(
        [code.similarity(code.words[labels] + off, "tanh") for code, off in zip(codes, noise, strict=True)]
    )
    np.testing.assert_allclose(weigh(codes, similarities, labels).weights, [0, 1, 0], atol=1e-6)


def test_saturated_answers_are_still_rejected_in_order_of_doubt():
    support = np.array([[1, 1e-40], [1, 1e-20], [1e-30, 1]])
    assert rules.least_sure(support, np.array([1])).tolist() == [[False, True, False]]


def test_the_best_member_is_chosen_on_validation_rows():
    on_validation = weigh([one_hot(2)] * 2, members((0.9, 0.1), (0.3, 0.7)), np.array([1]))
    opinions = replace(on_validation, similarities=members((0.9, 0.1), (0.2, 0.8)))
    assert opinions.decide(rules.RULES["best"]).tolist() == [1]


def test_rejection_and_reliability_on_worked_values():
    support = np.array([[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]])
    assert rules.below_threshold(support, 0.7).tolist() == [False, True, True]
    assert rules.least_sure(support, np.array([0, 1])).tolist() == [[False] * 3, [False, True, False]]
    assert rules.reliability(np.array(0.04), np.array(0.2)) == pytest.approx(0.95)


def test_similarity_on_worked_values():
    code = Code(np.array([[1.0, 1], [1, -1], [-1, -1]]))
    np.testing.assert_allclose(code.similarity(np.array([[1.0, 0.25]]), "logistic"), [[0.625, 0.875, 0.375]])
    np.testing.assert_allclose(one_hot(2).similarity(np.array([[0.2, 0.7]]), "logistic"), [[0.2, 0.7]])


@pytest.mark.parametrize(("classes", "bits"), [(10, 4), (10, 10), (16, 4), (2, 1), (3, 70)])
def test_random_codes_have_distinct_words_and_no_constant_bit(classes, bits):
    for seed in range(10):
        words = random_code(classes, bits, Seed(seed)).words
        assert np.unique(words, axis=0).shape == (classes, bits)
        assert (np.ptp(words, axis=0) == 2).all()


def test_a_code_too_short_for_its_classes_is_refused():
    with pytest.raises(InputError, match="3 bits"):
        random_code(10, 3, Seed(0))


def test_subsets_are_disjoint_and_cover_the_training_rows():
    trial = make_trial(43)
    shares = [subset(trial, index, 5).train.x[:, 0] for index in range(5)]
    assert sorted(np.concatenate(shares)) == sorted(trial.train.x[:, 0])
    assert {len(share) for share in shares} == {8, 9}


def test_error_correlation_is_pearsons():
    wrong = np.random.default_rng(0).random((4, 200)) < np.linspace(0, 0.6, 200)
    assert error_correlation(wrong) == pytest.approx(np.corrcoef(wrong)[np.triu_indices(4, 1)].mean())


@pytest.mark.parametrize(("axis", "values"), [("mu", (2.5,)), ("alpha1", (0,)), ("alpha2", (math.nan,)), ("n_t", (0,))])
def test_a_grid_refuses_values_outside_the_method(axis, values):
    with pytest.raises(InputError, match=axis):
        replace(GRIDS["quick"], **{axis: values})


def members_with(codes):
    net = Net(np.zeros((1, 2)), np.zeros((codes[0].bits, 2)), "logistic", "logistic")
    return [Member(net, code) for code in codes]


@pytest.mark.parametrize("weights", [(0.2, 0.3, 0.5), (3.0, -1.0, -1.0)])
@pytest.mark.parametrize("codes", [[one_hot(4)] * 3, [random_code(4, 3, Seed(member)) for member in range(3)]])
def test_skipping_the_rows_that_members_agree_on_changes_no_answer(weights, codes):
    rng, committee = np.random.default_rng(0), members_with(codes)
    labels = rng.integers(4, size=5000)
    # With ties, near ones that rounding ties, and outputs that are clipped.
    sureness = [-40, -1, 0, 1e-20, 0.002, 0.002, 0.002, 1, 1, 1, 40, 40, 40]
    logits = [(code.words[labels] * rng.choice(sureness, (5000, code.bits))).astype(np.float32) for code in codes]
    similarities = np.stack(list(map(Member.similarity_from, committee, logits)))
    opinions = rules.MemberOutputs(similarities, np.array(weights), best=1)
    plain = [*map(opinions.decide, rules.RULES.values()), *opinions.p.argmax(axis=-1)]
    np.testing.assert_array_equal(all_answers(committee, logits, opinions), plain)


def test_a_class_is_spelt_only_by_outputs_that_are_all_clear():
    logits = np.array([[2, -1, -3], [-1, -1, 0.01], [2, 1, -3], [2, -1e-5, -3], [-1, -1, -1]])
    assert np.argwhere(one_hot(3).is_spelt_by(logits)).tolist() == [[0, 0], [2, 1]]


def test_members_may_agree_on_every_row():
    code = one_hot(3)
    weighed = rules.MemberOutputs(np.stack([code.ideal] * 2), np.array([0.5, 0.5]), best=0)
    answers = all_answers(members_with([code] * 2), [code.words] * 2, weighed)
    assert answers.tolist() == [[0, 1, 2]] * (len(rules.RULES) + 2)
