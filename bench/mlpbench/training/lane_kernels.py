"""Which kernel trains the lanes. They give the same bits, so the choice may change from one call to the next."""

import time
from collections import defaultdict

from mlpbench.arrays import IntArray
from mlpbench.kernels import class_lanes, few_inputs, lanes
from mlpbench.kernels.jit import is_compiled
from mlpbench.training.net import Net
from mlpbench.training.trial import Trial
from mlpbench.training.watching import watched

# A kernel for few inputs takes about three seconds to compile, so only a job that is already longer waits for one.
LONG_JOB_SECONDS = 5.0

_seconds_by_inputs: defaultdict[int, float] = defaultdict(float)


def expect_a_long_job(inputs: int) -> None:
    """From now on, nets with that many inputs get their fastest kernel, even if it must be compiled first."""
    _seconds_by_inputs[inputs] += LONG_JOB_SECONDS


def train_epochs(state: lanes.Lanes, running: int, net: Net, trial: Trial, orders: IntArray) -> int:
    """Train the first `running` lanes on `orders` [epoch, row]. Returns how many still run."""
    rate, patience = float(trial.schedule.learning_rate), trial.schedule.epochs_without_gain
    work = (running, trial.train.x, trial.validation.x, orders, rate, patience)
    if net.outputs > 1:
        return class_lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, net.outputs), *work)
    if _takes_own_kernel(net.inputs):
        with watched("the trainer for few inputs", say=lambda _: None):
            return few_inputs.TRAINERS[net.inputs](state, few_inputs.scratch_for(net.inputs, net.hidden), *work)
    was_compiled, started = is_compiled(lanes.train_epochs), time.thread_time()
    running = lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, 1), *work)
    if was_compiled:
        _seconds_by_inputs[net.inputs] += time.thread_time() - started
    return running


def _takes_own_kernel(inputs: int) -> bool:
    if inputs > few_inputs.MOST_INPUTS:
        return False
    return _seconds_by_inputs[inputs] >= LONG_JOB_SECONDS or is_compiled(few_inputs.TRAINERS[inputs])
