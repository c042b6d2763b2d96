"""Methods that train a run's MLPs a second time, on other targets. Their settings train together, in lanes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.simd.vector import WIDTH
from mlpbench.methods.codes import standard_code, targets_of
from mlpbench.methods.method import Batch, Fitted, Method, OneNet, Run
from mlpbench.methods.mlp import shared_mlp
from mlpbench.nets import backprop, many_nets
from mlpbench.nets.net import Rows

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
        """A linear output trains sooner apart from the others, unless all fit one vector anyway."""
        by_start: dict[tuple[int, str], list[Any]] = {}
        for setting in settings:
            activation = setting.activation if len(settings) > WIDTH else ""
            by_start.setdefault((setting.n_st, activation), []).append(setting)
        batches, outputs, stem = [], _outputs(run), self.stem
        for (n_st, activation), together in by_start.items():
            values_per_net = run.trial.row_count * outputs + (run.trial.inputs + outputs + 1) * n_st
            size = max(1, BATCH_VALUES // values_per_net // WIDTH) * WIDTH
            for first in range(0, len(together), size):
                batches.append(Batch(f"{stem}-{n_st}-{activation}-{first}", together[first : first + size]))
        return batches

    def prepare(self, run: Run, settings: Sequence[Any]) -> None:
        sizes = {setting.n_st for setting in settings} | {getattr(one, "n_t", one.n_st) for one in settings}
        run.each(lambda n: shared_mlp(run, n), sorted(sizes))

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        n_st, fits = settings[0].n_st, self._train_again(run, settings)
        auxiliary_sizes = [getattr(setting, "n_t", n_st) for setting in settings]
        diverged = [n for n in {n_st, *auxiliary_sizes} if shared_mlp(run, n).diverged]
        errors = np.where(np.isin(auxiliary_sizes, diverged) | (n_st in diverged), np.nan, fits.validation_errors)

        def predictor(index: int) -> OneNet:
            fit = fits.fit(index)
            return OneNet(fit.net, fit.curves)

        return Fitted(predictor, fits.accuracies, errors, fits.progress["best_epoch"])

    def _train_again(self, run: Run, settings: Sequence[Any]) -> many_nets.LaneFits:
        trial, space, n_st = run.trial, run.space, settings[0].n_st
        stop_targets = targets_of(trial.validation.labels, trial.classes)
        if space.stop_on_smoothed:
            stop_targets = self.targets(run, trial.validation, settings)
        return many_nets.train(
            replace(shared_mlp(run, n_st).net, output_unit="tanh"),
            replace(trial, schedule=replace(trial.schedule, patience=space.second_patience or trial.schedule.patience)),
            self.targets(run, trial.train, settings),
            stop_targets,
            trial.seed.child("mlp_st", n_st, "order"),
            is_linear=np.array([setting.activation == "linear" for setting in settings]),
        )


def auxiliary_outputs(run: Run, n_t: int, rows: Rows) -> FloatArray:
    """[row, output]."""
    return backprop.outputs(shared_mlp(run, n_t).net, rows.x)


def _outputs(run: Run) -> int:
    return standard_code(run.trial.classes).bits
