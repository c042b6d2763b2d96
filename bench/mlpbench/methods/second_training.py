"""Methods that train a run's MLPs a second time, on other targets. Their settings train together, in lanes."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray
from mlpbench.kernels.vector import WIDTH, vectors_for
from mlpbench.methods.codes import signed_targets
from mlpbench.methods.fitted import FittedInLanes
from mlpbench.methods.grid import Start
from mlpbench.methods.method import Batch, Method
from mlpbench.methods.mlp import shared_mlp
from mlpbench.methods.run import Run
from mlpbench.training import lockstep
from mlpbench.training.cost import lane_seconds
from mlpbench.training.lockstep import LaneFits
from mlpbench.training.trial import Rows

# Targets, weights and outputs that one batch of lanes may hold, so that memory follows the data alone.
BATCH_VALUES = 1 << 23


class SecondTraining(Method):
    """A subclass gives the targets. Its settings name the MLP to start from (`n_st`) and its `activation`."""

    builds_on_mlps = True

    @abstractmethod
    def targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        """[setting, row]."""

    def rests_on_diverged_net(self, run: Run, settings: Sequence[Any]) -> BoolArray:
        return np.full(len(settings), shared_mlp(run, settings[0].n_st).diverged)

    def obstacle(self, run: Run) -> str | None:
        if run.trial.classes > 2:
            return f"the paper is binary, and there are {run.trial.classes} classes"
        return None

    def batches(self, run: Run, settings: Sequence[Any]) -> list[Batch]:
        by_start: dict[tuple[int, str], list[Any]] = {}
        for setting in settings:
            by_start.setdefault((setting.n_st, setting.activation), []).append(setting)
        batches = []
        for (n_st, activation), together in by_start.items():
            values_per_net = run.trial.row_count + (run.trial.inputs + 2) * n_st
            size = max(1, BATCH_VALUES // values_per_net // WIDTH) * WIDTH - 1  # one lane is for `continued_fit`
            for number, first in enumerate(range(0, len(together), size)):
                batches.append(Batch(f"st{n_st}-{activation}-{number}", together[first : first + size]))
        return batches

    def fit(self, run: Run, settings: Sequence[Any]) -> FittedInLanes:
        fits = self.train_lanes(run, Start(settings[0].n_st, settings[0].activation), settings)
        return FittedInLanes(fits, np.where(self.rests_on_diverged_net(run, settings), np.nan, fits.validation_errors))

    def train_lanes(self, run: Run, start: Start, settings: Sequence[Any]) -> LaneFits:
        trial = run.trial
        targets = self._original_and_own_targets(run, trial.train, settings)
        validation_targets = signed_targets(trial.validation.labels)
        if run.space.stop_on_smoothed:
            validation_targets = self._original_and_own_targets(run, trial.validation, settings)
        started = time.thread_time()
        fits = _train_again(run, start, targets, validation_targets)
        # Continued training rides along in the first lane. Alone it would cost one whole vector of lanes.
        seconds_per_vector = (time.thread_time() - started) / vectors_for(len(fits))
        run.share(("continued", start), fits.take(slice(1)), seconds_per_vector)
        return fits.take(slice(1, None))

    def cost(self, run: Run, settings: Sequence[Any]) -> float:
        return lane_seconds(run.trial, settings[0].n_st, 1, len(settings))

    def _original_and_own_targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        return np.concatenate([signed_targets(rows.labels)[None], self.targets(run, rows, settings)], dtype=np.float32)


def continued_fit(run: Run, start: Start) -> LaneFits:
    """The second training on the original targets."""
    targets = signed_targets(run.trial.train.labels)[None]
    validation_targets = signed_targets(run.trial.validation.labels)
    return run.shared(("continued", start), lambda: _train_again(run, start, targets, validation_targets))


def _train_again(run: Run, start: Start, targets: FloatArray, validation_targets: FloatArray) -> LaneFits:
    net = replace(shared_mlp(run, start.n_st).net, output_unit=start.activation)
    order_seed = run.trial.seed.child("mlp_st", start.n_st, "order")
    return lockstep.train(net, run.trial, targets, validation_targets, order_seed)
