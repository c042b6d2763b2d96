"""LightGBM at its defaults, and tuned. With `--raw` it handles categories and missing cells itself."""

import math
from typing import Any, NamedTuple, Self

import lightgbm
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.seeds import Seed

FOLDS = 4
FEW_ROWS = 3000  # below this one fold is too small to judge a setting, so two do
MOST_ROUNDS = 5000
PATIENCE = 50


def random_setting(random: np.random.Generator) -> dict[str, Any]:
    """Over the ranges that TabArena uses, those for categories included."""

    def log_uniform(low: float, high: float) -> float:
        return float(f"{math.exp(random.uniform(math.log(low), math.log(high))):.3g}")

    return {
        "learning_rate": log_uniform(0.02, 0.1),
        "num_leaves": round(log_uniform(2, 200)),
        "min_data_in_leaf": round(log_uniform(1, 64)),
        "feature_fraction": round(random.uniform(0.4, 1), 2),
        "bagging_fraction": round(random.uniform(0.7, 1), 2),
        "extra_trees": bool(random.integers(2)),
        "lambda_l1": log_uniform(1e-4, 1),
        "lambda_l2": log_uniform(1e-4, 2),
        "min_data_per_group": round(log_uniform(2, 100)),
        "cat_l2": log_uniform(0.005, 2),
        "cat_smooth": log_uniform(0.001, 100),
        "max_cat_to_onehot": round(log_uniform(8, 100)),
    }


class Stopped(NamedTuple):
    booster: lightgbm.Booster
    loss: float  # on the fold that stopped it


class TunedLightGBM(BaseEstimator):  # type: ignore[misc]
    """Random settings, each stopped early on held-out training rows. The best few are fitted on every fold."""

    def __init__(self, settings: int = 30, bagged: int = 3, random_state: int | None = None) -> None:
        self.settings = settings
        self.bagged = bagged
        self.random_state = random_state

    def _search(self, x: Any, y: Array, strata: IntArray, groups: IntArray | None, objective: dict[str, Any]) -> Self:
        seed = self.random_state or 0
        fixed = objective | {"seed": seed, "bagging_freq": 1, "num_threads": 1, "verbose": -1, "force_col_wise": True}
        fold_of = assign_folds(strata, FOLDS, Seed(seed), groups)
        whole = lightgbm.Dataset(x, y, params={"feature_pre_filter": False, "verbose": -1}, free_raw_data=False)
        whole.construct()
        folds = [
            [whole.subset(np.flatnonzero(rows).tolist()) for rows in (fold_of != fold, fold_of == fold)]
            for fold in np.unique(fold_of)
        ]
        judging = 2 if len(y) < FEW_ROWS else 1

        random = np.random.default_rng(seed)
        best: list[tuple[dict[str, Any], list[Stopped]]] = []
        for setting in (random_setting(random) for _ in range(self.settings)):
            best.append((setting, [_stopped(fixed | setting, *fold) for fold in folds[:judging]]))
            best = sorted(best, key=lambda tried: sum(one.loss for one in tried[1]))[: self.bagged]

        self.best_params_ = best[0][0]
        self.boosters_ = [
            one.booster
            for setting, judged in best
            for one in (*judged, *(_stopped(fixed | setting, *fold) for fold in folds[judging:]))
        ]
        return self

    def _average(self, x: Any) -> FloatArray:
        return np.asarray(np.mean([booster.predict(x, num_threads=1) for booster in self.boosters_], axis=0))


def _stopped(params: dict[str, Any], training: lightgbm.Dataset, held_out: lightgbm.Dataset) -> Stopped:
    stopping = lightgbm.early_stopping(PATIENCE, verbose=False)
    booster = lightgbm.train(params, training, MOST_ROUNDS, valid_sets=[held_out], callbacks=[stopping])
    (loss,) = booster.best_score["valid_0"].values()
    return Stopped(booster, loss)


class TunedClassifier(ClassifierMixin, TunedLightGBM):  # type: ignore[misc]
    def fit(self, x: Any, y: Array, groups: IntArray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        count = len(self.classes_)
        objective = {"objective": "binary"} if count == 2 else {"objective": "multiclass", "num_class": count}
        return self._search(x, labels, labels, groups, objective)

    def predict_proba(self, x: Any) -> FloatArray:
        average = self._average(x)
        return np.column_stack([1 - average, average]) if average.ndim == 1 else average

    def predict(self, x: Any) -> Array:
        return np.asarray(self.classes_[self.predict_proba(x).argmax(axis=1)])


class TunedRegressor(RegressorMixin, TunedLightGBM):  # type: ignore[misc]
    def fit(self, x: Any, y: FloatArray, groups: IntArray | None = None) -> Self:
        # LightGBM's penalties are in the target's units.
        self.centre_, self.spread_ = float(np.mean(y)), float(np.std(y))
        standardised = (y - self.centre_) / self.spread_
        return self._search(x, standardised, np.zeros(len(y), np.int64), groups, {"objective": "regression"})

    def predict(self, x: Any) -> FloatArray:
        return self._average(x) * self.spread_ + self.centre_


lightgbm_classifier = lightgbm.LGBMClassifier(verbose=-1)
lightgbm_regressor = lightgbm.LGBMRegressor(verbose=-1)
lightgbm_tuned_classifier = TunedClassifier()
lightgbm_tuned_regressor = TunedRegressor()
