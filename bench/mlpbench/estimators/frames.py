"""What the strong committee's two estimators share: a DataFrame as it comes, through the method that suites measure."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.auto_committee.method import AUTO_COMMITTEES, EFFORTS, AutoCommitteeMethod
from mlpbench.auto_committee.recipe import name_of
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import TaskType
from mlpbench.core.target_scale import magnitude_of
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import MAX_CLASSES, check_shape
from mlpbench.data.frames import as_frame, is_frame, time_options
from mlpbench.data.training_rows import read_frame
from mlpbench.estimators.base import Estimator, seed_of, threads_of
from mlpbench.methods.method import SearchSpace
from mlpbench.models.fitting import Fitting
from mlpbench.models.trained_model import TrainedModel


@dataclass(eq=False, repr=False, kw_only=True)
class FrameEstimator(Estimator):
    effort: str = "full"
    time: str | int | None = None
    n_jobs: int | None = None
    random_state: Any = 0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _train(
        self,
        frame: pd.DataFrame,
        target: object,
        labels: IntArray,
        weights: FloatArray,
        y: FloatArray | None = None,
        trend: bool = True,
    ) -> FloatArray:
        """Returns each row's out-of-fold answer, which is NaN where its weight is 0."""
        check_shape(*frame.shape)
        if (classes := len(self._class_names())) > MAX_CLASSES:
            raise InputError(f"y has {classes:,} classes, and the limit is {MAX_CLASSES}; for numbers, use a regressor")
        counted = np.flatnonzero(weights > 0)
        if len(counted) < len(frame):
            frame = frame.iloc[counted]
        more = {"weights": weights[counted], "y": None if y is None else y[counted]}
        options = ReadOptions(**time_options(self.time))
        reading = read_frame("X", frame, self._class_names(), labels[counted], options, target, **more)
        is_refused = options.time is not None and reading.table.times is None
        for sentence in (*reading.warnings, *(reading.splitting.notes if is_refused else ())):
            warnings.warn(sentence, stacklevel=3)
        method = self._method(reading.table.task)
        splits = Splits(reading.table, TableSetup(dataset="X"), seed_of(self.random_state).root, continues_trend=trend)
        split = splits.without_test(method.encoding)
        fitting = Fitting(method, reading.schema, SearchSpace(), threads_of(self.n_jobs))
        run = fitting.run_of(split)
        model = fitting.with_intervals(fitting.model(split, run), split, run, reading.splitting.entity)
        trained = method.trained(run)
        self.method_ = method.name
        self.schema_, self.encoder_, self.committee_ = model.schema, model.encoder, model.predictor
        self.trivial_answer_, self.fingerprint_ = model.trivial_answer, model.fingerprint
        self.intervals_ = model.intervals
        self.shares_ = {name_of(kind): share for kind, share in trained.shares.items()}
        out_of_fold = np.full((len(labels), *trained.out_of_fold.shape[1:]), np.nan)
        out_of_fold[counted[split.rows]] = trained.out_of_fold
        return out_of_fold

    def _method(self, task: TaskType) -> AutoCommitteeMethod:
        if not isinstance(self.effort, str) or self.effort not in EFFORTS:
            raise InputError(f"effort must be 'quick' or 'full', not {self.effort!r}")
        return AUTO_COMMITTEES[self.effort, task]

    def _model(self) -> TrainedModel:
        parts = (self._class_names(), self.schema_, self.encoder_, self.committee_)
        return TrainedModel(self.method_, *parts, intervals=self.intervals_, **self._of_training_rows())

    def _answer(self, X: Any) -> tuple[Array, FloatArray]:
        model, values = self._model_and_values(X)
        return model.answer(values, self.n_jobs and threads_of(self.n_jobs))

    def _model_and_values(self, X: Any) -> tuple[TrainedModel, FloatArray]:
        if not self._is_as_in_fit(X):
            check_is_fitted(self)
            X = self._frame(X, reset=False)
        model = self._model()
        return model, model.values_of(X, in_order=True)

    def _is_as_in_fit(self, X: Any) -> bool:
        """Then scikit-learn's checks would pass, and for one row they take longer than the answer."""
        if names := getattr(self, "feature_names_in_", np.empty(0)).tolist():
            return isinstance(X, pd.DataFrame) and X.columns.tolist() == names
        is_plain = type(X) is np.ndarray and X.dtype.kind in "iuf" and X.ndim == 2 and len(X) > 0
        return is_plain and X.shape[1] == getattr(self, "n_features_in_", None)

    def _frame(self, X: Any, y: Any = "no_validation", *, reset: bool) -> pd.DataFrame:
        if not is_frame(X):
            # In a list, text would turn the numbers beside it into text too.
            X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        frame = as_frame(X)
        validate_data(self, frame, y, skip_check_array=True, reset=reset)
        return frame


def row_weights(sample_weight: Any, rows: int) -> FloatArray:
    weights = np.ones(rows)
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise InputError("sample_weight must hold one weight for each row: none below zero, and not all zero")
    return np.asarray(weights / magnitude_of(weights))
