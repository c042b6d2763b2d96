"""A trained model with all that it needs to read new rows as its training rows were read."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION, TaskType
from mlpbench.core.threads import on_threads, one_blas_thread
from mlpbench.data.columns.schema import Schema
from mlpbench.data.columns.values import Spellings
from mlpbench.data.new_rows import UNKNOWN_LABEL, read_new_rows
from mlpbench.data.plain_rows import plain_values
from mlpbench.data.preprocessing.encoder import Encoder
from mlpbench.data.warnings.new_rows import unusual_value_warnings
from mlpbench.methods.predictor import Predictor
from mlpbench.models.intervals import Intervals
from mlpbench.models.serialization import attributes_from, pickled_state

CHUNK_CELLS, CHUNK_ROWS = 1 << 21, 8192
FEW_ROWS = 16
FEWEST_SHARED_CHUNKS = 4  # starting threads takes as long as answering fewer


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel:
    """What `load_model` gives. To scikit-learn it is an estimator that is fitted already.

    Attributes
    ----------
    method : str
        The method that trained it.
    classes_ : ndarray
        The labels: as the training file spelled them, or of the type that they had in Python. A model of
        numbers has neither these nor `predict_proba`.
    feature_names_in_ : ndarray of str
        The columns that it needs.
    """

    method: str
    classes: tuple[str, ...]  # none in regression
    schema: Schema
    encoder: Encoder
    predictor: Predictor
    output_of_class: tuple[int, ...] = ()  # where the predictor numbers the classes otherwise
    typed_classes: Array | None = None  # where they are no text
    trivial_answer: str | float | None = None  # its training rows' commonest class or mean, where that was kept
    intervals: Intervals | None = None  # in regression
    fingerprint: str | None = None  # of its training rows, where that was kept

    def __repr__(self) -> str:
        return f"TrainedModel(method={self.method!r}, task={self.task.name!r})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # it is slow to import, and only scikit-learn asks

        return utils.Tags(
            estimator_type=self.task.estimator_type,
            target_tags=utils.TargetTags(required=False),
            classifier_tags=utils.ClassifierTags() if self.classes else None,
            regressor_tags=None if self.classes else utils.RegressorTags(),
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )

    def __getstate__(self) -> dict[str, Any]:
        return pickled_state(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(attributes_from(state))

    @property
    def task(self) -> TaskType:
        return CLASSIFICATION if self.classes else REGRESSION

    @property
    def classes_(self) -> Array:
        if not self.classes:
            raise AttributeError("a model of numbers has no classes")
        return np.array(self.classes, object) if self.typed_classes is None else self.typed_classes

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.schema.columns], object)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.columns)

    @property
    def rare_class(self) -> int | None:
        """Of two, the one with fewer training rows, where that was kept."""
        if len(self.classes) != 2 or not isinstance(self.trivial_answer, str):
            return None
        return 1 - self.classes.index(self.trivial_answer)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def fit(self, X: Any, y: Any = None, **params: Any) -> NoReturn:
        """It refuses, for a cross-validation that silently trained nothing would score its training rows."""
        raise InputError("a saved model cannot be fitted again; fit an estimator, or wrap this in a FrozenEstimator")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy from 0 to 1, or R². The label 1 is also taken for a file's "1"."""
        from sklearn.metrics import accuracy_score, r2_score

        answers, _ = self.answer(self.values_of(X))
        if not self.classes:
            return float(r2_score(y, answers, sample_weight=sample_weight))
        labels, codes = np.unique(np.ravel(y).astype(str), return_inverse=True)
        known = Spellings(self.classes)
        found = [known.exactly(label) if label in self.classes else known.loosely(label) for label in labels.tolist()]
        numbers = np.array([UNKNOWN_LABEL if number is None else number for number in found])
        return float(accuracy_score(numbers[codes], answers, sample_weight=sample_weight))

    def predict(self, X: Any) -> Array:
        """The label or number of each row of `X`: a file's path, a pandas or polars DataFrame, or an array.

        Columns of a file or a DataFrame are matched by name, and others are ignored.
        """
        answers, _ = self.answer(self.values_of(X))
        return np.asarray(self.classes_[answers]) if self.classes else answers

    @property
    def predict_proba(self) -> Callable[[Any], FloatArray]:
        """``predict_proba(X)`` has a column for each of `classes_`. `X` is as for `predict`."""
        if not self.classes:
            raise AttributeError("a model of numbers has no predict_proba; use `predict`")

        def predict_proba(X: Any) -> FloatArray:
            return self.answer(self.values_of(X))[1]

        return predict_proba

    def predict_interval(self, X: Any, coverage: float = 0.9) -> FloatArray:
        """For each row, the lower and upper end of an interval that holds about that share of the true values."""
        intervals, values = self.intervals_for(coverage), self.values_of(X)
        return intervals.around(self.answer(values)[0], values, coverage)

    def intervals_for(self, coverage: float) -> Intervals:
        """Or an error that says why there are none."""
        if self.classes:
            raise InputError("intervals are for numbers, and this model answers classes; use its probabilities")
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise InputError(f"coverage must lie between 0 and 1, as 0.9 does, and not be {coverage!r}")
        if self.intervals is None:
            raise InputError("this model is from an earlier release, which kept no intervals; train it again")
        return self.intervals

    def values_of(self, X: Any, in_order: bool = False) -> FloatArray:
        values, sentences = plain_values(X, self.schema, in_order), []
        if values is None:
            rows = read_new_rows(X, self.schema, {}, in_order)
            values, sentences = rows.values, rows.warnings
        for sentence in (*sentences, *unusual_value_warnings(self.schema, values)):
            warnings.warn(sentence, stacklevel=3)
        return values

    def answer(self, values: FloatArray, threads: int | None = None) -> tuple[Array, FloatArray]:
        """Each row's class or number, and probabilities. In chunks, so that memory follows the answers alone.

        Many chunks are shared among the threads, or with None among all cores.
        """
        answers = np.empty(len(values), np.int64 if self.classes else float)
        probabilities = np.empty((len(values), len(self.classes)))
        chunk_rows = max(1, min(CHUNK_ROWS, CHUNK_CELLS // (self.encoder.width + 8 * len(self.classes))))

        def answer_chunk(first: int) -> None:
            chunk = slice(first, first + chunk_rows)
            x = self.encoder(values[chunk])
            if self.classes:
                probabilities[chunk] = self.predictor.probabilities(x)
            is_top = getattr(self.predictor, "answers_its_likeliest", False)  # which spares a second pass
            answers[chunk] = probabilities[chunk].argmax(axis=1) if is_top else self.predictor.predict(x)

        firsts = range(0, len(values), chunk_rows)
        with one_blas_thread() if len(values) > FEW_ROWS else nullcontext():
            on_threads(threads if len(firsts) >= FEWEST_SHARED_CHUNKS else 1, answer_chunk, firsts)
        if not self.output_of_class:
            return answers, probabilities
        return np.argsort(self.output_of_class)[answers], probabilities[:, self.output_of_class]
