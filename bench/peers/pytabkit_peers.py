"""RealMLP (Holzmüller et al., 2024) at its tuned defaults. With `--raw` it embeds categories itself."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.seeds import Seed

FOLDS = 5  # it stops on a fifth of the rows, as by default
ON_ONE_CORE = {"device": "cpu", "n_threads": 1, "verbosity": 0}
FOR_LOG_LOSS = {"val_metric_name": "cross_entropy", "use_ls": False}  # as its authors advise


class RealMLP(BaseEstimator):  # type: ignore[misc]
    """It takes no missing numbers, so they get the median and a column that marks them."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _train(self, model: Any, x: pd.DataFrame, y: Array, strata: IntArray, groups: IntArray | None) -> Self:
        self.categories_ = {name: column.cat.categories for name, column in x.select_dtypes("category").items()}
        numbers = x.select_dtypes(exclude="category")
        self.medians_ = numbers.median().fillna(0)
        self.incomplete_ = list(numbers.columns[numbers.isna().any()])
        # Its own choice of rows would not keep a group, or a repeated row, on one side.
        stopping_rows = np.flatnonzero(assign_folds(strata, FOLDS, Seed(self.random_state or 0), groups) == 0)
        filled = self._filled(x)
        self.model_ = model.fit(filled, y, val_idxs=stopping_rows, cat_indicator=~filled.columns.isin(numbers.columns))
        return self

    def _filled(self, x: pd.DataFrame) -> pd.DataFrame:
        """Categories come as codes, for its check of the input refuses text beside numbers."""
        codes = {name: known.get_indexer(x[name]) for name, known in self.categories_.items()}
        marks = x[self.incomplete_].isna().astype(int).add_suffix(" is missing")
        return pd.concat([x[self.medians_.index].fillna(self.medians_), pd.DataFrame(codes, x.index), marks], axis=1)

    def predict(self, x: pd.DataFrame) -> Array:
        return np.asarray(self.model_.predict(self._filled(x)))


class RealMLPClassifier(ClassifierMixin, RealMLP):  # type: ignore[misc]
    def fit(self, x: pd.DataFrame, y: Array, groups: IntArray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        model = RealMLP_TD_Classifier(random_state=self.random_state, **ON_ONE_CORE, **FOR_LOG_LOSS)
        return self._train(model, x, y, labels, groups)

    def predict_proba(self, x: pd.DataFrame) -> FloatArray:
        return np.asarray(self.model_.predict_proba(self._filled(x)), np.float64)


class RealMLPRegressor(RegressorMixin, RealMLP):  # type: ignore[misc]
    def fit(self, x: pd.DataFrame, y: FloatArray, groups: IntArray | None = None) -> Self:
        model = RealMLP_TD_Regressor(random_state=self.random_state, **ON_ONE_CORE)
        return self._train(model, x, y, np.zeros(len(y), np.int64), groups)


realmlp_classifier = RealMLPClassifier()
realmlp_regressor = RealMLPRegressor()
