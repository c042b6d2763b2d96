"""All the code that a user brings to an experiment: estimators, target rules and combination rules.

A record names that code, and never says what to import.
"""

import inspect
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, InstanceOf

from mlpbench.benchmark.outside.importing import Given, source_hash, state_hash
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.wording import slug
from mlpbench.methods.ensembles.rules import RULES, CombinationRule
from mlpbench.methods.smoothing.grid import MAX_SETTINGS
from mlpbench.methods.smoothing.target_rules import RuleTraining, TargetRule
from mlpbench.methods.user_function import UserFunction
from mlpbench.registry import METHODS, family_of

Axes = dict[str, list[Any]]

# Columns of a sweep's file, keys of its summary, and what a rule is offered.
TAKEN_NAMES = (
    *("method", "n_t", "n_st", "activation", "learning_rate", "run", "validation_accuracy", "validation_error"),
    *("test_accuracy", "best_epoch", "diverged", "counts", "validation_edges", "test_edges", "selection", "X", "rng"),
)

OPTIONS = {"estimators": "--estimator", "rules": "--rule", "combinations": "--combine"}  # by the settings' fields


@dataclass(frozen=True, eq=False)
class OutsideCode:
    estimators: Sequence[OutsideMethod] = ()
    rules: Sequence[RuleTraining] = ()
    combinations: Sequence[CombinationRule] = ()
    files: Sequence[Path] = ()  # the user's own source

    @classmethod
    def of(
        cls,
        estimators: Sequence[Given] = (),
        rules: Sequence[Given] = (),
        combinations: Sequence[Given] = (),
        axes: Mapping[str, Sequence[Any]] | None = None,
        raw: Sequence[str] = (),
        time_limit: float | None = None,
    ) -> "OutsideCode":
        """`axes` are by LABEL.NAME, or with one rule by NAME. All is checked here, before any training."""
        _refuse_labels(estimators, rules, combinations)
        axes_of = _axes_by_label([rule.label for rule in rules], axes or {})
        modules = [module for one in (*estimators, *rules, *combinations) for module in one.local_modules]
        return cls(
            _methods_of(estimators, raw, time_limit),
            [rule_on(_function_of(rule), axes_of[rule.label]) for rule in rules],
            [CombinationRule.of(_function_of(one)) for one in combinations],
            [Path(str(module.__file__)) for module in modules],
        )


def rule_on(function: UserFunction, axes: Mapping[str, Sequence[Any]]) -> RuleTraining:
    """The axes go in the order of the function's parameters, and their values sorted, so listing cannot matter."""
    _, _, *names = (*function.parameters, "", "")
    takes_any = any(one.kind == inspect.Parameter.VAR_KEYWORD for one in function.parameters.values())
    for name in axes:
        if name in TAKEN_NAMES:
            raise function.refusal(f"cannot have an axis {name!r}, for mlpbench uses that name; rename it")
        if name not in names and not takes_any:
            raise function.refusal(f"has no parameter {name!r} after its two arrays, and an axis names it")
    if (count := math.prod(len(set(values)) for values in axes.values())) > MAX_SETTINGS:
        raise function.refusal(f"has {count:,} settings; the limit is {MAX_SETTINGS:,}")
    in_order = [name for name in dict.fromkeys((*names, *sorted(axes))) if name in axes]
    return RuleTraining(
        TargetRule.on_axes(function, {name: sorted(set(axes[name])) for name in in_order}), function.label
    )


def axes_of(rule: RuleTraining) -> Axes:
    points = rule.rule.points
    return {name: list(dict.fromkeys(point[name] for point in points)) for name in points[0]}


def _refuse_labels(estimators: Sequence[Given], rules: Sequence[Given], combinations: Sequence[Given]) -> None:
    """An estimator may shadow a method that the run can do without. The others join ours."""
    ours = {*map(family_of, METHODS), "mlp_st_omniscient"}
    for given, taken in ((estimators, ()), (rules, ours), (combinations, RULES)):
        for one in given:
            if not one.label.strip() or "/" in one.label:
                raise InputError(f"{one.label!r} cannot label a method; use a name without a slash")
            if one.label in taken:
                raise InputError(f"the label {one.label!r} is taken by one of mlpbench's own; choose another")
    in_file_names = [slug(rule.label).casefold() for rule in rules]
    for labels in ([one.label for one in (*estimators, *rules)], in_file_names, [one.label for one in combinations]):
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"the label {twice[0]!r} is taken by another of yours; give each its own")


def _axes_by_label(labels: Sequence[str], axes: Mapping[str, Sequence[Any]]) -> dict[str, Axes]:
    found: dict[str, Axes] = {label: {} for label in labels}
    for key, values in axes.items():
        label, _, name = key.rpartition(".")
        label = label or (labels[0] if len(labels) == 1 else "")
        if label not in found:
            raise InputError(f"--axis {key}: write LABEL.NAME, where LABEL is that of a --rule")
        if name in found[label]:
            raise InputError(f"--axis {key} is given twice; list all its values in one")
        is_text = all(isinstance(one, str) for one in values)
        if not values or not (is_text or all(isinstance(one, int | float) and math.isfinite(one) for one in values)):
            raise InputError(f"--axis {key}: give one value or more, all finite numbers or all text")
        found[label][name] = list(values)
    return found


def _function_of(given: Given) -> UserFunction:
    if not callable(given.value):
        raise InputError(f"the rule {given.label!r} must be a function, not a {type(given.value).__name__}")
    version = f"source {source_hash(given.value, given.local_modules)[:12]}, state {state_hash(given.value)[:12]}"
    return UserFunction(given.value, given.label, version)


def _methods_of(estimators: Sequence[Given], raw: Sequence[str], time_limit: float | None) -> list[OutsideMethod]:
    if unknown := set(raw) - {one.label for one in estimators}:
        raise InputError(f"--raw {min(unknown)}: no --estimator has that label")
    if time_limit is not None and not (isinstance(time_limit, int | float) and time_limit > 0):
        raise InputError(f"the time limit must be a number of seconds above 0, not {time_limit!r}")
    if not estimators:
        return []
    from mlpbench.benchmark.outside.loading import outside_method  # it imports scikit-learn

    return [replace(outside_method(one), is_raw=one.label in raw, time_limit=time_limit) for one in estimators]


class EstimatorEntry(FrozenModel):
    params: dict[str, Any]
    version: str
    raw: bool = False
    fixed_seeds: dict[str, Any] = {}


class RuleEntry(FrozenModel):
    version: str
    axes: dict[str, list[int] | list[float] | list[str] | list[bool]] = {}


class WithOutsideCode(Experiment):
    estimators: dict[str, EstimatorEntry] = {}
    rules: dict[str, RuleEntry] = {}
    combinations: dict[str, RuleEntry] = {}
    outside: InstanceOf[OutsideCode] = Field(default=OutsideCode(), exclude=True)  # the code itself

    def with_code(self, code: OutsideCode) -> Self:
        return self.but(**settings_for(code))

    def with_code_again(self, code: OutsideCode) -> Self:
        """The code that its record names, with the options that the record kept."""
        for rule in code.rules:
            if axes_of(rule) not in ({}, self.rules[rule.name].axes):
                raise InputError(f"the record has other axes for {rule.name!r}; drop --axis, or make a new record")
        estimators = [replace(one, is_raw=self.estimators[one.name].raw) for one in code.estimators]
        rules = [rule_on(one.rule.function, self.rules[one.name].axes) for one in code.rules]
        return self.with_code(replace(code, estimators=estimators, rules=rules))

    def defining_settings(self) -> dict[str, Any]:
        """The code may change between runs into one folder, which then reuse the rest of the work."""
        return {key: value for key, value in super().defining_settings().items() if key not in OPTIONS}

    def run(self, runner: Runner, folder: Path | None = None) -> Record:
        with redirect_stdout(sys.stderr if self.rules or self.combinations else sys.stdout):  # a rule may print
            return super().run(runner, folder)


def settings_for(code: OutsideCode) -> dict[str, Any]:
    def entry(function: UserFunction | None, **more: Any) -> RuleEntry:
        return RuleEntry(version=function.version.partition(",")[0] if function else "", **more)

    return {
        "estimators": {
            one.name: EstimatorEntry(
                params=one.params, version=one.version, raw=one.is_raw, fixed_seeds=one.fixed_seeds
            )
            for one in code.estimators
        },
        "rules": {one.name: entry(one.rule.function, axes=axes_of(one)) for one in code.rules},
        "combinations": {one.name: entry(one.function) for one in code.combinations},
        "outside": code,
    }


def refuse_other_code(settings: dict[str, Any], code: OutsideCode) -> None:
    """A check must judge all that the record holds, and all that it is given."""
    given, lacking = settings_for(code), []
    for field, option in OPTIONS.items():
        recorded = settings.get(field, {})
        if unknown := [label for label in given[field] if label not in recorded]:
            raise InputError(f"the record has no {option} {unknown[0]!r} to check; make a new one with it, or drop it")
        lacking += [f"{option} {label}=MODULE:NAME" for label in recorded if label not in given[field]]
    if lacking:
        raise InputError(f"a record holds no code, so name yours again: {' '.join(lacking)}")
