"""A committee of nets as a scikit-learn classifier."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.errors import InputError
from mlpbench.estimators.base import NetClassifier, Rejecting, count, number
from mlpbench.methods.ensembles.ensemble import CombiningMethod
from mlpbench.methods.ensembles.members import Committee, similarities_of
from mlpbench.methods.ensembles.rules import RULES, CombinationRule, below_quorum, below_threshold
from mlpbench.methods.method import Method, Run, SearchSpace
from mlpbench.methods.selection import Winner
from mlpbench.methods.user_function import UserFunction
from mlpbench.models.trained_model import TrainedModel
from mlpbench.registry import METHODS, family_of


@dataclass(eq=False, repr=False)
class CommitteeClassifier(Rejecting, NetClassifier):
    """Several nets that differ in one respect, and a rule that combines them.

    `rule`, `threshold`, `quorum` and `reject_label` are read when predicting, so they change without a new fit.

    Parameters
    ----------
    hidden : int, default=8
        Hidden units of each member.
    n_members : int, default=5
        The number of nets.
    ensemble : str, default="init"
        What the members differ in: "init" for their initial weights alone, or also "subsets" for their training rows,
        "codes" for their target codes, or "features" for their columns. "smoothed" trains each member again, on
        smoothed targets. "ncl" trains them together to err differently (negative correlation learning), with the
        coupling λ whose output average does best on the held-out rows.
    rule : str or callable, default="probability"
        "best", "average", "weighted", "probability", "product" or "vote". Or ``rule(p)``, from the members'
        probabilities [member, row, class] to a support [row, class]. If it has the parameters `validation_p` and
        `validation_y`, it also gets those of the held-out rows, and their classes as places in `classes_`.
    threshold : float, default=0.0
        A row whose top probability is at most this is rejected.
    quorum : int, default=1
        Above 1, a row is rejected if fewer members choose the class that the rule answers.
    reject_label : object, default=None
        The answer for a rejected row.
    learning_rate, max_epochs, patience, validation_fraction, random_state, n_jobs
        As for `BackpropClassifier`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    members_ : list of Member
        Each has its `net` and its target `code`.
    weights_ : ndarray of shape (n_members,)
        The weights of the "weighted" rule, fitted on the held-out rows.
    training_curve_, validation_curve_ : list of ndarray
        Each member's squared error by epoch: on each training row as it met it, and then on the held-out rows.
        With "ncl" the members stop together, and each has the curve of their average.
    best_params_ : dict
        With "ncl", the selected `coupling`; otherwise empty.
    best_member_ : int
        The member with the fewest errors on the held-out rows.

    Examples
    --------
    >>> from mlpbench import load_dataset
    >>> data = load_dataset("ripley")
    >>> committee = CommitteeClassifier().fit(data.X_train, data.y_train)
    >>> committee = committee.set_params(rule="average", threshold=0.8, reject_label="unsure")
    >>> sorted(set(committee.predict(data.X_test).tolist()))
    ['0', '1', 'unsure']
    """

    hidden: int = 8
    n_members: int = 5
    ensemble: str = "init"
    rule: str | Callable[..., Any] = "probability"
    _: KW_ONLY
    threshold: float = 0.0
    quorum: int = 1
    reject_label: Any = None

    def member_probabilities(self, X: Any) -> FloatArray:
        """Each member's probabilities [member, row, class], as a rule gets them."""
        return np.concatenate([self._fitted().opinions(x).p for x in self._in_chunks(X)], axis=1)

    def _model(self) -> TrainedModel:
        if callable(self.rule):
            raise InputError("a model file holds no code, and this committee's rule is a function; pickle it")
        return super()._model()

    def _method(self) -> Method:
        ensembles = [family_of(name) for name in METHODS if name.endswith("/average")]
        if self.ensemble not in ensembles:
            raise InputError(f"ensemble must be one of {', '.join(ensembles)}, not {self.ensemble!r}")
        method = METHODS[f"{self.ensemble}/average"]
        assert isinstance(method, CombiningMethod)
        return method.with_rule(self._rule(count("n_members", self.n_members)))

    def _space(self) -> SearchSpace:
        return SearchSpace(sizes=(count("hidden", self.hidden),), members=count("n_members", self.n_members))

    def _keep(self, winner: Winner, run: Run) -> None:
        assert isinstance(winner.predictor, Committee)
        self.members_ = winner.predictor.members
        self.weights_ = winner.predictor.weights
        self.best_member_ = winner.predictor.best
        self.best_params_ = winner.params
        self.validation_outputs_ = similarities_of(self.members_, run.trial.validation.x), run.trial.validation.labels
        curves = [np.asarray(member.curves) for member in self.members_]
        self.training_curve_ = [its[:, 0] for its in curves]
        self.validation_curve_ = [its[:, 1] for its in curves]
        if self.threshold > 0 or self.quorum > 1:
            self._warn_of_reject_label()

    def _fitted(self) -> Committee:
        rule, parts = self._rule(len(self.members_)), (self.members_, self.weights_, self.best_member_)
        return (
            Committee(*parts, rule, getattr(self, "validation_outputs_", None))
            if rule.function
            else Committee(*parts, rule.name)
        )

    def _probabilities_and_rejections(self, X: Any) -> tuple[FloatArray, BoolArray]:
        chunks, committee = self._in_chunks(X), self._fitted()
        probabilities, rejected = [], []
        for x in chunks:
            opinions = committee.opinions(x)
            probabilities.append(committee.combination.probabilities(opinions))
            is_outvoted = below_quorum(opinions.p, probabilities[-1].argmax(axis=1), self.quorum)
            rejected.append(below_threshold(probabilities[-1], self.threshold) | is_outvoted)
        return np.concatenate(probabilities), np.concatenate(rejected)

    def _rule(self, members: int) -> CombinationRule:
        number("threshold", self.threshold, 0, 1)
        number("quorum", self.quorum, 1, members)
        if callable(self.rule):
            return CombinationRule.of(UserFunction.of(self.rule))
        if self.rule not in list(RULES):
            raise InputError(f"rule must be a function or one of {', '.join(RULES)}, not {self.rule!r}")
        return RULES[self.rule]
