"""The methods as scikit-learn classifiers, under the `plain` protocol."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpbench.arrays import Array, FloatArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.split import hold_out
from mlpbench.errors import InputError
from mlpbench.methods.committee import rules
from mlpbench.methods.committee.members import consult, similarities_of, train_committee
from mlpbench.methods.committee.rejection import below_quorum, below_threshold
from mlpbench.methods.edr import REPEATS, train_edr
from mlpbench.methods.grid import Grid
from mlpbench.methods.mlp import accuracy, classify, train_mlp
from mlpbench.methods.selection import best_fit, search_smoothed
from mlpbench.seeds import Seed
from mlpbench.training import backprop
from mlpbench.training.net import Fit, Rows, Schedule, Trial, activate


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Standardises the inputs, holds out rows for cross-stopping, and hands the trial to `_train`."""

    learning_rate: float
    max_epochs: int
    patience: int | None
    validation_fraction: float
    random_state: Any

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("training needs two classes or more, and y has only one class")
        if not 0 < self.validation_fraction < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {self.validation_fraction}")
        root = self.random_state
        seed = Seed(int(root if isinstance(root, int | np.integer) else check_random_state(root).randint(2**31)))
        held = hold_out(labels, self.validation_fraction, seed.child("holdout"))
        if not held.any():
            raise InputError("every class has only one sample, so none can be held out for cross-stopping")
        self.encoder_ = Encoder.fit(X, [False] * X.shape[1])
        train, validation = (Rows(self.encoder_(X[rows]), labels[rows]) for rows in (~held, held))
        schedule = Schedule(self.learning_rate, self.max_epochs, self.patience)
        self._train(Trial(train, validation, len(self.classes_), schedule, seed))
        return self

    @abstractmethod
    def _train(self, trial: Trial) -> None: ...

    def _inputs(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.encoder_(validate_data(self, X, dtype=np.float64, reset=False))


class _OneNet(_Classifier):
    def _keep(self, trial: Trial, params: dict[str, Any], fit: Fit) -> None:
        self.net_, self.best_params_, self.best_epoch_ = fit.net, params, fit.best_epoch
        self.validation_score_ = accuracy(fit.net, trial.validation) / 100

    def predict(self, X: Any) -> Array:
        x = self._inputs(X)
        return np.asarray(self.classes_[classify(self.net_, x)])

    def predict_proba(self, X: Any) -> FloatArray:
        """Equation 4 of the committee paper for several outputs; one ±1 output is mapped to [0, 1]."""
        x = self._inputs(X)
        logits = backprop.logits(self.net_, x).astype(np.float64)
        if self.net_.outputs > 1:
            # For tanh, s / (1 - s) is exp(2·logit), which keeps the order of saturated outputs.
            return rules.normalised(np.exp(2 * (logits - logits.max(axis=1, keepdims=True))))
        positive = ((1 + activate(self.net_.output_unit, logits)) / 2).clip(0, 1)
        return np.hstack([1 - positive, positive])


class BackpropClassifier(_OneNet):
    """One hidden layer of `hidden` tanh units. A list of sizes is searched on the held-out rows."""

    def __init__(
        self,
        hidden: int | Sequence[int] = 8,
        *,
        learning_rate: float = 0.01,
        max_epochs: int = 800,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.learning_rate, self.max_epochs, self.patience = learning_rate, max_epochs, patience
        self.validation_fraction, self.random_state = validation_fraction, random_state

    def _train(self, trial: Trial) -> None:
        (hidden,), fit = best_fit(trial, {(n,): train_mlp(trial, n) for n in _counts("hidden", self.hidden)})
        self._keep(trial, {"hidden": hidden}, fit)


class EDRClassifier(_OneNet):
    """Error-dependent repetition with `r` scans an epoch. Lists are searched on the held-out rows."""

    def __init__(
        self,
        hidden: int | Sequence[int] = 8,
        r: int | Sequence[int] = REPEATS,
        *,
        learning_rate: float = 0.01,
        max_epochs: int = 800,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.r = hidden, r
        self.learning_rate, self.max_epochs, self.patience = learning_rate, max_epochs, patience
        self.validation_fraction, self.random_state = validation_fraction, random_state

    def _train(self, trial: Trial) -> None:
        fits = {(n, r): train_edr(trial, n, r) for n in _counts("hidden", self.hidden) for r in _counts("r", self.r)}
        (hidden, r), fit = best_fit(trial, fits)
        self._keep(trial, {"hidden": hidden, "r": r}, fit)


class SmoothedTargetClassifier(_OneNet):
    """MLP_ST, for two classes. Each of the paper's parameters takes a list; the grid is trained in lanes."""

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
    ) -> None:
        self.n_t, self.n_st, self.activation = n_t, n_st, activation
        self.mu, self.alpha1, self.alpha2 = mu, alpha1, alpha2
        self.learning_rate, self.max_epochs, self.patience = learning_rate, max_epochs, patience
        self.validation_fraction, self.random_state = validation_fraction, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _train(self, trial: Trial) -> None:
        if trial.classes != 2:
            raise InputError(f"Only binary classification is supported. y has {trial.classes} classes.")
        sizes = _counts("n_st", self.n_st), _counts("n_t", self.n_t)
        grid = Grid(*sizes, _listed(self.mu), _listed(self.alpha1), _listed(self.alpha2), _listed(self.activation))
        setting, fit = best_fit(trial, search_smoothed(trial, {n: train_mlp(trial, n) for n in grid.sizes}, grid)[0])
        self._keep(trial, setting._asdict(), fit)


class CommitteeClassifier(_Classifier):
    """`n_members` nets that differ in initial weights (`init`) or in training rows (`subsets`).

    `rule`, `threshold`, `quorum` and `reject_label` are read when predicting, so they change without a new fit.
    A row whose top probability is at most `threshold`, or whose top class has fewer than `quorum` votes, is
    answered with `reject_label`.
    """

    def __init__(
        self,
        hidden: int = 8,
        n_members: int = 5,
        ensemble: str = "init",
        rule: str = "probability",
        *,
        threshold: float = 0.0,
        quorum: int = 1,
        reject_label: Any = None,
        learning_rate: float = 0.01,
        max_epochs: int = 800,
        patience: int | None = None,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.n_members, self.ensemble, self.rule = hidden, n_members, ensemble, rule
        self.threshold, self.quorum, self.reject_label = threshold, quorum, reject_label
        self.learning_rate, self.max_epochs, self.patience = learning_rate, max_epochs, patience
        self.validation_fraction, self.random_state = validation_fraction, random_state

    def _train(self, trial: Trial) -> None:
        if self.ensemble not in ("init", "subsets"):
            raise InputError(f"ensemble must be 'init' or 'subsets', not {self.ensemble!r}")
        (hidden,), (size,) = (
            _counts("hidden", self.hidden, many=False),
            _counts("n_members", self.n_members, many=False),
        )
        self._check_rule(size)
        self.members_ = train_committee(trial, hidden, self.ensemble, size)
        on_validation = similarities_of(self.members_, trial.validation.x)
        opinions = consult(
            [member.code for member in self.members_], on_validation, on_validation, trial.validation.labels
        )
        self.weights_, self.best_member_ = opinions.weights, opinions.best

    def predict_proba(self, X: Any) -> FloatArray:
        return self._consult(X)[0]

    def rejects(self, X: Any) -> Array:
        """Which rows the committee declines to answer."""
        return self._consult(X)[1]

    def predict(self, X: Any) -> Array:
        support, rejected = self._consult(X)
        answers = np.asarray(self.classes_[support.argmax(axis=1)])
        if not rejected.any():
            return answers
        # Labels of one kind keep a plain dtype, which scikit-learn's metrics need.
        label = np.asarray(self.reject_label)
        same_kind = label.dtype.kind != "O" and (label.dtype.kind == "U") == (answers.dtype.kind == "U")
        return np.where(rejected, label, answers if same_kind else answers.astype(object))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with a rejected row counted as wrong."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    def _consult(self, X: Any) -> tuple[FloatArray, Array]:
        x = self._inputs(X)
        self._check_rule(len(self.members_))
        opinions = rules.Opinions(similarities_of(self.members_, x), self.weights_, self.best_member_)
        # Fitted weights can be negative, and averaged similarities need not sum to 1.
        support = rules.normalised(rules.RULES[self.rule](opinions).clip(min=np.finfo(float).tiny))
        return support, below_threshold(support, self.threshold) | below_quorum(opinions.p, self.quorum)

    def _check_rule(self, members: int) -> None:
        if self.rule not in rules.RULES:
            raise InputError(f"rule must be one of {', '.join(rules.RULES)}, not {self.rule!r}")
        if not (0 <= self.threshold <= 1 and 1 <= self.quorum <= members):
            raise InputError(f"threshold must lie from 0 to 1, and quorum from 1 to {members}")


def _listed(values: Any) -> tuple[Any, ...]:
    return tuple(np.atleast_1d(values).tolist())


def _counts(name: str, values: Any, many: bool = True) -> tuple[int, ...]:
    listed = _listed(values)
    if not listed or (len(listed) > 1 and not many) or not all(type(value) is int and value > 0 for value in listed):
        raise InputError(f"{name} must be a whole number above 0{', or a list of them' * many}, not {values!r}")
    return listed
