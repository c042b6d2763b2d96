"""The smoothing paper's Table 1, its audit and a sweep's ranking, for people."""

from dataclasses import replace

from mlpbench.core.records.record import Cell, Ranked, Record, SweepSummary
from mlpbench.core.wording import counted
from mlpbench.papers import names
from mlpbench.report.cells import distinct, find, signed, span, spread, value_of, without_repeats
from mlpbench.report.controls import (
    VERDICT_WORDS,
    candidates_sentence,
    control_sentence,
    controls_table,
    mark_of,
    marks_note,
)
from mlpbench.report.table import TextTable

SMOOTHING_COLUMNS = ("mlp", "mlp_st", "edr", "mlp_continued")
WELCH_NOTE = "Welch's test at 5%: consistent means that the two cannot be told apart."


def smoothing_controls(record: Record) -> list[TextTable]:
    controls = [one for one in record.controls if one.paper == "smoothing"]
    title = f"Your methods against their controls: test accuracy % ({names.plan(record)})"
    note = "The intervals resample the runs and the test rows."
    return [controls_table(controls, title, names.dataset_name, names.method_name, note)] if controls else []


def smoothing_table(record: Record) -> TextTable:
    cells = find(record.cells, paper="smoothing", metric="accuracy")
    verdicts = {(one.dataset, one.method): one.verdict for one in record.controls if one.paper == "smoothing"}
    labels, rows = distinct(label for _, label in verdicts), []
    for dataset in distinct(cell.dataset for cell in cells):
        row = [find(cells, dataset=dataset, method=method)[0] for method in SMOOTHING_COLUMNS]
        own = [
            spread(find(cells, dataset=dataset, method=label)[0]) + mark_of(verdicts[dataset, label])
            for label in labels
        ]
        rows.append([names.dataset_name(dataset), "ours", *(names.marked(cell, spread(cell)) for cell in row), *own])
        published = [spread(cell.published) for cell in row] + ["-"] * len(own)
        rows.append(["", "published", *map(names.unmarked, published)])
    notes = [
        names.MARKS_NOTE,
        f"Mean ± standard deviation. {WELCH_NOTE}",
        "MLP_ST trains the MLP again on smoothed targets; our control, continued training, on plain ones.",
        "EDR repeats the rows with large errors. We rebuilt it without its author's text.",
        *[marks_note("its control")] * bool(set(verdicts.values()) - {"cannot tell"}),
        *(_selected(find(cells, method=label)) for label in labels if find(cells, method=label)[0].params),
    ]
    headers = ["", "", *map(names.method_name, SMOOTHING_COLUMNS), *labels]
    return TextTable(_smoothing_title(record), headers, rows, notes, names.tally(cells, "smoothing"), "smoothing")


def _selected(cells: list[Cell]) -> str:
    settings = (f"{names.setting_in_symbols(cell.params)} on {names.dataset_name(cell.dataset)}" for cell in cells)
    return f"Selected for {cells[0].method}: {'; '.join(settings)}."


def smoothing_details(record: Record) -> TextTable:
    cells = find(record.cells, metric="accuracy")
    headers = ["dataset", "method", "ours", "published", "difference, 95%", "verdict"]
    rows = [
        [
            names.dataset_name(cell.dataset),
            name_in(record, cell.method),
            spread(cell),
            spread(cell.published),
            span(cell.interval),
            cell.verdict or "-",
        ]
        for cell in cells
    ]
    notes = list(record.notes.get("smoothing", []))
    for dataset in distinct(cell.dataset for cell in cells):
        settings = [
            f"{name_in(record, one.method)}: {names.setting_in_symbols(one.params)}"
            for one in find(cells, dataset=dataset)
            if one.params
        ]
        notes.append(f"{names.dataset_name(dataset)}. {'; '.join(settings)}.")
    if any(cell.published for cell in cells):
        notes.insert(0, WELCH_NOTE)
    else:
        headers, rows = headers[:3], [row[:3] for row in rows]
    return TextTable(_smoothing_title(record), headers, without_repeats(rows, 1), notes, label="smoothing-cells")


def name_in(record: Record, method: str) -> str:
    """A user's label stays as it is."""
    is_users = any(method in record.settings.get(kind, ()) for kind in ("rules", "estimators"))
    return method if is_users else names.method_name(method)


def _smoothing_title(record: Record) -> str:
    searched = record.experiment == "sweep" or record.settings.get("search") == "full"
    settings = "settings from our search" if searched else "published settings"
    return f"Target smoothing: test accuracy % ({names.plan(record)}, {settings})"


AUDITED_METHODS = ("mlp", "mlp_st", "mlp_continued", "edr")


def choices_table(record: Record, dataset: str, with_notes: bool) -> TextTable:
    cells = find(record.cells, dataset=dataset)
    gains = find(cells, metric="gain")
    first = names.same_variation(find(cells, metric="accuracy"), gains[0])
    published = [first[method].published for method in AUDITED_METHODS]
    published_gain = signed(gains[0].published.mean) if gains[0].published else "-"
    rows = [["published", "", *(f"{one.mean:.2f}" if one else "-" for one in published), published_gain, ""]]
    for gain in gains:
        scores = names.same_variation(find(cells, metric="accuracy"), gain)
        means = [f"{scores[method].mean:.2f}" for method in AUDITED_METHODS]
        rows.append(
            [names.varied_choice(gain), names.varied_value(gain), *means, signed(gain.mean), span(gain.interval)]
        )
    notes = [
        names.STAR,
        "The gain is MLP_ST minus MLP. Its 95% interval covers the runs alone, not the choice of test rows.",
        *record.notes.get("audit", []),
    ]
    headers = ["choice", "value", *map(names.method_name, AUDITED_METHODS), "gain", "interval"]
    title = f"Audit of {names.dataset_name(dataset)}: test accuracy % ({names.plan(record)})"
    return TextTable(title, headers, without_repeats(rows, 1), notes if with_notes else ())


def sweep_tables(record: Record) -> list[TextTable]:
    """A user's rules come first."""
    papers, *own = record.sweeps
    methods, (*rankings, last) = smoothing_details(record), map(ranking_table, [*own, papers])
    controls = [control_sentence(one, names.method_name) for one in record.controls if one.method != papers.method]
    lead = " ".join([*controls, _winner(record, papers), *record.notes.get("doubts", [])])
    return [replace(methods, lead=lead, notes=()), *rankings, replace(last, notes=[*last.notes, *methods.notes])]


def ranking_table(sweep: SweepSummary) -> TextTable:
    def row(ranked: Ranked, role: str) -> list[str]:
        scores = [f"{ranked.validation_accuracy:.2f}", f"{ranked.validation_error:.4f}", f"{ranked.test_accuracy:.2f}"]
        return [role, f"{ranked.rank:,}", *map(value_of, ranked.params.values()), *scores]

    rows = [row(ranked, "winner" if ranked.rank == 1 else "") for ranked in sweep.top]
    if sweep.published:
        rows.append(row(sweep.published, "published"))
    rows.append(row(sweep.omniscient, "omniscient"))
    ties = "Ties: 0. The winner alone has the best validation accuracy."
    if sweep.ties > 1:
        ties = (
            f"Ties: {sweep.ties:,} of {sweep.settings:,} settings share the best validation accuracy. Squared error "
            "decides among them, then fewer units, then the parameters' values."
        )
    notes = [ties, "The omniscient setting is picked on the test rows, so it is no valid design."]
    if sweep.failures:
        notes.append(f"Not ranked, for diverging in at least one run: {counted(sweep.failures, 'setting')}.")
    if sweep.method == "mlp_st" and not sweep.published and sweep.dataset in ("ripley", "ionosphere", "tictactoe"):
        notes.append("The published optimum is not among these settings.")
    headers = ["", "rank", *map(names.parameter_name, sweep.omniscient.params), "valid. %", "sq. error", "test %"]
    settings = counted(sweep.settings, "setting")
    title = f"{swept_name(sweep)} on {names.dataset_name(sweep.dataset)}: {settings}, ranked on validation rows"
    return TextTable(title, headers, rows, notes)


def swept_name(sweep: SweepSummary) -> str:
    """A user's label stays as it is."""
    return names.method_name(sweep.method) if sweep.method == "mlp_st" else sweep.method


def _winner(record: Record, sweep: SweepSummary) -> str:
    """Only the control can tell whether a gain over the MLP comes from the smoothing."""
    smoothed, plain, control = (find(record.cells, method=name)[0] for name in ("mlp_st", "mlp", "mlp_continued"))
    judged = next((one for one in record.controls if one.method == sweep.method), None)
    verdict = "This record has no interval for that."
    if judged and judged.interval:
        verdict = (
            f"The 95% interval, over runs and test rows, is {span(judged.interval, possible=(-100, 100))}, so the "
            f"winner {VERDICT_WORDS[judged.verdict]}. {candidates_sentence(judged)}"
        )
    return (
        f"The winner on {names.dataset_name(sweep.dataset)} among MLP_ST's settings scores {smoothed.mean:.2f}% "
        f"on the test rows, against {control.mean:.2f}% for its control, continued training without smoothing: "
        f"{signed(smoothed.mean - control.mean)} points. {verdict} The best MLP scores {plain.mean:.2f}%. "
        f"The winner's setting is {names.setting_in_symbols(sweep.top[0].params)}."
    )
