"""Committees as methods: one for each way to vary the members, and each rule that combines them."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mlpbench.core.metrics import REGRESSION
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import standard_code
from mlpbench.methods.ensembles.members import Committee, Member, subset, train_member
from mlpbench.methods.ensembles.rules import CONTROL_RULE, RULES, CombinationRule
from mlpbench.methods.method import Method, Run, SearchSpace, UntunedMethod
from mlpbench.methods.mlp import NetAverage, Variant, selected_size, train_variants
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.nets.net import Fit


@dataclass(frozen=True)
class Ensemble:
    """What makes the members differ. All have the size of the run's best MLP."""

    name: str
    about: str
    train: Callable[[Run, int, int, Seed], Member]  # from the run, the size, the member's number and its seed
    is_default: bool = True
    starts_from: "Ensemble | None" = None  # whose members it trains again, in lanes

    def committee(self, run: Run) -> Committee:
        def train_all() -> Committee:
            hidden, seed = selected_size(run), run.trial.seed.child(self.name)
            if self.starts_from:
                self.starts_from.committee(run)  # once, before the threads ask for it
            members = run.each(lambda one: self.train(run, hidden, one, seed.child(one)), range(run.space.members))
            return Committee.of(members, run.trial.validation)

        return run.shared(("committee", self.name), train_all)

    def methods(self) -> list[Method]:
        return [CommitteeMethod(self, rule) for rule in RULES.values()]


class CombiningMethod(Method):
    """Some members under one rule. The methods of a family differ only in that."""

    def __init__(self, family: str, about: str, rule: CombinationRule) -> None:
        self.rule = rule
        self.name, self.about = f"{family}/{rule.name}", f"{about}: the {rule.words}."
        if rule.function:
            self.is_users, self.signature, self.control = True, rule.function.version, f"{family}/{CONTROL_RULE.name}"

    @abstractmethod
    def with_rule(self, rule: CombinationRule) -> "CombiningMethod":
        """On the very same members."""

    def try_out(self, run: Run) -> None:
        self.rule.try_out(run.space.members, run.trial.classes, run.trial.validation.labels)

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        return {"members": space.members, "rule": self.rule.name}

    def derived_values(self, run: Run) -> dict[str, Any]:
        return {"n": selected_size(run)}


class CommitteeMethod(CombiningMethod, UntunedMethod):
    weight = 0.3  # the six rules share their members

    def __init__(self, ensemble: Ensemble, rule: CombinationRule) -> None:
        super().__init__(ensemble.name, ensemble.about, rule)
        self.ensemble = ensemble
        self.is_default = ensemble.is_default
        self.builds_on_mlps = ensemble.starts_from is not None
        self.trains_on_from = (ensemble.starts_from.name,) if ensemble.starts_from else ()

    def with_rule(self, rule: CombinationRule) -> "CommitteeMethod":
        return CommitteeMethod(self.ensemble, rule)

    def obstacle(self, run: Run) -> str | None:
        return MLP_ST.obstacle(run) if self.builds_on_mlps else None

    def train(self, run: Run) -> Predictor:
        return self.ensemble.committee(run).under(self.rule, run.trial.validation)

    def diversity(self, run: Run) -> dict[str, float]:
        committee = self.ensemble.committee(run)
        return run.shared(("diversity", self.ensemble.name), lambda: committee.diversity(run.trial.validation))


def init_fit(run: Run, hidden: int, number: int) -> Fit:
    """That of an `init` member, which is trained once for all who train on from it."""

    def train(numbers: Sequence[int]) -> list[Fit]:
        seed = run.trial.seed.child(INIT.name)
        return train_variants(run.trial, [Variant(hidden, seed=seed.child(one)) for one in numbers])

    fit = run.shared_among(INIT.name, number, range(run.space.members), train)
    fit.raise_if_diverged()
    return fit


def _on_all_rows(run: Run, hidden: int, number: int, seed: Seed) -> Member:
    fit = init_fit(run, hidden, number)
    return Member(fit.net, standard_code(run.trial.classes), fit.curves)


def _on_a_share_of_the_rows(run: Run, hidden: int, number: int, seed: Seed) -> Member:
    trial = subset(run.trial, number, run.space.members)
    return train_member(trial, hidden, "tanh", standard_code(trial.classes), seed)


INIT = Ensemble("init", "Nets with different initial weights", _on_all_rows)
SUBSETS = Ensemble("subsets", "Nets that each learn from their own share of the rows", _on_a_share_of_the_rows)


class AveragedRegressors(CommitteeMethod):
    """The output average, for numbers. The other rules need classes."""

    tasks = (REGRESSION,)

    def train(self, run: Run) -> Predictor:
        hidden = selected_size(run)
        fits = run.each(lambda member: init_fit(run, hidden, member), range(run.space.members))
        return NetAverage([fit.net for fit in fits], run.trial.scale)

    def diversity(self, run: Run) -> dict[str, float]:
        return {}


METHODS = (*INIT.methods(), *SUBSETS.methods(), AveragedRegressors(INIT, RULES["average"]))
