"""Classifiers that may decline to answer."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray


class Rejecting:
    classes_: Array
    reject_label: Any

    def predict_proba(self, X: Any) -> FloatArray:
        """A column for each of `classes_`. Rejection does not change them."""
        return self._probabilities_and_rejections(X)[0]

    def rejects(self, X: Any) -> Array:
        """Which rows of `X` it declines to answer."""
        return self._probabilities_and_rejections(X)[1]

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`, or `reject_label`."""
        probabilities, rejected = self._probabilities_and_rejections(X)
        answers = np.asarray(self.classes_[probabilities.argmax(axis=1)])
        if not rejected.any():
            return answers
        # Labels of one kind keep a plain dtype, which scikit-learn's metrics need.
        label = np.asarray(self.reject_label)
        same_kind = label.dtype.kind != "O" and (label.dtype.kind == "U") == (answers.dtype.kind == "U")
        return np.where(rejected, label, answers if same_kind else answers.astype(object))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with a rejected row counted as wrong whatever `reject_label` is."""
        probabilities, rejected = self._probabilities_and_rejections(X)
        right = (self.classes_[probabilities.argmax(axis=1)] == np.ravel(y)) & ~rejected
        return float(np.average(right, weights=sample_weight))

    @abstractmethod
    def _probabilities_and_rejections(self, X: Any) -> tuple[FloatArray, BoolArray]:
        """The probabilities, and which rows are rejected."""

    def _warn_of_reject_label(self) -> None:
        """For a classifier that is set to reject rows."""
        if self.reject_label in self.classes_.tolist():
            problem = "is also a class, so `predict` cannot show which rows are rejected"
        elif self.reject_label is None or isinstance(self.reject_label, str) != isinstance(self.classes_[0], str):
            problem = "cannot be sorted with the classes, so scikit-learn's metrics fail on a rejected row"
        else:
            return
        remedy = "choose another value of the classes' type"
        warnings.warn(f"reject_label={self.reject_label!r} {problem}; {remedy}", stacklevel=2)
