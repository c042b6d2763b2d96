"""What the net classifiers share: checking the arrays, scaling, the holdout, and handing a run to a method."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.encoding import Encoder
from mlpbench.errors import InputError
from mlpbench.estimators.parameters import seed_of
from mlpbench.folds import hold_out
from mlpbench.methods.fitted import OneNet
from mlpbench.methods.method import Method
from mlpbench.methods.run import Run, Space
from mlpbench.methods.selection import Winner, select
from mlpbench.training.trial import Rows, Schedule, Trial


class NetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its method and space, and keeps what it needs of the winner."""

    learning_rate: float
    max_epochs: int
    patience: int | None
    validation_fraction: float
    random_state: Any

    def fit(self, X: Any, y: Any) -> Self:
        """Standardise the inputs, hold out rows for cross-stopping and selection, and train.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric and complete.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
        """
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("training needs two classes or more, and y has only one class")
        if not 0 < self.validation_fraction < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {self.validation_fraction}")
        seed = seed_of(self.random_state)
        held = hold_out(labels, self.validation_fraction, seed.child("holdout"))
        if not held.any():
            raise InputError("every class has only one sample, so none can be held out for cross-stopping")
        self.encoder_ = Encoder.fit(X, [False] * X.shape[1])
        train = Rows(self.encoder_(X[~held]), labels[~held])
        validation = Rows(self.encoder_(X[held]), labels[held])
        schedule = Schedule(self.learning_rate, self.max_epochs, self.patience)
        run = Run(Trial(train, validation, len(self.classes_), schedule, seed), self._space())
        self._keep(select(self._method(), run), run)
        return self

    @abstractmethod
    def _method(self) -> Method: ...

    @abstractmethod
    def _space(self) -> Space: ...

    @abstractmethod
    def _keep(self, winner: Winner, run: Run) -> None: ...

    def _inputs(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.encoder_(validate_data(self, X, dtype=np.float64, reset=False))


class OneNetClassifier(NetClassifier):
    """Its method's winner is a single net."""

    # Where `best_params_` calls a parameter otherwise than the method does.
    _renamed: ClassVar[dict[str, str]] = {"n": "hidden"}

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`."""
        x = self._inputs(X)
        return np.asarray(self.classes_[OneNet(self.net_).classify(x)])

    def predict_proba(self, X: Any) -> FloatArray:
        """The net's outputs rescaled to sum to 1, a column for each of `classes_`. They are not calibrated."""
        x = self._inputs(X)
        return OneNet(self.net_).probabilities(x)

    def _keep(self, winner: Winner, run: Run) -> None:
        assert isinstance(winner.classifier, OneNet)
        validation = run.trial.validation
        self.net_ = winner.classifier.net
        self.best_params_ = {self._renamed.get(name, name): value for name, value in winner.params.items()}
        self.best_epoch_ = winner.best_epoch
        self.validation_score_ = validation.percent_right(winner.classifier.classify(validation.x)) / 100
