"""Error-dependent repetition as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlpbench.estimators.base import OneNetClassifier, counts, hidden_sizes
from mlpbench.methods.method import EDR_SCANS, Method, SearchSpace
from mlpbench.methods.smoothing.edr import EDR


@dataclass(eq=False, repr=False)
class EDRClassifier(OneNetClassifier):
    """An MLP that repeats the rows with large errors: our reconstruction of Cachin's error-dependent repetition.

    Parameters
    ----------
    hidden : int or list of int, default=8
        The number of units in the one hidden layer. A list is searched on the held-out rows. Unlike in scikit-learn,
        ``(64, 32)`` is not two layers but two sizes to try, so a tuple draws a warning.
    r : int or list of int, default=(2, 3, 5, 10)
        Scans in an epoch. Scan k takes the rows whose error is above k/r of the largest. A list is searched.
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
    >>> EDRClassifier(r=3).fit(data.X_train, data.y_train).best_params_
    {'hidden': 8, 'r': 3}
    """

    hidden: int | Sequence[int] = 8
    r: int | Sequence[int] = EDR_SCANS

    def _method(self) -> Method:
        return EDR

    def _space(self) -> SearchSpace:
        return SearchSpace(edr_sizes=hidden_sizes(self.hidden), edr_r=counts("r", self.r))
