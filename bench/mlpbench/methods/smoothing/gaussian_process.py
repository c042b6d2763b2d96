"""Gaussian process regression on the original and on smoothed targets: the smoothing paper's first proposal.

The paper gives no recipe, so this one is ours.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from mlpbench.core.arrays import FloatArray
from mlpbench.core.folds import sample
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.selection import shared_winner
from mlpbench.methods.smoothing.emphasized import MLP_ST, Smoothing, smoothings_in
from mlpbench.methods.smoothing.fitted_regressors import as_regressors_take, one_each, side_by_side
from mlpbench.nets.net import Rows

# The cost grows with the cube of the rows, so a larger training set gives a stratified sample of at most this many.
MAX_ROWS = 1000

WIDTHS = (0.5, 1.0, 2.0)  # of the RBF kernel, times the root of the number of inputs
NOISES = (0.01, 0.1, 1.0)


class Kernel(NamedTuple):
    width: float
    noise: float


class GaussianProcess(Method):
    name = "gp"
    about = f"Our extension: scikit-learn's Gaussian process regression, on at most {MAX_ROWS:,} training rows."
    is_default = False
    takes_mlps_rate = False
    is_nets = False

    def settings(self, space: SearchSpace) -> list[Kernel]:
        return [Kernel(width, noise) for width in WIDTHS for noise in NOISES]

    def fit(self, run: Run, settings: Sequence[Kernel]) -> Fitted:
        rows = _capped_rows(run)
        targets = targets_of(rows.labels, run.trial.classes)
        return one_each(run.trial, [_fit_process(kernel, rows, targets) for kernel in settings])

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        return {"max_rows": MAX_ROWS}


class SmoothedGaussianProcess(GaussianProcess):
    """It keeps the kernel that `gp` selects, so one factorisation serves every setting."""

    name = "gp_st"
    about = "Our extension: gp, on targets smoothed with an MLP's outputs."
    takes_mlps_rate = True
    builds_on_mlps = True

    def settings(self, space: SearchSpace) -> list[Any]:
        return smoothings_in(space)

    def batches(self, run: Run, settings: Sequence[Smoothing]) -> list[Batch]:
        return [Batch(self.name, settings)]

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        rows, kernel = _capped_rows(run), _selected_kernel(run)
        targets = MLP_ST.targets(run, rows, settings)
        return side_by_side(run.trial, lambda all_: _fit_process(kernel, rows, all_), targets)

    def derived_values(self, run: Run) -> dict[str, Any]:
        return _selected_kernel(run)._asdict()


GP = GaussianProcess()
METHODS = (GP, SmoothedGaussianProcess())


def _capped_rows(run: Run) -> Rows:
    train = run.trial.train
    return train.take(sample(train.labels, MAX_ROWS, run.trial.seed.child("gp")))


def _selected_kernel(run: Run) -> Kernel:
    kernel: Kernel = shared_winner(GP, run).setting
    return kernel


def _fit_process(kernel: Kernel, rows: Rows, targets: FloatArray) -> Any:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF

    covariance = RBF(kernel.width * math.sqrt(rows.x.shape[1]))
    process = GaussianProcessRegressor(covariance, alpha=kernel.noise, optimizer=None, normalize_y=True)
    return process.fit(rows.x.astype(float), as_regressors_take(targets))
