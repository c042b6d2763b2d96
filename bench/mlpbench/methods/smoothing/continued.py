"""Our control for target smoothing: its second training, from the same weights and in the same order, with λ = 1."""

from collections.abc import Sequence

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.methods.smoothing.grid import Start
from mlpbench.methods.smoothing.second_training import SecondTraining
from mlpbench.nets.net import Rows


class ContinuedTraining(SecondTraining):
    name = "mlp_continued"
    about = "Our control for mlp_st: the same second training, on the original targets."
    control = None

    def settings(self, space: SearchSpace) -> list[Start]:
        return space.grid.starts

    def targets(self, run: Run, rows: Rows, settings: Sequence[Start]) -> FloatArray:
        return np.stack([targets_of(rows.labels, run.trial.classes)] * len(settings))


MLP_CONTINUED = ContinuedTraining()
METHODS = (MLP_CONTINUED,)
