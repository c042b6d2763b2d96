"""The tables that `compare` prints."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mlpbench.metric_names import IN_WORDS, METRIC_NAMES, direction
from mlpbench.records.record import Cell, Interval, Record
from mlpbench.render.cells import distinct, find, setting, signed, span, spread
from mlpbench.render.table import TextTable
from mlpbench.wording import counted, listed


def compare_tables(record: Record) -> list[TextTable]:
    metric, baseline = deciding_metric(record), baseline_of(record)
    beside = "balanced_accuracy" if metric == "accuracy" else "accuracy"
    digits, rows = digits_of(metric), []
    for score in find(record.cells, metric=metric):
        cells = {cell.metric: cell for cell in find(record.cells, method=score.method)}
        judged = ["", "", ""]
        if difference := cells.get("difference"):
            interval = span(difference.interval, digits, possible_difference(metric))
            judged = [signed(difference.mean, digits), interval, difference.verdict or "-"]
        rows.append([score.method, spread(score, digits), spread(cells[beside]), *judged])
    notes = [
        *failure_notes(record),
        f"Classes: {', '.join(record.series['classes'])}.",
        *record.notes.get("compare", []),
        *_selection_notes(record),
    ]
    headers = ["method", heading_of(metric), heading_of(beside), f"minus {baseline}", "95% interval", "verdict"]
    title = f"{record.cells[0].dataset}: each method on test rows ({splits_of(record)})"
    return [TextTable(title, headers, rows, notes, _answer(record), "compare")]


def compare_details(record: Record) -> list[TextTable]:
    dataset = record.cells[0].dataset
    seconds = record.provenance.get("cpu_seconds", {}).get(dataset, {})
    rows = []
    for method in distinct(cell.method for cell in record.cells):
        means = {cell.metric: f"{cell.mean:.{digits_of(cell.metric)}f}" for cell in find(record.cells, method=method)}
        time = f"{seconds[method]:.3f}" if method in seconds else "-"
        rows.append([method, *(means.get(metric, "-") for metric in METRIC_NAMES), time])
    headers = ["method", *map(heading_of, METRIC_NAMES), "CPU s a run"]
    metrics = TextTable(f"{dataset}: the mean of every metric", headers, rows, label="metrics")
    diversity = [
        [name.removeprefix("diversity/"), _mean_of(runs, "disagreement"), _mean_of(runs, "error_correlation")]
        for name, runs in record.series.items()
        if name.startswith("diversity/")
    ]
    headers = ["committee", "disagreement", "correlation of errors"]
    return [metrics, TextTable("Members on validation rows", headers, diversity)] if diversity else [metrics]


def deciding_metric(record: Record) -> str:
    return str(record.settings.get("metric", "accuracy"))


def baseline_of(record: Record) -> str:
    return str(record.settings.get("baseline", "mlp"))


def digits_of(metric: str) -> int:
    return 3 if metric == "log_loss" else 2


def heading_of(metric: str) -> str:
    words = "balanced" if metric == "balanced_accuracy" else IN_WORDS[metric]
    return words if metric == "log_loss" else f"{words} %"


def possible_difference(metric: str) -> Interval:
    return (-np.inf, np.inf) if metric == "log_loss" else (-100, 100)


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
            yield f"{failure.dataset} could not be read, and is left out: {failure.message}"


def _answer(record: Record) -> str:
    metric, baseline = deciding_metric(record), baseline_of(record)
    best = max(find(record.cells, metric=metric), key=lambda cell: direction(metric) * cell.mean)
    sentence = f"The best mean {IN_WORDS[metric]} is that of {best.method}, {best.mean:.{digits_of(metric)}f}."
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
        yield f"Runs in which settings tied on validation accuracy, so that squared error decided: {', '.join(tied)}."
    votes = [f"{method} {sum(rows):,}" for method in methods if (rows := record.series.get(f"tied_votes/{method}"))]
    if votes:
        yield f"Tied votes on test rows, over all runs, which the mean probability decided: {', '.join(votes)}."
