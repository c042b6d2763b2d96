"""The tables that `compare` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from mlpbench.core.metrics import METRICS, Metric
from mlpbench.core.records.record import Cell, Record
from mlpbench.core.wording import counted, listed
from mlpbench.report.cells import distinct, find, setting
from mlpbench.report.controls import control_sentence
from mlpbench.report.metric_formats import NumberFormat, baseline_of, deciding_metric, recorded_metrics, written
from mlpbench.report.table import TextTable

REGRESSION_NOTE = "The task is regression. RMSE and MAE are in the target's units, and less is better."


def compare_tables(record: Record) -> list[TextTable]:
    return [score_table(record, distinct(cell.method for cell in record.cells))]


def score_table(record: Record, methods: Sequence[str]) -> TextTable:
    metric, baseline = deciding_metric(record), baseline_of(record)
    beside, rows = METRICS[metric.beside], []
    figures, figures_beside = _figures(record, metric), _figures(record, beside)
    for score in (one for method in methods for one in find(record.cells, method=method, metric=metric.name)):
        cells = {cell.metric: cell for cell in find(record.cells, method=score.method)}
        judged = ["", "", ""]
        if difference := cells.get("difference"):
            judged = [figures.signed(difference.mean), figures.span(difference.interval), difference.verdict or "-"]
        rows.append([score.method, figures.spread(score), figures_beside.spread(cells.get(beside.name)), *judged])
    notes = [
        *failure_notes(record),
        f"Classes: {', '.join(record.series['classes'])}." if "classes" in record.series else REGRESSION_NOTE,
        *record.notes.get("compare", []),
        *_selection_notes(record),
    ]
    headers = ["method", metric.heading, beside.heading, f"minus {baseline}", "95% interval", "verdict"]
    title = f"{record.cells[0].dataset}: each method on test rows ({splits_of(record)})"
    return TextTable(title, headers, rows, notes, _lead(record), "compare")


def compare_details(record: Record) -> list[TextTable]:
    dataset = record.cells[0].dataset
    seconds = record.provenance.get("cpu_seconds", {}).get(dataset, {})
    recorded, rows = recorded_metrics(record), []
    for method in distinct(cell.method for cell in record.cells):
        means = {cell.metric: cell.mean for cell in find(record.cells, method=method)}
        time = f"{seconds[method]:.3f}" if method in seconds else "-"
        rows.append(
            [
                method,
                *(_figures(record, one).plain(means[one.name]) if one.name in means else "-" for one in recorded),
                time,
            ]
        )
    headers = ["method", *(one.heading for one in recorded), "CPU s a run"]
    metrics = TextTable(f"{dataset}: the mean of every metric", headers, rows, label="metrics")
    diversity = [
        [name.removeprefix("diversity/"), _mean_of(runs, "disagreement"), _mean_of(runs, "error_correlation")]
        for name, runs in record.series.items()
        if name.startswith("diversity/")
    ]
    headers = ["committee", "disagreement", "correlation of errors"]
    return [metrics, TextTable("Members on validation rows", headers, diversity)] if diversity else [metrics]


def splits_of(record: Record) -> str:
    runs, folds = record.settings["runs"], record.settings.get("folds")
    if not folds:
        return counted(runs, "run")
    return f"{folds} folds" if runs == folds else f"{folds} folds, {runs // folds} times"


def failure_notes(record: Record) -> Iterator[str]:
    """One for each method that failed, with its first message, and one for each file that was not read."""
    for method in distinct(failure.method for failure in record.failures if failure.method):
        failures = [failure for failure in record.failures if failure.method == method]
        yield f"{method} failed on {listed(failure.dataset for failure in failures)}: {failures[0].message}"
    for failure in record.failures:
        if not failure.method:
            yield f"{failure.dataset} is left out: {failure.message}"


def _figures(record: Record, metric: Metric) -> NumberFormat:
    """Fine enough for the baseline's score."""
    scores = find(record.cells, method=baseline_of(record), metric=metric.name)
    return NumberFormat.of(metric, abs(scores[0].mean) if scores else 1.0)


def _lead(record: Record) -> str:
    """A user's rule comes first, against its own control. An estimator's is the baseline, which the answer is about."""
    is_estimator = [one.method in record.settings["estimators"] for one in record.controls]
    sentences = list(zip(is_estimator, map(control_sentence, record.controls), strict=True))
    rules, estimators = ([text for kind, text in sentences if kind == wanted] for wanted in (False, True))
    return " ".join([*rules, _answer(record), *estimators])


def _answer(record: Record) -> str:
    metric, baseline = deciding_metric(record), baseline_of(record)
    best = max(find(record.cells, metric=metric.name), key=lambda cell: metric.direction * cell.mean)
    sentence = f"The best mean {metric.words} is that of {best.method}, {written(metric, best.mean)}."
    differences = find(record.cells, metric="difference")
    if not differences:
        return sentence
    parts = [
        f"{_some_of(methods)} {verdict if len(methods) == 1 else verdict.removesuffix('s')}"
        for verdict in ("helps", "hurts")
        if (methods := find(differences, verdict=verdict))
    ]
    if undecided := find(differences, verdict="cannot tell"):
        parts.append(f"{_some_of(undecided)} cannot be told from it")
    return f"{sentence} Against {baseline}, {'; '.join(parts)}."


def _mean_of(runs: list[dict[str, float]], measure: str) -> str:
    values = [run[measure] for run in runs if measure in run]
    return f"{np.mean(values):.3f}" if values else "-"


def _some_of(cells: list[Cell]) -> str:
    return listed(cell.method for cell in cells) if len(cells) <= 4 else counted(len(cells), "method")


def _selection_notes(record: Record) -> Iterator[str]:
    """Committees take the MLP's size and rate, so they select nothing of their own."""
    methods = distinct(cell.method for cell in record.cells)
    often, tied = [], []
    for method in methods:
        if selected := record.series.get(f"selected/{method}"):
            (first, count), *others = Counter(map(setting, selected)).most_common()
            rivals = sum(other_count == count for _, other_count in others)
            tie = f", tied with {counted(rivals, 'other')}" if rivals else ""
            often.append(f"{method} {first} ({count} of {len(selected)}{tie})")
        if ties := record.series.get(f"ties/{method}"):
            tied.append(f"{method} {sum(count > 1 for count in ties)}")
    if often:
        yield f"Selected most often: {'; '.join(often)}."
    if tied:
        yield f"Runs in which settings tied on validation rows, so that squared error decided: {', '.join(tied)}."
    votes = [f"{method} {sum(rows):,}" for method in methods if (rows := record.series.get(f"tied_votes/{method}"))]
    if votes:
        yield f"Tied votes on test rows, over all runs, which the mean probability decided: {', '.join(votes)}."
