"""A trained classifier with all that it needs to read new rows as its training rows were read."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.files.new_rows import FileLayout, NewRows, read_new_rows
from mlpbench.data.frames import as_frame, values_of
from mlpbench.errors import InputError
from mlpbench.methods.core.fitted import Classifier

CHUNK_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class Answers:
    classes: IntArray
    probabilities: FloatArray


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `load_model` gives.

    Attributes
    ----------
    method : str
        The method that trained it.
    classes_ : ndarray of str
        The labels, as the training file spelled them.
    feature_names_in_ : ndarray of str
        The columns that it needs.
    """

    method: str
    classes: tuple[str, ...]
    layout: FileLayout
    encoder: Encoder
    classifier: Classifier

    @property
    def classes_(self) -> Array:
        return np.array(self.classes, object)

    @property
    def feature_names_in_(self) -> Array:
        return np.array([column.name for column in self.layout.columns], object)

    def predict(self, X: Any) -> Array:
        """The label of each row of `X`: a file's path, a DataFrame, or an array with just the needed columns.

        Columns of a file or a DataFrame are matched by name, and others are ignored.
        """
        return np.asarray(self.classes_[self.answer(self._values(X)).classes])

    def predict_proba(self, X: Any) -> FloatArray:
        """A column for each of `classes_`. `X` is as for `predict`."""
        return self.answer(self._values(X)).probabilities

    def read(self, path: Path, **options: Any) -> NewRows:
        return read_new_rows(path, self.layout, self.classes, options)

    def answer(self, values: FloatArray) -> Answers:
        """A chunk at a time, so that the encoded rows never all lie in memory."""
        answers = Answers(np.empty(len(values), np.int64), np.empty((len(values), len(self.classes))))
        chunk_rows = max(1, CHUNK_CELLS // (len(self.encoder.column_of_input) + 8 * len(self.classes)))
        for first in range(0, len(values), chunk_rows):
            chunk = slice(first, first + chunk_rows)
            x = self.encoder(values[chunk])
            answers.classes[chunk] = self.classifier.classify(x)
            answers.probabilities[chunk] = self.classifier.probabilities(x)
        return answers

    def _named_by_position(self, frame: pd.DataFrame) -> pd.DataFrame:
        """As a file without a header is, with or without its target."""
        has_target = frame.shape[1] == len(self.layout.names)
        names = [name for name in self.layout.names if has_target or name != self.layout.target]
        return frame.set_axis(names, axis=1) if len(names) == frame.shape[1] else frame

    def _values(self, X: Any) -> FloatArray:
        if isinstance(X, str | os.PathLike):
            return self.read(Path(X)).values
        frame, names = as_frame(X), self.feature_names_in_.tolist()
        if isinstance(X, pd.DataFrame):
            if not self.layout.has_header and frame.columns.tolist() == list(range(frame.shape[1])):
                frame = self._named_by_position(frame)
            frame = frame.rename(columns=lambda name: str(name).strip())
            if lacking := [name for name in names if name not in frame.columns]:
                raise InputError(f"the model needs the column {lacking[0]!r}, which X lacks")
            frame = frame[list(dict.fromkeys(names))]
        if frame.shape[1] != len(names):
            raise InputError(f"the model needs {len(names)} columns, and X has {frame.shape[1]}")
        return values_of(frame, self.layout.columns)
