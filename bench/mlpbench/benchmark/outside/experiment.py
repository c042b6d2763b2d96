"""An experiment that takes a user's code. Its record names that code, and never says what to import."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field, InstanceOf

from mlpbench.benchmark.outside.code import OutsideCode, axes_of, rule_on
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import Runner
from mlpbench.methods.user_function import UserFunction

OPTIONS = {"estimators": "--estimator", "rules": "--rule", "combinations": "--combine"}  # by the settings' fields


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
