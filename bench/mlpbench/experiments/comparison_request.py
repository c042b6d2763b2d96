"""A user's options, from the command line or from Python, to a `compare` or a `suite` with every setting resolved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from mlpbench.data.source import AnySource, FileSource
from mlpbench.errors import InputError
from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
from mlpbench.experiments.compare import Compare
from mlpbench.experiments.comparison import Contenders, entries_of
from mlpbench.experiments.suite import Suite
from mlpbench.frozen_model import first_problem
from mlpbench.methods.registry import METHODS, default_names, family_of, resolve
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
    hidden: Sequence[int] | None = None
    schedule: Mapping[str, Any] = field(default_factory=dict)  # learning_rate, max_epochs and patience, where given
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
        schedule = replace(PLAIN_SCHEDULE, **self.schedule)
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
            max_epochs=self.schedule.get("max_epochs", PLAIN_SCHEDULE.max_epochs),
            patience=self.schedule.get("patience", SUITE_PATIENCE),
            listed=self._listed(all_rules),
        )

    def idle_options(self) -> Iterator[str]:
        """A sentence for each option that does nothing."""
        if not any(METHODS[name].takes_mlps_rate for name in self._names()):
            for option in (*self.schedule, *(["hidden"] if self.hidden else [])):
                yield f"--{option.replace('_', '-')} does nothing for these methods."

    def _build(self, kind: Any, folds: int | None, **own_settings: Any) -> Any:
        runs = COMPARE_RUNS if self.runs is None else self.runs
        if folds is not None:
            runs = folds * (1 if self.repeats is None else self.repeats)
        try:
            experiment = kind(
                seed=self.seed,
                runs=runs,
                folds=folds,
                contenders=self.contenders(),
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

    def contenders(self) -> Contenders:
        contenders = Contenders()
        if "learning_rate" in self.schedule:
            contenders = contenders.but(learning_rates=(self.schedule["learning_rate"],))
        if self.hidden is not None:
            grid = replace(contenders.grid, n_t=tuple(self.hidden), n_st=tuple(self.hidden))
            contenders = contenders.but(sizes=grid.sizes, grid=grid)
        return contenders

    def _listed(self, all_rules: bool) -> list[str]:
        """Without `majority`, and with one rule for each committee unless others were asked for."""
        asked = {self.baseline, *self.methods}
        families = {family_of(name) for name in self.methods or default_names() if name not in asked or "/" not in name}
        ours = [
            name
            for name in self._names()
            if "/" not in name or name in asked or all_rules or name in {f"{one}/{LISTED_RULE}" for one in families}
        ]
        return [*(name for name in ours if name != "majority"), *(method.name for method in self.outside)]
