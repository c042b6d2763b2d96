"""A trained classifier with all that it needs to read new rows as its training rows were read."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.new_rows import read_new_rows
from mlpbench.data.schema import Schema
from mlpbench.methods.core.fitted import Classifier

CHUNK_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `load_model` gives.

    Attributes
    ----------
    method : str
        The method that trained it.
    classes_ : ndarray
        The labels: as the training file spelled them, or of the type that they had in Python.
    feature_names_in_ : ndarray of str
        The columns that it needs.
    """

    method: str
    classes: tuple[str, ...]
    layout: Schema
    encoder: Encoder
    classifier: Classifier
    output_of_class: tuple[int, ...] = ()  # where the classifier numbers the classes otherwise
    typed_classes: Array | None = None  # where they are no text

    @property
    def classes_(self) -> Array:
        return np.array(self.classes, object) if self.typed_classes is None else self.typed_classes

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.layout.columns], object)

    def predict(self, X: Any) -> Array:
        """The label of each row of `X`: a file's path, a pandas or polars DataFrame, or an array.

        Columns of a file or a DataFrame are matched by name, and others are ignored.
        """
        return np.asarray(self.classes_[self.answer(self.values_of(X))[0]])

    def predict_proba(self, X: Any) -> FloatArray:
        """A column for each of `classes_`. `X` is as for `predict`."""
        return self.answer(self.values_of(X))[1]

    def values_of(self, X: Any, in_order: bool = False) -> FloatArray:
        rows = read_new_rows(X, self.layout, {}, in_order)
        for sentence in rows.warnings:
            warnings.warn(sentence, stacklevel=3)
        return rows.values

    def answer(self, values: FloatArray) -> tuple[IntArray, FloatArray]:
        """Each row's class and probabilities. A chunk at a time, so that the encoded rows never all lie in memory."""
        classes, probabilities = np.empty(len(values), np.int64), np.empty((len(values), len(self.classes)))
        chunk_rows = max(1, CHUNK_CELLS // (len(self.encoder.column_of_input) + 8 * len(self.classes)))
        for first in range(0, len(values), chunk_rows):
            chunk = slice(first, first + chunk_rows)
            x = self.encoder(values[chunk])
            probabilities[chunk] = self.classifier.probabilities(x)
            is_top = getattr(self.classifier, "answers_its_likeliest", False)  # which spares a second pass
            classes[chunk] = probabilities[chunk].argmax(axis=1) if is_top else self.classifier.classify(x)
        if not self.output_of_class:
            return classes, probabilities
        return np.argsort(self.output_of_class)[classes], probabilities[:, self.output_of_class]
