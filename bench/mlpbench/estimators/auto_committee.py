"""The strong committee as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.arrays import BoolArray, FloatArray, IntArray
from mlpbench.data.frames import as_frame, is_frame
from mlpbench.data.training_rows import read_frame
from mlpbench.errors import InputError
from mlpbench.estimators.base import Classifier
from mlpbench.estimators.parameters import number, seed_of, threads_of
from mlpbench.estimators.rejecting import Rejecting
from mlpbench.evaluation.setup import TableSetup
from mlpbench.evaluation.splits import Splits
from mlpbench.methods.auto.method import AUTO_COMMITTEE
from mlpbench.methods.committee.rejection import below_threshold
from mlpbench.methods.core.run import Space
from mlpbench.models.fitting import Fitting, balanced
from mlpbench.models.model import TrainedModel
from mlpbench.target_scale import magnitude_of


class AutoCommitteeClassifier(Rejecting, Classifier):
    """A committee of small ReLU nets that needs no settings, and takes a DataFrame as it comes.

    Its members see the numeric columns in different ways and train at different rates and penalties, each in four
    folds. They are blended, and the blend's confidence is set, on the rows that each net did not train on.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        Multiplies each row's weight.
    threshold : float, default=0.0
        A row whose top probability is at most this is rejected. It is read when predicting.
    reject_label : object, default=None
        The answer for a rejected row.
    n_jobs : int, optional
        Threads for training; -1 takes every core. It changes no number.
    random_state : int, RandomState or None, default=0
        Root of the folds, the initial weights and the sample orders.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    oof_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities from the nets that did not train on it; NaN for a row of weight 0.
    oof_score_, oof_log_loss_ : float
        Their weighted accuracy, from 0 to 1, and log-loss. The blend was chosen on them, so they flatter it a little.
    shares_ : dict
        The share of the vote of each kind of member.

    Examples
    --------
    >>> from mlpbench import read_table
    >>> X, y = read_table("uci/credit-approval")  # text, numbers and missing cells
    >>> committee = AutoCommitteeClassifier().fit(X, y)
    >>> committee.oof_score_ > 0.85, committee.predict_proba(X).shape
    (True, (690, 2))
    """

    def __init__(
        self,
        *,
        class_weight: Any = None,
        threshold: float = 0.0,
        reject_label: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.class_weight = class_weight
        self.threshold = threshold
        self.reject_label = reject_label
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "columns_" in state and "schema_" not in state:  # a released pickle
            schema = self._schema()
            columns = [replace(old, name=name) for old, name in zip(state["columns_"], schema.names, strict=False)]
            self.schema_ = replace(schema, columns=tuple(columns))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "AutoCommitteeClassifier":
        """Train the committee.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            From pandas or polars. It is read as its file would be, with the same warnings: numbers, dates, times,
            durations and categories are used, and identifiers and free text are left out. Any cell may be missing.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts in the loss; only their ratios matter, and 0 leaves a row out. A weight is no
            evidence that a row recurs, so it never decides a fold.

        Returns
        -------
        self
        """
        with self._whole_or_as_before():
            frame, target = self._frame(X, y, reset=True), getattr(y, "name", None)
            y = column_or_1d(y, warn=True)
            check_consistent_length(frame, y)
            labels = self._learn_classes(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
            if number("threshold", self.threshold, 0, 1) > 0:
                self._warn_of_reject_label()
            self._train(frame, labels, self._weights(labels, sample_weight), target)
        return self

    def _train(self, frame: pd.DataFrame, labels: IntArray, weights: FloatArray, target: object) -> None:
        counted = np.flatnonzero(weights > 0)
        if len(np.unique(labels[counted])) < 2:
            raise InputError("training needs two classes or more, and only one class has a weight above zero")
        if len(counted) < len(frame):
            frame = frame.iloc[counted]
        reading = read_frame("X", frame, self._class_names(), labels[counted], target, weights=weights[counted])
        for sentence in reading.warnings:
            warnings.warn(sentence, stacklevel=3)
        splits = Splits(reading.table, TableSetup(dataset="X"), seed_of(self.random_state).root)
        split = splits.without_test(AUTO_COMMITTEE.encoding)
        fitting = Fitting(AUTO_COMMITTEE, reading.schema, reading.table.classes, Space(), threads_of(self.n_jobs))
        run = fitting.run_of(split)
        model, trained, rows = fitting.model(split, run), AUTO_COMMITTEE.trained(run), counted[split.rows]
        self.schema_, self.encoder_, self.committee_ = model.layout, model.encoder, model.classifier
        self.columns_, self.shares_ = reading.whole.columns, trained.shares
        self.oof_proba_ = np.full((len(labels), len(self.classes_)), np.nan)
        self.oof_proba_[rows] = trained.out_of_fold
        of_true_class, is_right = (
            self.oof_proba_[rows, labels[rows]],
            trained.out_of_fold.argmax(axis=1) == labels[rows],
        )
        self.oof_score_ = float(np.average(is_right, weights=weights[rows]))
        self.oof_log_loss_ = float(np.average(-np.log(of_true_class), weights=weights[rows]))

    def _model(self) -> TrainedModel:
        return TrainedModel(AUTO_COMMITTEE.name, self._class_names(), self.schema_, self.encoder_, self.committee_)

    def _weights(self, labels: IntArray, sample_weight: Any) -> FloatArray:
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if weights.shape != labels.shape or (weights < 0).any() or not weights.any():
            raise InputError("sample_weight must hold one weight for each row: none below zero, and not all zero")
        weights = weights / magnitude_of(weights)
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return balanced(labels, weights)
        by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return np.asarray(weights * by_class[labels])

    def _frame(self, X: Any, y: Any = "no_validation", *, reset: bool) -> pd.DataFrame:
        if not is_frame(X):
            # In a list, text would turn the numbers beside it into text too.
            X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        frame = as_frame(X)
        validate_data(self, frame, y, skip_check_array=True, reset=reset)
        return frame

    def _judge(self, X: Any) -> tuple[FloatArray, BoolArray]:
        check_is_fitted(self)
        model = self._model()
        _, probabilities = model.answer(model.values_of(self._frame(X, reset=False), in_order=True))
        return probabilities, below_threshold(probabilities, number("threshold", self.threshold, 0, 1))
