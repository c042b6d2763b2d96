"""The strong committee as a scikit-learn regressor."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.target_scale import magnitude_of
from mlpbench.data.columns.target import check_regression_target
from mlpbench.data.frames import for_scikit_learn, refuse_missing_times
from mlpbench.estimators.frames import FrameEstimator, row_weights


@dataclass(eq=False, repr=False)
class AutoCommitteeRegressor(RegressorMixin, FrameEstimator):  # type: ignore[misc]
    """A committee of small nets and boosted trees that estimates a number. It needs no settings.

    It takes a DataFrame as `AutoCommitteeClassifier` does. It minimises the squared error, or a Tweedie loss where the
    target has a long tail and is never negative. Under either, it estimates the mean.

    Parameters
    ----------
    effort : {"full", "quick"}, default="full"
        As for `AutoCommitteeClassifier`.
    time : str or False, optional
        As for `AutoCommitteeClassifier`.
    trend : bool, default=True
        In rows that are in time order, whether a trend goes on past the last of them where backtests bear it out.
    n_jobs : int, optional
        Threads; -1 takes every core. By default it trains on one, and answers many rows on all. No number changes.
    random_state : int, RandomState or None, default=0
        Root of the folds, the initial weights and the sample orders.

    Attributes
    ----------
    n_features_in_, feature_names_in_
        As in scikit-learn.
    oof_prediction_ : ndarray of shape (n_samples,)
        Each training row's estimate from members that did not train on it; NaN for a row of weight 0.
    oof_score_, oof_rmse_ : float
        Their weighted R² and root mean squared error. The members' lengths and weights were chosen on them, which
        flatters them a little; but those members learnt from only three quarters of the rows.
    shares_ : dict
        The share of the vote of each kind of member, by a description of it.

    Examples
    --------
    >>> from mlpbench import read_table
    >>> X, y = read_table("medium/fiat-500")
    >>> committee = AutoCommitteeRegressor().fit(X, y)
    >>> committee.oof_score_ > 0.8, committee.predict(X).shape
    (True, (1538,))
    >>> committee.predict_interval(X, coverage=0.9).shape
    (1538, 2)
    """

    _: KW_ONLY
    trend: bool = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "AutoCommitteeRegressor":
        """Train the committee.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            As for `AutoCommitteeClassifier`.
        y : array-like of shape (n_samples,)
            Finite numbers, of any size.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts in the loss; only their ratios matter, and 0 leaves a row out.

        Returns
        -------
        self
        """
        with self._restored_on_failure():
            if not isinstance(self.trend, bool | np.bool_):
                raise InputError(f"trend must be True or False, not {self.trend!r}")
            y = for_scikit_learn(y)
            frame, target = self._frame(X, y, reset=True), getattr(y, "name", None)
            refuse_missing_times(y, "y")
            y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")
            check_consistent_length(frame, y)
            weights = row_weights(sample_weight, len(y))
            counted = weights > 0
            if counted.sum() == 1:
                raise InputError("training needs two rows or more, and there is only 1 sample")
            check_regression_target(y[counted], "y")
            self.oof_prediction_ = self._train(frame, target, np.zeros(len(y), np.int64), weights, y, self.trend)
            unit = magnitude_of(y[counted])  # so that no square overflows
            truth, estimates = y[counted] / unit, self.oof_prediction_[counted] / unit
            self.oof_score_ = float(r2_score(truth, estimates, sample_weight=weights[counted]))
            self.oof_rmse_ = unit * float(np.sqrt(np.average((estimates - truth) ** 2, weights=weights[counted])))
        return self

    def predict(self, X: Any) -> FloatArray:
        """The estimate for each row of `X`, in the units of `y`."""
        return self._answer(X)[0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> FloatArray:
        """Conformal intervals, from the out-of-fold errors. They are wider where those were larger.

        Rows that are later than all training rows, or of a new person or shop, get the errors of such rows.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
        coverage : float, default=0.9
            About this share of the true values lie within their interval, if new rows are like the training rows.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and the upper ends.
        """
        model, values = self._model_and_values(X)
        return model.intervals_for(coverage).around(model.answer(values)[0], values, coverage)
