"""A user's options, from the command line or from Python, to a `compare` or a `suite` with every setting resolved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from mlpbench.data.source import AnySource, FileSource
from mlpbench.errors import InputError
from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
from mlpbench.experiments.compare import Compare
from mlpbench.experiments.comparison import entries_of
from mlpbench.experiments.net_options import NetOptions
from mlpbench.experiments.suite import Suite
from mlpbench.frozen_model import first_problem
from mlpbench.methods.registry import METHODS, default_names, resolve
from mlpbench.metric_names import FROM_PROBABILITIES

COMPARE_RUNS = 10
SUITE_FOLDS = 5
SUITE_PATIENCE = 50

# The committee paper's reference rule stands for its family in a leaderboard.
LISTED_RULE = "probability"


@dataclass(frozen=True)
class ComparisonRequest:
    methods: Sequence[str] = ()
    outside: Sequence[Any] = ()  # of ExternalMethod, whose module is slow to import
    baseline: str = "mlp"
    metric: str = "accuracy"
    runs: int | None = None
    folds: int | None = None
    repeats: int | None = None
    nets: NetOptions = field(default_factory=NetOptions)
    seed: int = 0

    def __post_init__(self) -> None:
        if self.runs is not None and (self.folds is not None or self.repeats is not None):
            raise InputError("--runs draws a new holdout for each run, so it cannot go with --folds or --repeats")
        labels = [method.name for method in self.outside]
        for label in labels:
            if labels.count(label) > 1:
                raise InputError(f"the label {label!r} is taken by another --estimator; give each its own")
        if self.baseline not in (*METHODS, *labels):
            raise InputError(f"--baseline {self.baseline}: no such method or estimator; see `mlpbench methods`")
        for method in self.outside:
            if self.metric in FROM_PROBABILITIES and not method.gives_probabilities:
                raise InputError(
                    f"--metric {self.metric} needs probabilities, and {method.name!r} has no predict_proba; "
                    "give it one, or choose another metric"
                )
        self._names()

    def compare(self, source: AnySource) -> Compare:
        if self.repeats is not None and self.folds is None:
            raise InputError("--repeats repeats a cross-validation, so it needs --folds; for holdouts, use --runs")
        if self.folds is not None and isinstance(source, FileSource) and source.test:
            raise InputError("--test fixes the test rows, so it cannot go with --folds")
        is_fixed = source.table.is_test is not None and self.folds is None
        schedule = self.nets.plain_schedule()
        setup = TableSetup(dataset=source.name, schedule=schedule, split="fixed" if is_fixed else "random")
        return self._build(Compare, self.folds, file=source, setup=setup)  # type: ignore[no-any-return]

    def suite(self, title: str, sources: Mapping[str, AnySource], unread: Mapping[str, str], all_rules: bool) -> Suite:
        folds = SUITE_FOLDS if self.folds is None and self.runs is None else self.folds
        return self._build(  # type: ignore[no-any-return]
            Suite,
            folds,
            title=title,
            sources=sources,
            unread=unread,
            max_epochs=self.nets.schedule.get("max_epochs", PLAIN_SCHEDULE.max_epochs),
            patience=self.nets.schedule.get("patience", SUITE_PATIENCE),
            listed=self._listed(all_rules),
        )

    def idle_options(self) -> Iterator[str]:
        return self.nets.idle(METHODS[name] for name in self._names())

    def _build(self, kind: Any, folds: int | None, **own_settings: Any) -> Any:
        runs = COMPARE_RUNS if self.runs is None else self.runs
        if folds is not None:
            runs = folds * (1 if self.repeats is None else self.repeats)
        try:
            experiment = kind(
                seed=self.seed,
                runs=runs,
                folds=folds,
                contenders=self.nets.contenders(),
                methods=self._names(),
                estimators=entries_of(self.outside),
                outside=self.outside,
                baseline=self.baseline,
                metric=self.metric,
                **own_settings,
            )
        except ValidationError as error:
            raise InputError(first_problem(error)) from error
        experiment.refuse_impossible()
        return experiment

    def _names(self) -> list[str]:
        """Of our own methods."""
        labels = [method.name for method in self.outside]
        return resolve(name for name in (self.baseline, *(self.methods or default_names())) if name not in labels)

    def _listed(self, all_rules: bool) -> list[str]:
        """Without `majority`, and with one rule for each committee unless others were asked for."""

        def is_listed(name: str) -> bool:
            family, _, rule = name.partition("/")
            if not rule:
                return name != "majority"
            if all_rules or name in (self.baseline, *self.methods):
                return True
            has_whole_family = family in self.methods if self.methods else METHODS[name].is_default
            return has_whole_family and rule == LISTED_RULE

        return [*filter(is_listed, self._names()), *(method.name for method in self.outside)]
