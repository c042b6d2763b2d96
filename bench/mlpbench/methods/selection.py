"""The one loop that trains a method's candidates, scores them on validation rows, and selects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import DivergedError
from mlpbench.methods.method import Fitted, Method, Run, params_of
from mlpbench.methods.predictor import Predictor
from mlpbench.nets.net import Rows


@dataclass(frozen=True, eq=False)
class SettingRanks:
    order: IntArray  # the settings that never diverged, best first
    ties: int  # how many share the best mean accuracy, the winner included
    failures: int

    @property
    def winner(self) -> int:
        return int(self.order[0])


def rank(settings: Sequence[tuple[Any, ...]], accuracies: FloatArray, errors: FloatArray, rate: float) -> SettingRanks:
    """Best mean accuracy first; ties go by squared error, then by the settings' own values, units first.

    `accuracies` and `errors` are [setting, run], with NaN where a net diverged.
    """
    # Rounded, or the order of summation would split settings with equally many right answers.
    mean_accuracy = accuracies.mean(axis=1).round(9)
    mean_error = errors.mean(axis=1)
    by_value = np.array(sorted(range(len(settings)), key=settings.__getitem__))
    finished = by_value[np.isfinite(mean_accuracy + mean_error)[by_value]]
    if not len(finished):
        raise DivergedError.at_rate(rate, "every setting" if len(settings) > 1 else "training")
    order = finished[np.lexsort((mean_error[finished], -mean_accuracy[finished]))]
    ties = int((mean_accuracy[finished] == mean_accuracy[order[0]]).sum())
    return SettingRanks(order, ties, failures=len(settings) - len(finished))


@dataclass(frozen=True, eq=False)
class Winner:
    setting: Any
    predictor: Predictor
    validation_error: float
    best_epoch: int
    ties: int  # candidates with its validation accuracy, itself included

    @property
    def params(self) -> dict[str, Any]:
        return params_of(self.setting)


@dataclass(frozen=True, eq=False)
class Candidates:
    """A method's fitted settings in one run. Arrays follow the order of `settings`."""

    run: Run
    settings: Sequence[Any]
    batches: Sequence[Fitted]

    @cached_property
    def validation_accuracies(self) -> FloatArray:
        return self.accuracies(self.run.trial.validation)

    @cached_property
    def validation_errors(self) -> FloatArray:
        return np.concatenate([batch.validation_errors for batch in self.batches])

    @cached_property
    def best_epochs(self) -> IntArray:
        return np.concatenate([batch.best_epochs for batch in self.batches])

    def accuracies(self, rows: Rows) -> FloatArray:
        return np.concatenate([batch.accuracies(rows) for batch in self.batches])

    def winner(self, among: Sequence[Any] | None = None) -> Winner:
        """The best on validation rows, of all settings or of some."""
        settings = self.settings if among is None else among
        indices = np.arange(len(settings)) if among is None else np.array([self.settings.index(one) for one in among])
        errors = self.validation_errors[indices]
        accuracies = self.validation_accuracies[indices] if len(indices) > 1 else np.zeros(1)  # one needs no score
        ranking = rank(settings, accuracies[:, None], errors[:, None], self.run.learning_rate)
        index = int(indices[ranking.winner])
        return Winner(
            setting=self.settings[index],
            predictor=self._predictor(index),
            validation_error=float(self.validation_errors[index]),
            best_epoch=int(self.best_epochs[index]),
            ties=ranking.ties,
        )

    def _predictor(self, index: int) -> Predictor:
        for batch in self.batches:
            if index < len(batch.validation_errors):
                return batch.predictor(index)
            index -= len(batch.validation_errors)
        raise IndexError(index)


def train_candidates(method: Method, run: Run, settings: Sequence[Any] | None = None) -> Candidates:
    """Fit the given settings, or all that the run's space offers."""
    batches = method.batches(run, method.settings(run.space) if settings is None else settings)
    in_batch_order = [setting for batch in batches for setting in batch.settings]
    method.prepare(run, in_batch_order)
    fitted = run.each(lambda one: method.fit(run, one.settings), batches, share=1)
    return Candidates(run, in_batch_order, fitted)


def select(method: Method, run: Run) -> Winner:
    return train_candidates(method, run).winner()


def shared_winner(method: Method, run: Run) -> Winner:
    """The same, selected once for all who ask in this run."""
    rate = run.learning_rate if method.takes_mlps_rate else None
    return run.shared_work.get((rate, "winner", method.name), lambda: select(method, run))
