"""A sweep's winner, and how it ranks."""

from dataclasses import replace

from mlpbench.core.records.record import Ranked, Record, SweepSummary
from mlpbench.core.wording import counted
from mlpbench.papers.cell_tables import setting_in_symbols
from mlpbench.papers.names import dataset_name, method_name, parameter_name
from mlpbench.papers.smoothing.tables import smoothing_details
from mlpbench.report.cells import find, signed, span, value_of
from mlpbench.report.controls import VERDICT_WORDS, candidates_sentence, control_sentence
from mlpbench.report.table import TextTable


def sweep_tables(record: Record) -> list[TextTable]:
    """A user's rules come first."""
    papers, *own = record.sweeps
    methods, (*rankings, last) = smoothing_details(record), map(ranking_table, [*own, papers])
    controls = [control_sentence(one, method_name) for one in record.controls if one.method != papers.method]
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
    headers = ["", "rank", *map(parameter_name, sweep.omniscient.params), "valid. %", "sq. error", "test %"]
    settings = counted(sweep.settings, "setting")
    title = f"{swept_name(sweep)} on {dataset_name(sweep.dataset)}: {settings}, ranked on validation rows"
    return TextTable(title, headers, rows, notes)


def swept_name(sweep: SweepSummary) -> str:
    """A user's label stays as it is."""
    return method_name(sweep.method) if sweep.method == "mlp_st" else sweep.method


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
        f"The winner on {dataset_name(sweep.dataset)} among MLP_ST's settings scores {smoothed.mean:.2f}% on the test "
        f"rows, against {control.mean:.2f}% for its control, continued training without smoothing: "
        f"{signed(smoothed.mean - control.mean)} points. {verdict} The best MLP scores {plain.mean:.2f}%. "
        f"The winner's setting is {setting_in_symbols(sweep.top[0].params)}."
    )
