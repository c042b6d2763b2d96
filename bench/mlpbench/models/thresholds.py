"""Answering the rarer of two classes from a chosen probability on."""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.metrics import Predictions
from mlpbench.models.trained_model import TrainedModel

RARE_SHARE = 0.25
THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


class Outcome(NamedTuple):
    threshold: float
    flagged: int  # rows
    precision: float | None  # in per cent
    recall: float


def rare_class_of(model: TrainedModel) -> int:
    if len(model.classes) != 2:
        has = f"has {len(model.classes)}" if model.classes else "estimates numbers"
        raise InputError(f"--threshold needs two classes, and the model {has}; drop it")
    if model.rare_class is None:
        raise InputError("this model is from an earlier release, which did not keep its rarer class; train it again")
    return model.rare_class


def decided(probabilities: FloatArray, rare_class: int, threshold: float) -> IntArray:
    return np.where(probabilities[:, rare_class] >= threshold, rare_class, 1 - rare_class)


def outcomes(model: TrainedModel, rows: Predictions) -> list[Outcome]:
    """Down to about the rare class's own share of the rows. None unless it is rare."""
    rare = model.rare_class
    if rare is None or rows.probabilities is None or not 0 < (share := (rows.labels == rare).mean()) <= RARE_SHARE:
        return []
    found = []
    for threshold in (one for one in THRESHOLDS if one >= share / 2):
        is_right = rows.labels[decided(rows.probabilities, rare, threshold) == rare] == rare
        precision = 100 * float(is_right.mean()) if len(is_right) else None
        found.append(
            Outcome(threshold, len(is_right), precision, float(100 * is_right.sum() / (rows.labels == rare).sum()))
        )
    return found
