"""What `compare` and `suite` share: methods against a baseline, on the same splits of each table."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from mlpbench.auto_committee.recipe import RECIPE_VERSION
from mlpbench.benchmark.execution import Benchmark, execute
from mlpbench.benchmark.outside.code import OPTIONS, WithOutsideCode
from mlpbench.benchmark.outside.method import OutsideMethod
from mlpbench.benchmark.results import BenchmarkResult
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.benchmark.stored.files import PEERS
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Runs
from mlpbench.core.metrics import METRICS, TASKS, Metric, Predictions, TaskName
from mlpbench.core.records.record import MethodEntry
from mlpbench.core.runner.runner import Runner
from mlpbench.core.wording import counted, listed
from mlpbench.data.preprocessing.encoder import ENCODING_VERSION
from mlpbench.data.source import Source
from mlpbench.data.table import Table
from mlpbench.methods.baselines import LibraryMethod
from mlpbench.methods.ensembles.ensemble import CombiningMethod
from mlpbench.methods.ensembles.rules import CONTROL_RULE
from mlpbench.methods.method import Method, SearchSpace, params_of
from mlpbench.nets.net import Schedule
from mlpbench.registry import method_for, resolve

# These may change between runs into one folder, which then reuse each other's finished work.
INTERCHANGEABLE = {"methods", *OPTIONS, "baseline", "metric", "encoding", "recipe"}


def _known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"must be one of {', '.join(METRICS)}")
    return name


class Comparison(WithOutsideCode):
    runs: Runs  # with folds, their number times the repeats
    folds: int | None = Field(default=None, ge=2)
    max_training_rows: PositiveInt | None = None
    contenders: SearchSpace = SearchSpace.for_tables()
    methods: tuple[str, ...]
    baseline: str = "mlp"
    metric: Annotated[str, AfterValidator(_known_metric)] = "accuracy"
    task: TaskName = "classification"
    encoding: int = Field(default=ENCODING_VERSION, ge=1, le=ENCODING_VERSION)
    recipe: int = Field(default=RECIPE_VERSION, ge=1, le=RECIPE_VERSION)  # the strong committee's

    @property
    def deciding_metric(self) -> Metric:
        return METRICS[self.metric]

    @abstractmethod
    def refuse_impossible(self) -> None:
        """Raise before any training if a table cannot be split or judged as asked."""

    @property
    @abstractmethod
    def schedule(self) -> Schedule: ...

    def all_methods(self) -> list[Method]:
        code, task = self.outside, TASKS[self.task]
        labels = [*(method.name for method in (*code.estimators, *code.rules)), *PEERS]
        asked = [name for name in (self.baseline, *self.methods) if name.partition("/")[2] not in self.combinations]
        ours = [method_for(name, task) for name in resolve((name for name in asked if name not in labels), task)]
        committees = [one for one in ours if isinstance(one, CombiningMethod) and one.rule is CONTROL_RULE]
        combined = [one.with_rule(rule) for rule in code.combinations for one in committees]
        return [*ours, *code.rules, *combined, *code.estimators]

    def benchmark(self, table: Table, setup: TableSetup) -> Benchmark:
        """It refuses what could not be split or scored."""
        splits = Splits(table, setup, self.seed, self.folds, self.max_training_rows, self.runs)
        metric = self.deciding_metric
        splits.refuse_too_few_rows()
        for run in range(self.runs if metric.needs else 0):
            targets = table.targets[splits.test_rows(run)]
            probe = Predictions(targets, targets, np.ones((len(targets), len(table.classes))), table.rare_class)
            if metric.measure(probe) is None:
                raise InputError(
                    f"{setup.dataset}: {metric.words} needs {metric.needs} in every test set; "
                    "use fewer --folds, or another --metric"
                )
        return Benchmark(splits, self.all_methods(), self.contenders, self.runs)

    def evaluate(self, benchmarks: Sequence[Benchmark], runner: Runner, folder: Path | None) -> list[BenchmarkResult]:
        for benchmark in benchmarks:
            benchmark.try_out()
        outcomes = execute(benchmarks, runner, folder)
        return [
            BenchmarkResult(one, its, self.baseline, self.deciding_metric)
            for one, its in zip(benchmarks, outcomes, strict=True)
        ]

    def method_entries(self, space: SearchSpace) -> dict[str, MethodEntry]:
        return {method.name: _entry(method, space) for method in self.all_methods()}

    def notes_on_methods(self, peers: Sequence[str] = ()) -> Iterator[str]:
        methods = [method for method in self.all_methods() if TASKS[self.task] in method.tasks]
        raw = [method.name for method in self.outside.estimators if method.is_raw]
        library = [
            one.name for one in methods if isinstance(one, LibraryMethod | OutsideMethod) and one.name not in raw
        ]
        raw += peers
        patience = self.schedule.patience
        yield (
            f"Our nets train under the plain protocol, for at most {counted(self.schedule.max_epochs, 'epoch')} and "
            f"with {f'a patience of {patience}' if patience else 'no patience, so that all of them run'}. They hold "
            "out a fifth of each run's training rows, for stopping and for selecting their settings."
        )
        if library:
            yield f"All the training rows, encoded as for the nets, go to {listed(library)}."
        if raw:
            yield f"All the training rows, as a DataFrame with categories and missing cells, go to {listed(raw)}."
        if "edr" in (method.name for method in methods):
            yield "edr is a reconstruction: Cachin's text was not available to us."
        if (metric := self.deciding_metric).is_loss and metric.needs_probabilities:
            yield f"The plain nets' probabilities can be too sure or too modest, which {metric.words} punishes."


def notes_on_splits(source: Source, splits: Splits) -> list[str]:
    splitting, notes = source.reading.splitting, []
    if count := len(splits.periods):
        share = sum(len(splits.test_rows(run)) for run in range(count)) / len(splits.table)
        notes.append(
            f"Runs test {counted(count, 'period')}, with {share:.0%} of the rows, and learn from what came before."
        )
    return [*splitting.notes, *notes, *splitting.advice]


def _entry(method: Method, space: SearchSpace) -> MethodEntry:
    settings = list(map(params_of, method.settings(space)))
    candidates = {axis: sorted({one[axis] for one in settings}) for axis in settings[0]}
    if method.takes_mlps_rate:
        candidates["learning_rate"] = list(space.learning_rates)
    return MethodEntry(about=method.about, candidates=candidates, fixed=method.fixed_values(space))
