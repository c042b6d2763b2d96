"""The strong committee as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.data.frames import for_scikit_learn
from mlpbench.estimators.base import Classifier, Rejecting, number
from mlpbench.estimators.frames import FrameEstimator, row_weights
from mlpbench.methods.ensembles.rules import below_threshold
from mlpbench.models.fitting import balanced


@dataclass(eq=False, repr=False)
class AutoCommitteeClassifier(Rejecting, Classifier, FrameEstimator):
    """A committee of small nets and boosted trees that needs no settings, and takes a DataFrame as it comes.

    Its members see the columns in different ways and train at different rates and penalties. Four folds choose how
    long each kind trains and how much it counts, and the final members then learn from all the rows.

    Parameters
    ----------
    effort : {"full", "quick"}, default="full"
        "quick" trains fewer and smaller members, in a fraction of the time, at a somewhat higher loss.
    class_weight : dict or "balanced", optional
        Multiplies each row's weight.
    threshold : float, default=0.0
        A row whose top probability is at most this is rejected. It is read when predicting. It is no decision
        threshold: to answer a rare class more readily, wrap this in scikit-learn's `FixedThresholdClassifier` or
        `TunedThresholdClassifierCV`.
    reject_label : object, default=None
        The answer for a rejected row.
    time : str or False, optional
        The column of each row's time. The folds are then blocks of time, which suits later rows. By default that is
        a date column in whose order the rows are, if there is one. False draws the folds at random.
    n_jobs : int, optional
        Threads; -1 takes every core. By default it trains on one, and answers many rows on all. No number changes.
    random_state : int, RandomState or None, default=0
        Root of the folds, the initial weights and the sample orders.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    oof_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities from members that did not train on it; NaN for a row of weight 0.
    oof_score_, oof_log_loss_ : float
        Their weighted accuracy, from 0 to 1, and log-loss. The members' lengths and weights were chosen on them,
        which flatters them a little; but those members learnt from only three quarters of the rows.
    shares_ : dict
        The share of the vote of each kind of member, by a description of it.

    Examples
    --------
    >>> from mlpbench import read_table
    >>> X, y = read_table("uci/credit-approval")  # text, numbers and missing cells
    >>> committee = AutoCommitteeClassifier().fit(X, y)
    >>> committee.oof_score_ > 0.85, committee.predict_proba(X).shape
    (True, (690, 2))
    """

    _: KW_ONLY
    class_weight: Any = None
    threshold: float = 0.0
    reject_label: Any = None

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
        with self._restored_on_failure():
            y = for_scikit_learn(y)
            frame, target = self._frame(X, y, reset=True), getattr(y, "name", None)
            y = column_or_1d(y, warn=True)
            check_consistent_length(frame, y)
            labels = self._learn_classes(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
            if number("threshold", self.threshold, 0, 1) > 0:
                self._warn_of_reject_label()
            weights = self._weights(labels, sample_weight)
            counted = weights > 0
            if len(np.unique(labels[counted])) < 2:
                raise InputError("training needs two classes or more, and only one class has a weight above zero")
            self.oof_proba_ = self._train(frame, target, labels, weights)
            is_right = self.oof_proba_.argmax(axis=1) == labels
            of_true_class = self.oof_proba_[counted, labels[counted]]
            self.oof_score_ = float(np.average(is_right, weights=weights))
            self.oof_log_loss_ = float(np.average(-np.log(of_true_class), weights=weights[counted]))
        return self

    def _weights(self, labels: IntArray, sample_weight: Any) -> FloatArray:
        weights = row_weights(sample_weight, len(labels))
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return balanced(labels, weights)
        by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        return np.asarray(weights * by_class[labels])

    def _probabilities_and_rejections(self, X: Any) -> tuple[FloatArray, BoolArray]:
        _, probabilities = self._answer(X)
        return probabilities, below_threshold(probabilities, number("threshold", self.threshold, 0, 1))
