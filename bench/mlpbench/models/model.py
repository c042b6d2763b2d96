"""A trained model with all that it needs to read new rows as its training rows were read."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.new_rows import read_new_rows
from mlpbench.data.plain_rows import plain_values
from mlpbench.data.schema import Schema
from mlpbench.errors import InputError
from mlpbench.methods.core.predictor import Predictor
from mlpbench.tasks import CLASSIFICATION, REGRESSION, Task

CHUNK_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `load_model` gives.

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
    layout: Schema
    encoder: Encoder
    classifier: Predictor
    output_of_class: tuple[int, ...] = ()  # where the classifier numbers the classes otherwise
    typed_classes: Array | None = None  # where they are no text

    @property
    def task(self) -> Task:
        return CLASSIFICATION if self.classes else REGRESSION

    @property
    def classes_(self) -> Array:
        if not self.classes:
            raise AttributeError("a model of numbers has no classes")
        return np.array(self.classes, object) if self.typed_classes is None else self.typed_classes

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.layout.columns], object)

    def predict(self, X: Any) -> Array:
        """The label or amount of each row of `X`: a file's path, a pandas or polars DataFrame, or an array.

        Columns of a file or a DataFrame are matched by name, and others are ignored.
        """
        answers, _ = self.answer(self.values_of(X))
        return np.asarray(self.classes_[answers]) if self.classes else answers

    def predict_proba(self, X: Any) -> FloatArray:
        """A column for each of `classes_`. `X` is as for `predict`."""
        if not self.classes:
            raise InputError("a model of numbers has no probabilities; use `predict`")
        return self.answer(self.values_of(X))[1]

    def values_of(self, X: Any, in_order: bool = False) -> FloatArray:
        if (values := plain_values(X, self.layout, in_order)) is not None:
            return values
        rows = read_new_rows(X, self.layout, {}, in_order)
        for sentence in rows.warnings:
            warnings.warn(sentence, stacklevel=3)
        return rows.values

    def answer(self, values: FloatArray) -> tuple[Array, FloatArray]:
        """Each row's class or amount, and probabilities. In chunks, so that memory follows the answers alone."""
        answers, probabilities = (
            np.empty(len(values), np.int64 if self.classes else float),
            np.empty((len(values), len(self.classes))),
        )
        chunk_rows = max(1, CHUNK_CELLS // (self.encoder.width + 8 * len(self.classes)))
        for first in range(0, len(values), chunk_rows):
            chunk = slice(first, first + chunk_rows)
            x = self.encoder(values[chunk])
            if self.classes:
                probabilities[chunk] = self.classifier.probabilities(x)
            is_top = getattr(self.classifier, "answers_its_likeliest", False)  # which spares a second pass
            answers[chunk] = probabilities[chunk].argmax(axis=1) if is_top else self.classifier.predict(x)
        if not self.output_of_class:
            return answers, probabilities
        return np.argsort(self.output_of_class)[answers], probabilities[:, self.output_of_class]
