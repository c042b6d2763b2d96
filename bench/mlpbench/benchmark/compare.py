"""`compare`: methods against a baseline on one table."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from mlpbench.benchmark.comparison import INTERCHANGEABLE, Comparison, notes_on_splits
from mlpbench.benchmark.execution import Benchmark
from mlpbench.benchmark.results import PREDICTIONS_FILE, BenchmarkResult, measures_of, write_predictions
from mlpbench.benchmark.splits import PLAIN_SCHEDULE, TableSetup
from mlpbench.core.errors import InputError, RunError
from mlpbench.core.metrics import average_precision
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.wording import counted
from mlpbench.data.formats.options import SPLIT_OPTIONS
from mlpbench.data.source import AnySource
from mlpbench.nets.net import Schedule
from mlpbench.report.metric_formats import written


class Compare(Comparison):
    name: ClassVar[str] = "compare"
    file: AnySource
    setup: TableSetup

    @property
    def schedule(self) -> Schedule:
        return self.setup.schedule

    def checksums(self) -> dict[str, str]:
        return {self.setup.dataset: self.file.table.checksum}

    def label(self) -> str:
        return f"compare-{self.file.stem}"

    def files(self) -> list[Path]:
        return self.file.files()

    def written_files(self) -> list[str]:
        return [PREDICTIONS_FILE]

    def seen_from(self, directory: object) -> Self:
        return self.but(file=self.file.seen_from(directory))

    def defining_settings(self) -> dict[str, Any]:
        free: dict[str, Any] = {**dict.fromkeys(INTERCHANGEABLE, True), "file": SPLIT_OPTIONS}
        return self._before_selection().model_dump(mode="json", exclude=free)

    def has_data_of(self, record: Record) -> bool:
        """Also where that run split the same rows at random. Its record is then kept beside the new one."""
        table = self.file.table
        at_random = replace(table.without_times(), groups=None if table.has_found_groups else table.groups)
        return super().has_data_of(record) or record.provenance.get("data") == {self.setup.dataset: at_random.checksum}

    def refuse_impossible(self) -> None:
        if why := self._benchmark().obstacles.get(self.baseline):
            raise InputError(f"the baseline {self.baseline} does not suit {self.setup.dataset}: {why}")

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        (results,) = self.evaluate([self._benchmark()], runner, folder)
        for failure in results.failures():
            if failure.method == self.baseline:
                raise RunError(f"the baseline {self.baseline} failed: {failure.message}")
        if folder:
            write_predictions(results, folder)
        return Record(
            experiment=self.name,
            settings=self._as_trained(results).model_dump(mode="json"),
            methods=self.method_entries(results.benchmark.space),
            cells=results.cells(),
            failures=results.failures(),
            controls=list(results.controls()),
            series=results.series() | results.committee_curves(),
            notes={"compare": [*self._notes_on_rows(results), *self._notes(results.benchmark)]},
            provenance=self.file.whereabouts() | measures_of([results]),
        )

    def _benchmark(self) -> Benchmark:
        return self.benchmark(self.file.table, self._before_selection().setup)

    def _as_trained(self, results: BenchmarkResult) -> Self:
        """The schedule shows the rate that most runs selected. `contenders` has the rates that they tried."""
        reports = [outcome.report for runs in results.outcomes.values() for outcome in runs]
        rates = Counter(one.selected["learning_rate"] for one in reports if "learning_rate" in one.selected)
        return self._at_rate(rates.most_common(1)[0][0]) if rates else self

    def _before_selection(self) -> Self:
        rates = self.contenders.learning_rates
        return self._at_rate(rates[0] if len(rates) == 1 else PLAIN_SCHEDULE.learning_rate)

    def _at_rate(self, rate: Any) -> Self:
        return self.but(setup=self.setup.but(schedule=replace(self.setup.schedule, learning_rate=rate)))

    def _notes_on_rows(self, results: BenchmarkResult) -> list[str]:
        notes, metric = notes_on_splits(self.file, results.benchmark.splits), self.deciding_metric
        if (rows := self.file.unrepeated_test_rows()) is not None and (means := results.means_on(rows)):
            unit = "%" if metric.unit == "%" else ""
            scores = "; ".join(f"{method} {written(metric, mean)}{unit}" for method, mean in means.items())
            notes.append(
                f"On the {counted(int(rows.sum()), 'test row')} that training lacks, the {metric.words} is: {scores}."
            )
        return notes

    def _notes(self, benchmark: Benchmark) -> list[str]:
        how = "the Nadeau-Bengio corrected t"
        if benchmark.splits.periods:
            how = "a corrected t over the periods, widened where a lead lasts from one into the next"
        if benchmark.splits.has_one_test_set:
            rows = "test rows" if benchmark.splits.test_groups is None else "groups of test rows"
            how = f"a paired {'bootstrap' if self.deciding_metric.by_row else 'jackknife'} over runs and {rows}"
        intervals = f"Intervals come from {how}, uncorrected for the number of methods."
        skipped = [f"{method} does not suit, and is skipped: {why}." for method, why in benchmark.obstacles.items()]
        table = benchmark.splits.table
        if self.deciding_metric.measure is average_precision:
            skipped.append(f"Average precision is that of the rarer class, {table.classes[table.rare_class]!r}.")
        return [intervals if self.runs > 1 else "One run gives no interval.", *self.notes_on_methods(), *skipped]
