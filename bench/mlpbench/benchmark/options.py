"""A user's options, from the command line or from Python, to a `compare` or a `suite` with every setting resolved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from mlpbench.benchmark.compare import Compare
from mlpbench.benchmark.outside.code import OutsideCode, settings_for
from mlpbench.benchmark.rescoring import listed_rules
from mlpbench.benchmark.splits import PLAIN_SCHEDULE, TableSetup
from mlpbench.benchmark.stored.files import PEERS
from mlpbench.benchmark.suite import Suite
from mlpbench.core.errors import InputError
from mlpbench.core.frozen_model import first_problem
from mlpbench.core.metrics import CLASSIFICATION, METRICS, TaskType
from mlpbench.data.source import AnySource, FileSource, defaults_of
from mlpbench.methods.ensembles.ensemble import INIT, CombiningMethod
from mlpbench.methods.ensembles.rules import CONTROL_RULE
from mlpbench.methods.ensembles.wide_mlp import WideMLP
from mlpbench.methods.method import Method, SearchSpace
from mlpbench.methods.mlp import MLP
from mlpbench.registry import METHODS, default_names, family_of, method_for, resolve

COMPARE_RUNS = 10
MAX_MEMBERS = 200
SUITE_FOLDS = 5
SUITE_PATIENCE = 50


def idle_net_options(methods: Iterable[Method], hidden: object, schedule: Iterable[str]) -> Iterator[str]:
    """A sentence for each option of the plain nets that does nothing."""
    if not any(method.takes_mlps_rate for method in methods):
        for option in (*schedule, *(["hidden"] if hidden else [])):
            yield f"--{option.replace('_', '-')} does nothing for these methods."


@dataclass(frozen=True)
class ComparisonRequest:
    """What is None or empty takes the default of the tables' collection, or else of their task."""

    methods: Sequence[str] = ()
    outside: OutsideCode = field(default_factory=OutsideCode)
    baseline: str = "mlp"
    metric: str | None = None
    runs: int | None = None
    folds: int | None = None
    repeats: int | None = None
    hidden: Sequence[int] | None = None
    members: int | None = None
    schedule: Mapping[str, Any] = field(default_factory=dict)  # learning_rate, max_epochs and patience, where given
    seed: int = 0
    task: TaskType = CLASSIFICATION
    stored: bool = False

    def __post_init__(self) -> None:
        if self.runs is not None and (self.folds is not None or self.repeats is not None):
            raise InputError("--runs draws a new holdout for each run, so it cannot go with --folds or --repeats")
        if self.members is not None and self.members not in range(1, MAX_MEMBERS + 1):
            raise InputError(f"members must be a whole number from 1 to {MAX_MEMBERS}, not {self.members!r}")
        if self._named_peers and not self.stored:
            raise InputError(f"{self._named_peers[0]} exists only as stored scores; use `mlpbench suite --stored`")
        if self._without_own_rule(self.baseline) not in (*METHODS, *self._not_ours):
            raise InputError(f"--baseline {self.baseline}: no such method or estimator; see `mlpbench methods`")
        if self.metric not in (None, *METRICS):
            raise InputError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}")
        self._refuse_labels_of_needed_methods()

    def compare(self, source: AnySource) -> Compare:
        request = self._for([source])
        if request.repeats is not None and request.folds is None:
            raise InputError("--repeats repeats a cross-validation, so it needs --folds; for holdouts, use --runs")
        if request.folds is not None and isinstance(source, FileSource) and source.test:
            raise InputError("--test fixes the test rows, so it cannot go with --folds")
        split = "fixed" if source.table.is_test is not None and request.folds is None else "random"
        setup = TableSetup.model_validate(
            {"dataset": source.name, "schedule": replace(PLAIN_SCHEDULE, **self.schedule), "split": split}
        )
        experiment: Compare = request._build(Compare, request.folds, file=source, setup=setup)
        experiment.refuse_impossible()
        return experiment

    def suite(self, title: str, sources: Mapping[str, AnySource], unread: Mapping[str, str], all_rules: bool) -> Suite:
        request = self._for(list(sources.values()))
        experiment: Suite = request._build(
            Suite,
            SUITE_FOLDS if request.folds is None and request.runs is None else request.folds,
            title=title,
            sources=sources,
            unread=unread,
            max_epochs=self.schedule.get("max_epochs", PLAIN_SCHEDULE.max_epochs),
            patience=self.schedule.get("patience", SUITE_PATIENCE),
            listed=request._listed(all_rules, named=self.methods),
        )
        experiment = experiment.without_the_impossible()
        if not self.stored:
            return experiment
        is_chosen = any(peer in self.methods for peer in self._named_peers)
        peers = self._named_peers if is_chosen else [peer for peer in PEERS if peer not in self._labels]
        return experiment.with_stored_scores(peers, needed=self._named_peers)

    def idle_options(self) -> Iterator[str]:
        methods = [METHODS[name] for name in self._names()]
        yield from idle_net_options(methods, self.hidden, self.schedule)
        if self.members and not any(isinstance(one, CombiningMethod | WideMLP) for one in methods):
            yield "--members does nothing for these methods."

    @property
    def _labels(self) -> list[str]:
        return [method.name for method in (*self.outside.rules, *self.outside.estimators)]

    @property
    def _not_ours(self) -> list[str]:
        return [*self._labels, *PEERS]

    @property
    def _named_peers(self) -> list[str]:
        return [peer for peer in PEERS if peer in (self.baseline, *self.methods) and peer not in self._labels]

    def _for(self, sources: Sequence[AnySource]) -> "ComparisonRequest":
        """With the defaults of these tables. It refuses what belongs to the other task."""
        if not sources:
            raise InputError("there is no table to run on")
        defaults, task = defaults_of(sources), sources[0].table.task
        if other := next((source for source in sources if source.table.task != task), None):
            raise InputError(
                f"{sources[0].name} has {task.targets} and {other.name} has {other.table.task.targets} as its target; "
                "a suite has one task, so run each on its own, or pass --task"
            )
        request = replace(
            self,
            methods=self.methods or defaults.methods or (),
            metric=self.metric or defaults.metric or task.metric,
            folds=defaults.folds if self.folds is None and self.runs is None else self.folds,
            task=task,
        )
        request._refuse_the_other_task(f"{sources[0].name} has {task.targets} as its target")
        return request

    def _refuse_the_other_task(self, because: str) -> None:
        metric = METRICS[str(self.metric)]
        if metric.task != self.task:
            ours = ", ".join(name for name, one in METRICS.items() if one.task == self.task)
            raise InputError(
                f"--metric {metric.name} is for {metric.task.name}, and {because}; choose from {ours}, or pass --task"
            )
        if (self.outside.rules or self.outside.combinations) and self.task is not CLASSIFICATION:
            raise InputError(f"--rule and --combine are for classes, and {because}; drop them, or pass --task")
        for method in self.outside.estimators:
            if self.task not in method.tasks:
                raise InputError(
                    f"the estimator {method.name!r} is a {method.tasks[0].estimator_type}, and {because}; "
                    f"give a {self.task.estimator_type}, or pass --task"
                )
            if metric.needs_probabilities and not method.gives_probabilities:
                raise InputError(
                    f"--metric {metric.name} needs probabilities, and {method.name!r} has no predict_proba; "
                    "give it one, or choose another metric"
                )
        baseline = self._without_own_rule(self.baseline)
        if baseline not in self._not_ours and self.task not in method_for(baseline, self.task).tasks:
            raise InputError(f"the baseline {self.baseline} does not suit, for {because}; choose another --baseline")

    def _build(self, kind: Any, folds: int | None, **own_settings: Any) -> Any:
        runs = COMPARE_RUNS if self.runs is None else self.runs
        if folds is not None:
            runs = folds * (1 if self.repeats is None else self.repeats)
        space = SearchSpace.for_tables(self.hidden, self.schedule.get("learning_rate"))
        try:
            experiment = kind(
                seed=self.seed,
                runs=runs,
                folds=folds,
                contenders=replace(space, members=self.members or space.members),
                methods=self._names(),
                baseline=self.baseline,
                metric=self.metric,
                task=self.task.name,
                **settings_for(self.outside),
                **own_settings,
            )
        except ValidationError as error:
            raise InputError(first_problem(error)) from error
        return experiment

    def _names(self) -> list[str]:
        """Of our own methods, with the controls of a user's rules."""
        asked = [*map(self._without_own_rule, (self.baseline, *(self.methods or default_names(self.task))))]
        names = resolve((name for name in asked if family_of(name) not in self._not_ours), self.task)
        return resolve([*names, *self._controls(names)], self.task)

    def _controls(self, names: Sequence[str]) -> list[str]:
        """A combination rule meets the members of every committee that is run, and else those of `init`."""
        controls = [str(rule.control) for rule in self.outside.rules]
        if self.outside.combinations:
            families = dict.fromkeys(family_of(name) for name in names if "/" in name)
            controls += [f"{family}/{CONTROL_RULE.name}" for family in families or [INIT.name]]
        return controls

    def _without_own_rule(self, name: str) -> str:
        """For `init/mine`, the control that brings its members."""
        family, _, rule = name.partition("/")
        return f"{family}/{CONTROL_RULE.name}" if any(one.name == rule for one in self.outside.combinations) else name

    def _refuse_labels_of_needed_methods(self) -> None:
        """A label shadows the method or the family of that name, unless the run cannot do without it."""
        needed = {}
        if self.baseline == MLP.name or "/" in self.baseline:
            needed[family_of(self.baseline)] = "the baseline"
        for method in map(METHODS.__getitem__, self._names()):
            for family in (*method.trains_on_from, *([MLP.name] if method.takes_mlps_rate else [])):
                needed.setdefault(family, f"the training of {method.name}")
        for control in self._controls(self._names()):
            needed.setdefault(family_of(control), "the control of your rule")
        for label in self._labels:
            if label in needed:
                raise InputError(
                    f"the label {label!r} is taken by one of mlpbench's methods, which this run needs for "
                    f"{needed[label]}; choose another"
                )

    def _listed(self, all_rules: bool, named: Sequence[str]) -> list[str]:
        """Without the trivial method, and with one rule for each committee unless others were `named`."""
        names = self._names()
        controls = self._controls(names)
        combined = [
            f"{family_of(one)}/{rule.name}" for rule in self.outside.combinations for one in controls if "/" in one
        ]

        def is_listed(name: str) -> bool:
            family = family_of(name)
            if name == family:
                return name != self.task.trivial_method
            if all_rules or name in (self.baseline, *named, *controls):
                return True
            if family not in (self.methods or map(family_of, default_names(self.task))):
                return False
            return name == next(
                (one for rule in listed_rules(METRICS[str(self.metric)]) if (one := f"{family}/{rule}") in names), None
            )

        return [*filter(is_listed, names), *combined, *self._labels]
