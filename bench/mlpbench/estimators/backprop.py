"""The plain MLP as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlpbench.estimators.base import OneNetClassifier, hidden_sizes
from mlpbench.methods.method import Method, SearchSpace
from mlpbench.methods.mlp import MLP


@dataclass(eq=False, repr=False)
class BackpropClassifier(OneNetClassifier):
    """One hidden layer of tanh units, trained by backpropagation with an update after each sample.

    Parameters
    ----------
    hidden : int or list of int, default=8
        The number of units in the one hidden layer. A list is searched on the held-out rows. Unlike in scikit-learn,
        ``(64, 32)`` is not two layers but two sizes to try, so a tuple draws a warning.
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
    >>> mlp = BackpropClassifier(hidden=[4, 8]).fit(data.X_train, data.y_train)
    >>> mlp.score(data.X_test, data.y_test) > 0.85, sorted(mlp.best_params_)
    (True, ['hidden'])
    """

    hidden: int | Sequence[int] = 8

    def _method(self) -> Method:
        return MLP

    def _space(self) -> SearchSpace:
        return SearchSpace(sizes=hidden_sizes(self.hidden))
