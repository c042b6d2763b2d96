"""Methods that train a run's MLPs a second time, on other targets. Their settings train together, in lanes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.cpu_time import CpuTimer
from mlpbench.kernels.simd.vector import WIDTH, vectors_for
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.fitted import FittedInLanes
from mlpbench.methods.method import Batch, Method
from mlpbench.methods.mlp import shared_mlp
from mlpbench.methods.run import Run
from mlpbench.methods.smoothing.grid import Start
from mlpbench.nets import backprop, many_nets
from mlpbench.nets.many_nets import LaneFits
from mlpbench.nets.trial import Rows

# Targets, weights and outputs that one batch of lanes may hold, so that memory follows the data alone.
BATCH_VALUES = 1 << 23

# One vector of lanes holds WIDTH copies of every row's targets, so many classes make a limit of their own.
MAX_TARGETS = 2_000_000


class SecondTraining(Method):
    """A subclass gives the targets. Its settings name the MLP to start from (`n_st`) and its `activation`.

    Those that blend in another MLP's outputs name it too (`n_t`).
    """

    builds_on_mlps = True
    control: str | None = "mlp_continued"

    @abstractmethod
    def targets(self, run: Run, rows: Rows, settings: Sequence[Any]) -> FloatArray:
        """[setting, row, output]."""

    def obstacle(self, run: Run) -> str | None:
        if run.trial.row_count * _outputs(run) > MAX_TARGETS:
            return f"the rows times the classes pass its limit of {MAX_TARGETS:,}"
        return None

    def batches(self, run: Run, settings: Sequence[Any]) -> list[Batch]:
        by_start: dict[tuple[int, str], list[Any]] = {}
        for setting in settings:
            by_start.setdefault((setting.n_st, setting.activation), []).append(setting)
        batches, outputs = [], _outputs(run)
        for (n_st, activation), together in by_start.items():
            values_per_net = run.trial.row_count * outputs + (run.trial.inputs + outputs + 1) * n_st
            lanes = max(1, BATCH_VALUES // values_per_net // WIDTH) * WIDTH
            size = lanes - 1 if _carries_continued(run) else lanes
            for number, first in enumerate(range(0, len(together), size)):
                batches.append(Batch(f"st{n_st}-{activation}-{number}", together[first : first + size]))
        return batches

    def prepare(self, run: Run, settings: Sequence[Any]) -> None:
        sizes = {setting.n_st for setting in settings} | {getattr(one, "n_t", one.n_st) for one in settings}
        run.each(lambda n: shared_mlp(run, n), sorted(sizes))

    def fit(self, run: Run, settings: Sequence[Any]) -> FittedInLanes:
        start = Start(settings[0].n_st, settings[0].activation)
        fits = self.train_lanes(run, start, settings)
        auxiliary_sizes = [getattr(setting, "n_t", start.n_st) for setting in settings]
        diverged = [n for n in {start.n_st, *auxiliary_sizes} if shared_mlp(run, n).diverged]
        rests_on_diverged = np.isin(auxiliary_sizes, diverged) | (start.n_st in diverged)
        return FittedInLanes(fits, np.where(rests_on_diverged, np.nan, fits.validation_errors))

    def train_lanes(self, run: Run, start: Start, settings: Sequence[Any]) -> LaneFits:
        def lane_targets(rows: Rows) -> FloatArray:
            own = self.targets(run, rows, settings)
            if not _carries_continued(run):
                return own
            return np.concatenate([_original(run, rows)[None], own], dtype=np.float32)

        trial = run.trial
        targets = lane_targets(trial.train)
        stop_targets = (
            lane_targets(trial.validation) if run.space.stop_on_smoothed else _original(run, trial.validation)
        )
        timer = CpuTimer()
        fits = _train_again(run, start, targets, stop_targets)
        if not _carries_continued(run):
            return fits
        seconds_per_vector = timer.seconds() / vectors_for(len(fits))  # what it would cost alone
        run.share(("continued", start), fits.take(slice(1)), seconds_per_vector)
        return fits.take(slice(1, None))


def auxiliary_outputs(run: Run, n_t: int, rows: Rows) -> FloatArray:
    """[row, output]."""
    return backprop.outputs(shared_mlp(run, n_t).net, rows.x)


def continued_fit(run: Run, start: Start) -> LaneFits:
    """The second training on the original targets."""
    targets, stop_targets = _original(run, run.trial.train)[None], _original(run, run.trial.validation)
    return run.shared(("continued", start), lambda: _train_again(run, start, targets, stop_targets))


def _carries_continued(run: Run) -> bool:
    """With one output, vectors of lanes train faster together, so continued training rides along in the first lane."""
    return _outputs(run) == 1


def _outputs(run: Run) -> int:
    return standard_code(run.trial.classes).bits


def _original(run: Run, rows: Rows) -> FloatArray:
    return targets_of(rows.labels, run.trial.classes)


def _train_again(run: Run, start: Start, targets: FloatArray, validation_targets: FloatArray) -> LaneFits:
    net = replace(shared_mlp(run, start.n_st).net, output_unit=start.activation)
    order_seed = run.trial.seed.child("mlp_st", start.n_st, "order")
    schedule = replace(run.trial.schedule, patience=run.space.second_patience or run.trial.schedule.patience)
    return many_nets.train(net, replace(run.trial, schedule=schedule), targets, validation_targets, order_seed)
