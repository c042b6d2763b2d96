"""Emphasized target smoothing as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.estimators.base import OneNetClassifier, as_tuple, counts
from mlpbench.methods.method import Method, SearchSpace
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.methods.smoothing.grid import Grid


@dataclass(eq=False, repr=False)
class SmoothedTargetClassifier(OneNetClassifier):
    """MLP_ST, for two classes: an MLP trained again, on targets blended with an auxiliary MLP's outputs.

    Each of the paper's six parameters takes a value or a list. The whole grid trains in SIMD lanes, and the best
    setting on the held-out rows is kept.

    Parameters
    ----------
    n_t : int or list of int, default=8
        Hidden units of the auxiliary net.
    n_st : int or list of int, default=8
        Hidden units of the final net.
    mu : float or list of float, default=(0.3, 0.6, 1.0, 1.6)
        The auxiliary net's error, from 0 to 2, at which a row keeps all of its original target.
    alpha1, alpha2 : float or list of float, default=(0.1, 2.0)
        The widths of that emphasis below and above `mu`.
    activation : str or list of str, default=("linear", "tanh")
        The final net's output unit.
    learning_rate, max_epochs, patience, validation_fraction, random_state, n_jobs
        As for `BackpropClassifier`.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    net_, best_params_, best_epoch_, training_curve_, validation_curve_, validation_score_
        The winner's, as for `BackpropClassifier`.

    Examples
    --------
    >>> from mlpbench import load_dataset
    >>> data = load_dataset("ripley")
    >>> smoothed = SmoothedTargetClassifier(n_t=[4, 12], mu=[0.3, 1.6]).fit(data.X_train, data.y_train)
    >>> sorted(smoothed.best_params_)
    ['activation', 'alpha1', 'alpha2', 'mu', 'n_st', 'n_t']
    """

    n_t: int | Sequence[int] = 8
    n_st: int | Sequence[int] = 8
    mu: float | Sequence[float] = (0.3, 0.6, 1.0, 1.6)
    alpha1: float | Sequence[float] = (0.1, 2.0)
    alpha2: float | Sequence[float] = (0.1, 2.0)
    activation: str | Sequence[str] = ("linear", "tanh")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _method(self) -> Method:
        if len(self.classes_) != 2:
            raise InputError(f"Only binary classification is supported. y has {len(self.classes_)} classes.")
        return MLP_ST

    def _space(self) -> SearchSpace:
        grid = Grid(
            n_st=counts("n_st", self.n_st),
            n_t=counts("n_t", self.n_t),
            mu=as_tuple(self.mu),
            alpha1=as_tuple(self.alpha1),
            alpha2=as_tuple(self.alpha2),
            activation=as_tuple(self.activation),
        )
        return SearchSpace(grid=grid)
