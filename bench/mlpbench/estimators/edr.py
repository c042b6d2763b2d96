"""Error-dependent repetition as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

from mlpbench.estimators.base import OneNetClassifier
from mlpbench.estimators.parameters import counts, hidden_sizes
from mlpbench.methods.method import Method
from mlpbench.methods.run import EDR_SCANS, SearchSpace
from mlpbench.methods.smoothing.edr import EDR


class EDRClassifier(OneNetClassifier):
    """An MLP that repeats the rows with large errors: our reconstruction of Cachin's error-dependent repetition.

    Parameters
    ----------
    hidden : int or list of int, default=8
        The number of units in the one hidden layer. A list is searched on the held-out rows. Unlike in scikit-learn,
        ``(64, 32)`` is not two layers but two sizes to try, so a tuple draws a warning.
    r : int or list of int, default=(2, 3, 5, 10)
        Scans in an epoch. Scan k takes the rows whose error is above k/r of the largest. A list is searched.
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
    >>> EDRClassifier(r=3).fit(data.X_train, data.y_train).best_params_
    {'hidden': 8, 'r': 3}
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = 8,
        r: int | Sequence[int] = EDR_SCANS,
        *,
        learning_rate: float = 0.01,
        max_epochs: int = 800,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.r = r
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        return EDR

    def _space(self) -> SearchSpace:
        return SearchSpace(edr_sizes=hidden_sizes(self.hidden), edr_r=counts("r", self.r))
