"""A researcher's own target rule as a scikit-learn classifier."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.model_selection import ParameterGrid

from mlpbench.core.errors import InputError
from mlpbench.estimators.base import NetClassifier, as_tuple, counts
from mlpbench.methods.method import Method, OneNet, Run, SearchSpace
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.selection import Winner
from mlpbench.methods.smoothing.grid import GRIDS
from mlpbench.methods.smoothing.soft_learner import RuleRegression
from mlpbench.methods.smoothing.target_rules import RuleTraining, TargetRule, distillation
from mlpbench.methods.user_function import UserFunction
from mlpbench.models.trained_model import TrainedModel


@dataclass(eq=False, repr=False)
class SoftTargetClassifier(NetClassifier):
    """Train on the soft targets that a rule makes from the original ones and an auxiliary MLP's outputs.

    Every setting of the grid trains in a SIMD lane, and the best on the held-out rows is kept.

    Parameters
    ----------
    rule : callable, default=distillation
        ``rule(target, auxiliary, **setting)``. Both arrays and its result are [row, output], with one output for two
        classes and otherwise one for each; targets are ±1. `distillation` and `emphasized_smoothing` are examples.
        If it has a parameter `X`, it gets the standardised training rows, and with `rng` a seeded generator.
    grid : dict of lists, optional
        The values to try for each of the rule's own parameters.
    learner : regressor, optional
        A scikit-learn regressor to fit to the soft targets. By default the MLP of size `n_st` trains on.
    n_t : int or list of int, default=8
        Hidden units of the auxiliary net.
    n_st : int or list of int, default=8
        Hidden units of the final net.
    activation : str or list of str, default="tanh"
        The final net's output unit: "linear" or "tanh".
    learning_rate, max_epochs, patience, validation_fraction, random_state, n_jobs
        As for `BackpropClassifier`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    best_params_ : dict
        The winner's values from `grid`, and from each of `n_t`, `n_st` and `activation` that was given as a list.
    best_epoch_ : int
        Its best epoch, from 1; 0 with a `learner`.
    validation_score_ : float
        Its accuracy on the held-out rows, from 0 to 1.
    classifier_ : object
        The winner. It has a `net`, or with a `learner` a `regressor`.

    Examples
    --------
    >>> from mlpbench import load_dataset
    >>> data = load_dataset("ripley")
    >>> def my_rule(target, auxiliary, epsilon):
    ...     return (1 - epsilon) * target + epsilon * auxiliary
    >>> soft = SoftTargetClassifier(my_rule, grid={"epsilon": [0, 0.1, 0.3]}).fit(data.X_train, data.y_train)
    >>> sorted(soft.best_params_), soft.score(data.X_test, data.y_test) > 0.85
    (['epsilon'], True)
    """

    rule: Callable[..., Any] = distillation
    grid: Mapping[str, Sequence[Any]] | None = None
    learner: Any = None
    _: KW_ONLY
    n_t: int | Sequence[int] = 8
    n_st: int | Sequence[int] = 8
    activation: str | Sequence[str] = "tanh"

    def _method(self) -> Method:
        if not callable(self.rule):
            raise InputError(f"rule must be a function of the targets and the auxiliary outputs, not {self.rule!r}")
        rule = TargetRule(UserFunction.of(self.rule), self._points())
        if self.learner is None:
            return RuleTraining(rule)
        if not (isinstance(self.learner, BaseEstimator) and is_regressor(self.learner)):
            raise InputError(f"learner must be a scikit-learn regressor, not {self.learner!r}")
        return RuleRegression(rule, self.learner)

    def _space(self) -> SearchSpace:
        n_t, n_st = counts("n_t", self.n_t), counts("n_st", self.n_st)
        return SearchSpace(grid=replace(GRIDS["quick"], n_t=n_t, n_st=n_st, activation=as_tuple(self.activation)))

    def _keep(self, winner: Winner, run: Run) -> None:
        validation = run.trial.validation
        given_as_lists = [name for name in ("n_t", "n_st", "activation") if np.ndim(getattr(self, name)) > 0]
        searched = {name: value for name, value in winner.setting._asdict().items() if name in given_as_lists}
        self.classifier_ = winner.predictor
        self.best_params_ = self._points()[winner.setting.point] | searched
        self.best_epoch_ = winner.best_epoch
        self.validation_score_ = validation.percent_right(winner.predictor.predict(validation.x)) / 100

    def _fitted(self) -> Predictor:
        return self.classifier_

    def _model(self) -> TrainedModel:
        if not isinstance(self.classifier_, OneNet):
            raise InputError("a model file holds only mlpbench's own nets, and this one has a learner; pickle it")
        return super()._model()

    def _points(self) -> list[dict[str, Any]]:
        try:
            return list(ParameterGrid(self.grid or {}))
        except (TypeError, ValueError) as error:
            raise InputError(f"grid must give a list of values for each of the rule's parameters: {error}") from error
