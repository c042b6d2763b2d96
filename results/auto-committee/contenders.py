"""Outside estimators for the records in this folder: CatBoost, and the committee with one ingredient taken out."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from mlpbench.methods.auto.dealing import Given
from mlpbench.methods.auto.training import Recipe, train_auto_committee
from mlpbench.seeds import Seed
from mlpbench.training.trial import Rows

RECIPE = Recipe(number=1)


class CatBoost(ClassifierMixin, BaseEstimator):
    """At its defaults, on one thread."""

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y):
        from catboost import CatBoostClassifier

        self.model_ = CatBoostClassifier(
            thread_count=1, verbose=0, allow_writing_files=False, random_seed=self.random_state
        ).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X, thread_count=1)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _with_each_kind(**changes):
    return replace(RECIPE, kinds=tuple(kind._replace(**changes) for kind in RECIPE.kinds))


RECIPES = {
    "whole": RECIPE,
    "no_ramps": _with_each_kind(view="scaled"),
    "no_swaps": _with_each_kind(swaps=0.0),
    "no_relevance": _with_each_kind(favours_relevant=False),
    "no_sparsity": _with_each_kind(sparsity=0.0),
    "no_blending": replace(RECIPE, blends=False),
    "no_calibration": replace(RECIPE, calibrates=False),
}


class Variant(ClassifierMixin, BaseEstimator):
    def __init__(self, recipe="whole"):
        self.recipe = recipe

    def fit(self, X, y):
        self.classes_, labels = np.unique(y, return_inverse=True)
        trained = train_auto_committee(Given(Rows(X, labels)), len(self.classes_), Seed(0), recipe=RECIPES[self.recipe])
        self.committee_ = trained.committee
        return self

    def predict_proba(self, X):
        return self.committee_.probabilities(X)

    def predict(self, X):
        return self.classes_[self.committee_.classify(X)]


whole, no_ramps, no_swaps, no_relevance, no_sparsity, no_blending, no_calibration = map(Variant, RECIPES)
