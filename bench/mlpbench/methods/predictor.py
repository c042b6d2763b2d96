"""What a fitted candidate can do."""

from typing import Protocol

from mlpbench.core.arrays import Array, FloatArray


class Predictor(Protocol):
    def predict(self, x: FloatArray) -> Array:
        """A class number for each row, or in regression an estimate."""

    def probabilities(self, x: FloatArray) -> FloatArray | None:
        """[row, class], or None if it has none to give."""
