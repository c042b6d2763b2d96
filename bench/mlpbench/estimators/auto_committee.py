"""The strong committee as a scikit-learn classifier."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.arrays import BoolArray, FloatArray, IntArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.frames import as_frame, columns_of, values_of, with_commonest_levels
from mlpbench.errors import InputError
from mlpbench.estimators.base import Classifier
from mlpbench.estimators.parameters import number, seed_of, threads_of
from mlpbench.estimators.rejecting import Rejecting
from mlpbench.methods.auto.committee import PREDICTED_ROWS, distinct_rows, train_auto_committee
from mlpbench.methods.committee.rejection import below_threshold
from mlpbench.methods.core.run import on_threads
from mlpbench.training.trial import Rows

# A text column's rarer values count as unseen, so that a column of names cannot exhaust the memory.
MAX_CATEGORIES = 100


class AutoCommitteeClassifier(Rejecting, Classifier):
    """A committee of small ReLU nets that needs no settings, and takes a DataFrame as it comes.

    Its members see the numeric columns in different ways and train at different rates and penalties, each in four
    folds. They are blended, and the blend is calibrated, on the rows that each net did not train on.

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "AutoCommitteeClassifier":
        """Train the committee.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Columns that are not of a numeric type are categories. Any cell may be missing.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 is the same as having the row twice.

        Returns
        -------
        self
        """
        with self._whole_or_as_before():
            frame = self._frame(X, y, reset=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(frame, y)
            labels = self._learn_classes(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
            if number("threshold", self.threshold, 0, 1) > 0:
                self._warn_of_reject_label()
            self._train(frame, labels, self._weights(labels, sample_weight))
        return self

    def _train(self, frame: pd.DataFrame, labels: IntArray, all_weights: FloatArray) -> None:
        counts = all_weights > 0
        frame, labels, weights = frame[counts], labels[counts], all_weights[counts]
        if len(np.unique(labels)) < 2:
            raise InputError("training needs two classes or more, and only one class has a weight above zero")
        self.columns_ = with_commonest_levels(frame, columns_of(frame), MAX_CATEGORIES)
        values = values_of(frame, self.columns_)
        # Fitted on each distinct row once, so that a weight and a repeated row are the same thing.
        self.encoder_ = Encoder.fit(values[distinct_rows(values)[0]], [one.levels is not None for one in self.columns_])
        trained = train_auto_committee(
            Rows(self.encoder_(values), labels),
            len(self.classes_),
            seed_of(self.random_state),
            weights=weights,
            each=partial(on_threads, threads_of(self.n_jobs)),
        )
        self.committee_ = trained.committee
        self.shares_ = trained.shares
        self.oof_proba_ = np.full((len(counts), len(self.classes_)), np.nan)
        self.oof_proba_[counts] = trained.out_of_fold
        self.oof_score_ = float(np.average(trained.out_of_fold.argmax(axis=1) == labels, weights=weights))
        of_true_class = trained.out_of_fold[np.arange(len(labels)), labels]
        self.oof_log_loss_ = float(np.average(-np.log(of_true_class), weights=weights))

    def _weights(self, labels: IntArray, sample_weight: Any) -> FloatArray:
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if weights.shape != labels.shape or (weights < 0).any() or not weights.any():
            raise InputError("sample_weight must hold one weight for each row: none below zero, and not all zero")
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            of_class = np.bincount(labels, weights)[labels]
            return np.asarray(weights / of_class.clip(np.finfo(float).tiny) * weights.sum() / len(self.classes_))
        by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return np.asarray(weights * by_class[labels])

    def _frame(self, X: Any, y: Any = "no_validation", *, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            # In a list, text would turn the numbers beside it into text too.
            X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        validate_data(self, X, y, skip_check_array=True, reset=reset)
        return as_frame(X)

    def _judge(self, X: Any) -> tuple[FloatArray, BoolArray]:
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        probabilities = np.empty((len(frame), len(self.classes_)))
        for first in range(0, len(frame), PREDICTED_ROWS):
            chunk = slice(first, first + PREDICTED_ROWS)
            x = self.encoder_(values_of(frame.iloc[chunk], self.columns_))
            probabilities[chunk] = self.committee_.probabilities(x)
        return probabilities, below_threshold(probabilities, number("threshold", self.threshold, 0, 1))
