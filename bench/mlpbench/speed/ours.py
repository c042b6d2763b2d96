"""Our trainers as contenders. Each is timed on its whole call: shuffling, packing and keeping the best weights too."""

from dataclasses import replace

from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.ensembles.negative_correlation import COUPLINGS
from mlpbench.nets import backprop, joint, many_nets
from mlpbench.speed.work import ORDER_SEED, Contender, Work

LANES = 128
MEMBERS = 5
LANE_ROW_EPOCHS = 60_000


def lanes(work: Work) -> Contender:
    """No two nets share targets. The first has the work's own."""
    trial, start = replace(work.trial(LANE_ROW_EPOCHS // work.train), is_long_job=True), work.start()
    original, stop_targets = (targets_of(rows.labels, work.classes) for rows in (trial.train, trial.validation))
    targets = original * Seed(2).uniform(0.5, 1, LANES, work.train, 1)
    targets[0] = original

    def train() -> float:
        fits = many_nets.train(start, trial, targets, stop_targets, ORDER_SEED)
        return float(fits.validation_errors[0]) * work.outputs  # which the lane trainer averages over

    return Contender(work, train, trial.schedule.max_epochs, LANES, {"nets": LANES})


def coupled(work: Work) -> Contender:
    """A committee for each λ of `ncl`. Its members start alike, so that its error is that of one net."""
    trial, words = work.trial(LANE_ROW_EPOCHS // work.train), standard_code(work.classes).words
    starts = [[work.start()] * MEMBERS] * len(COUPLINGS)

    def train() -> float:
        return joint.train(starts, COUPLINGS, trial, words, ORDER_SEED)[-1][0].validation_error

    return Contender(work, train, trial.schedule.max_epochs, MEMBERS * len(COUPLINGS))


def wide(work: Work, epochs: int) -> Contender:
    trial, start, words = work.trial(epochs), work.start(), standard_code(work.classes).words
    return Contender(work, lambda: backprop.train(start, trial, words, ORDER_SEED).validation_error, epochs)
