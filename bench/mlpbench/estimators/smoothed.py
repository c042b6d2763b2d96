"""Emphasized target smoothing as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.estimators.base import OneNetClassifier
from mlpbench.estimators.parameters import as_tuple, counts
from mlpbench.methods.method import Method
from mlpbench.methods.run import SearchSpace
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.methods.smoothing.grid import Grid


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
    learning_rate : float, default=0.01
        The step after each sample.
    max_epochs : int, default=800
        The most passes over the training rows. The best epoch on the held-out rows is kept.
    patience : int or None, default=None
        Stop after this many epochs without a new best.
    validation_fraction : float, default=0.2
        The stratified share of the rows that is held out.
    random_state : int, RandomState or None, default=0
        Root of the holdout, the initial weights and the sample orders.
    n_jobs : int, optional
        Threads for the settings or members; -1 takes every core. It changes no number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    net_ : Net
        The winner, with `hidden_weights` and `output_weights`; biases come last.
    best_params_ : dict
        Its setting.
    best_epoch_ : int
        Its best epoch, from 1.
    training_curve_, validation_curve_ : ndarray of shape (n_epochs,)
        Its squared error by epoch: on each training row as it met it, and then on the held-out rows.
    validation_score_ : float
        Its accuracy on the held-out rows, from 0 to 1.

    Examples
    --------
    >>> from mlpbench import load_dataset
    >>> data = load_dataset("ripley")
    >>> smoothed = SmoothedTargetClassifier(n_t=[4, 12], mu=[0.3, 1.6]).fit(data.X_train, data.y_train)
    >>> sorted(smoothed.best_params_)
    ['activation', 'alpha1', 'alpha2', 'mu', 'n_st', 'n_t']
    """

    def __init__(
        self,
        n_t: int | Sequence[int] = 8,
        n_st: int | Sequence[int] = 8,
        mu: float | Sequence[float] = (0.3, 0.6, 1.0, 1.6),
        alpha1: float | Sequence[float] = (0.1, 2.0),
        alpha2: float | Sequence[float] = (0.1, 2.0),
        activation: str | Sequence[str] = ("linear", "tanh"),
        *,
        learning_rate: float = 0.01,
        max_epochs: int = 800,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_t = n_t
        self.n_st = n_st
        self.mu = mu
        self.alpha1 = alpha1
        self.alpha2 = alpha2
        self.activation = activation
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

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
