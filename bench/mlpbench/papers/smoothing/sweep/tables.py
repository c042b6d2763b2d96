"""A sweep's winner, and how it ranks."""

from dataclasses import replace

import numpy as np

from mlpbench.core.records.record import Cell, Ranked, Record, SweepSummary
from mlpbench.core.stats.intervals import Estimate
from mlpbench.core.wording import counted
from mlpbench.papers.cell_tables import setting_in_symbols
from mlpbench.papers.names import dataset_name, parameter_name
from mlpbench.papers.smoothing.tables import smoothing_details
from mlpbench.report.cells import find, signed, span, value_of
from mlpbench.report.table import TextTable

AXES = ("n_t", "n_st", "mu", "alpha1", "alpha2", "activation")


def sweep_tables(record: Record) -> list[TextTable]:
    (sweep,) = record.sweeps
    methods, ranking = smoothing_details(record), ranking_table(sweep)
    return [
        replace(methods, lead=_winner(record, sweep), notes=()),
        replace(ranking, notes=[*ranking.notes, *methods.notes]),
    ]


def ranking_table(sweep: SweepSummary) -> TextTable:
    def row(ranked: Ranked, role: str) -> list[str]:
        scores = [f"{ranked.validation_accuracy:.2f}", f"{ranked.validation_error:.4f}", f"{ranked.test_accuracy:.2f}"]
        return [role, f"{ranked.rank:,}", *(value_of(ranked.params[axis]) for axis in AXES), *scores]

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
    if not sweep.published and sweep.dataset in ("ripley", "ionosphere", "tictactoe"):
        notes.append("The published optimum is not among these settings.")
    headers = ["", "rank", *map(parameter_name, AXES), "valid. %", "sq. error", "test %"]
    title = f"MLP_ST on {dataset_name(sweep.dataset)}: {counted(sweep.settings, 'setting')}, ranked on validation rows"
    return TextTable(title, headers, rows, notes)


def _winner(record: Record, sweep: SweepSummary) -> str:
    """Only the control can tell whether a gain over the MLP comes from the smoothing."""
    smoothed, plain, control = (find(record.cells, method=name)[0] for name in ("mlp_st", "mlp", "mlp_continued"))
    winner = {axis: sweep.top[0].params[axis] for axis in AXES}
    basis = "The intervals are 95% ones, over runs that share these test rows."
    return (
        f"The winner on {dataset_name(sweep.dataset)} among MLP_ST's settings scores {smoothed.mean:.2f}% on the test "
        f"rows, against {control.mean:.2f}% for its control, continued training without smoothing: "
        f"{_gain(smoothed, control)}. The best MLP scores {plain.mean:.2f}%, and the winner differs from it by "
        f"{_gain(smoothed, plain)}. {basis if len(smoothed.runs) > 1 else 'That is in one run.'} "
        f"The winner's setting is {setting_in_symbols(winner)}."
    )


def _gain(ours: Cell, theirs: Cell) -> str:
    gains, points = np.subtract(ours.runs, theirs.runs).tolist(), f"{signed(ours.mean - theirs.mean)} points"
    return f"{points} {span(Estimate.of_mean(gains).interval, possible=(-100, 100))}" if len(gains) > 1 else points
