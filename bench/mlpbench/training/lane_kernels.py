"""Which kernel trains the lanes. They give the same bits."""

from mlpbench.arrays import IntArray
from mlpbench.kernels import class_lanes, few_inputs, lanes
from mlpbench.kernels.jit import is_compiled
from mlpbench.training.net import Net
from mlpbench.training.trial import Trial
from mlpbench.training.watching import watched


def train_epochs(state: lanes.Lanes, running: int, net: Net, trial: Trial, orders: IntArray) -> int:
    """Train the first `running` lanes on `orders` [epoch, row]. Returns how many still run."""
    rate, patience = float(trial.schedule.learning_rate), trial.schedule.epochs_without_gain
    work = (running, trial.train.x, trial.validation.x, orders, rate, patience)
    if net.outputs > 1:
        return class_lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, net.outputs), *work)
    # A kernel for few inputs takes about three seconds to compile, so only a long job waits for one.
    if net.inputs <= few_inputs.MOST_INPUTS and (trial.is_long_job or is_compiled(few_inputs.TRAINERS[net.inputs])):
        with watched("the trainer for few inputs", say=lambda _: None):
            return few_inputs.TRAINERS[net.inputs](state, few_inputs.scratch_for(net.inputs, net.hidden), *work)
    return lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, 1), *work)
