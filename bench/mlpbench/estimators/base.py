"""What the estimators share: checking parameters and arrays, scaling, the holdout, the run, and declining to answer."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import rows_fingerprint
from mlpbench.core.folds import hold_out
from mlpbench.core.seeds import Seed
from mlpbench.data.columns.schema import Column, Schema, unused_name
from mlpbench.data.frames import for_scikit_learn
from mlpbench.data.preprocessing.encoder import Encoder
from mlpbench.methods.method import Method, OneNet, Run, SearchSpace
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.selection import Winner, select
from mlpbench.migrations import migrate_estimator
from mlpbench.models.serialization import attributes_from, pickled_state
from mlpbench.models.trained_model import TrainedModel
from mlpbench.nets.net import Rows, Schedule, Trial

# Rows are encoded and answered this many at a time, so that memory follows the answers alone.
PREDICTED_ROWS = 1 << 15


def seed_of(random_state: Any) -> Seed:
    if isinstance(random_state, int | np.integer):
        return Seed(int(random_state))
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        raise InputError(f"random_state must be a whole number, a RandomState or None, not {random_state!r}")
    return Seed(int(check_random_state(random_state).randint(2**31)))


def threads_of(n_jobs: Any) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, -1 or None, not {n_jobs!r}")
    return 1 if n_jobs is None else int(joblib.effective_n_jobs(n_jobs))


def number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not low <= value <= high:
        limits = f" from {low:g} to {high:g}" if np.isfinite(high) else ""
        raise InputError(f"{name} must be a number{limits}, not {value!r}")
    return float(value)


def hidden_sizes(hidden: Any) -> tuple[int, ...]:
    if isinstance(hidden, tuple) and len(hidden) > 1:
        warnings.warn(
            f"hidden={hidden} tries each size for one hidden layer, and is not {len(hidden)} layers as in "
            "scikit-learn; give a list to say so",
            stacklevel=2,
        )
    return counts("hidden", hidden)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """One value or a list of them."""
    return tuple(np.atleast_1d(values).tolist())


def counts(name: str, values: Any) -> tuple[int, ...]:
    given = as_tuple(values)
    if not given or not all(map(_is_count, given)):
        raise InputError(f"{name} must be a whole number above 0, or a list of them, not {values!r}")
    return tuple(dict.fromkeys(given))


def count(name: str, value: Any) -> int:
    given = as_tuple(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(given) != 1 or not _is_count(given[0]):
        raise InputError(f"{name} must be a whole number above 0, not {value!r}")
    return int(given[0])


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


class Estimator(BaseEstimator):  # type: ignore[misc]
    def __getstate__(self) -> dict[str, Any]:
        return pickled_state(dict(super().__getstate__()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(attributes_from(state) if "format_version" in state else state)
        migrate_estimator(self)

    @contextmanager
    def _restored_on_failure(self) -> Iterator[None]:
        """A fit that fails must not leave the old nets with a new scaling."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def as_model(self) -> TrainedModel:
        """What `save_model` writes."""
        check_is_fitted(self)
        return self._model()

    @abstractmethod
    def _model(self) -> TrainedModel: ...

    def _of_training_rows(self) -> dict[str, Any]:
        return {name: getattr(self, f"{name}_") for name in ("trivial_answer", "fingerprint")}

    def _class_names(self) -> tuple[str, ...]:
        return tuple(map(str, getattr(self, "classes_", ())))

    def _schema(self) -> Schema:
        """Of plain numbers."""
        titles = getattr(self, "feature_names_in_", [""] * self.n_features_in_)
        names = [title.strip() or f"column {index}" for index, title in enumerate(titles)]
        target = unused_name("class", names)
        return Schema(tuple(map(Column, names)), target, (*names, target), hasattr(self, "feature_names_in_"))


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    def as_model(self) -> TrainedModel:
        model = super().as_model()
        if getattr(self, "threshold", 0) > 0 or getattr(self, "quorum", 1) > 1:
            warnings.warn("A saved model answers every row; `mlpbench predict --reject-below` rejects.", stacklevel=3)
        typed = np.array(self.classes_.tolist()) if self.classes_.dtype == object else self.classes_
        if typed.dtype == object:
            raise InputError(f"a model file holds labels that are text or numbers, not {type(typed[0]).__name__}")
        return replace(model, typed_classes=None if typed.dtype.kind == "U" else typed)

    def _learn_classes(self, y: Array) -> IntArray:
        """Set `classes_`, and give each row's place in it."""
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("training needs two classes or more, and y has only one class")
        return labels


@dataclass(eq=False, repr=False, kw_only=True)
class NetClassifier(Classifier):
    """A subclass names its method and space, and keeps what it needs of the winner."""

    learning_rate: float = 0.01
    max_epochs: int = 800
    patience: int | None = None
    validation_fraction: float = 0.2
    random_state: Any = 0
    n_jobs: int | None = None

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
        with self._restored_on_failure():
            X, y = validate_data(self, for_scikit_learn(X), for_scikit_learn(y), dtype=np.float64)
            run = Run(self._trial(X, self._learn_classes(y)), self._space(), threads=threads_of(self.n_jobs))
            self._keep(select(self._method(), run), run)
        return self

    def predict(self, X: Any) -> Array:
        """The class of each row of `X`."""
        answers = np.concatenate([self._fitted().predict(x) for x in self._in_chunks(X)])
        return np.asarray(self.classes_[answers])

    def predict_proba(self, X: Any) -> FloatArray:
        """The outputs rescaled to sum to 1, a column for each of `classes_`. They may be too sure."""
        return np.concatenate([np.asarray(self._fitted().probabilities(x)) for x in self._in_chunks(X)])

    def _trial(self, X: FloatArray, labels: IntArray) -> Trial:
        if not 0 < number("validation_fraction", self.validation_fraction) < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {self.validation_fraction}")
        if not 0 < number("learning_rate", self.learning_rate) < np.inf:
            raise InputError(f"learning_rate must be above 0, as any learning rate, not {self.learning_rate}")
        patience = None if self.patience is None else count("patience", self.patience)
        schedule = Schedule(self.learning_rate, count("max_epochs", self.max_epochs), patience)
        seed = seed_of(self.random_state)
        held = hold_out(labels, self.validation_fraction, seed.child("holdout"))
        if not held.any():
            raise InputError("every class has only one sample, so none can be held out for cross-stopping")
        self.trivial_answer_ = self._class_names()[np.bincount(labels).argmax()]
        self.fingerprint_ = rows_fingerprint(X)
        self.encoder_ = Encoder.standard(self._schema().columns, X)
        train = Rows(self.encoder_(X[~held]), labels[~held])
        validation = Rows(self.encoder_(X[held]), labels[held])
        return Trial(train, validation, len(self.classes_), schedule, seed, keeps_curves=True)

    @abstractmethod
    def _method(self) -> Method: ...

    @abstractmethod
    def _space(self) -> SearchSpace: ...

    @abstractmethod
    def _keep(self, winner: Winner, run: Run) -> None: ...

    def _model(self) -> TrainedModel:
        parts = (self._class_names(), self._schema(), self.encoder_, self._fitted())
        return TrainedModel(self._method().name, *parts, **self._of_training_rows())

    def _fitted(self) -> Predictor:
        return OneNet(self.net_)

    def _in_chunks(self, X: Any) -> Iterator[FloatArray]:
        """The encoded rows."""
        check_is_fitted(self)
        X = validate_data(self, for_scikit_learn(X), dtype=np.float64, reset=False)
        return (self.encoder_(X[first : first + PREDICTED_ROWS]) for first in range(0, len(X), PREDICTED_ROWS))


class OneNetClassifier(NetClassifier):
    """Its method's winner is a single net."""

    # Where `best_params_` calls a parameter otherwise than the method does.
    _renamed: ClassVar[dict[str, str]] = {"n": "hidden"}

    def _keep(self, winner: Winner, run: Run) -> None:
        assert isinstance(winner.predictor, OneNet)
        validation = run.trial.validation
        self.net_ = winner.predictor.net
        self.best_params_ = {self._renamed.get(name, name): value for name, value in winner.params.items()}
        assert winner.predictor.curves is not None
        self.training_curve_, self.validation_curve_ = winner.predictor.curves.T
        self.best_epoch_ = winner.best_epoch
        self.validation_score_ = validation.percent_right(winner.predictor.predict(validation.x)) / 100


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
