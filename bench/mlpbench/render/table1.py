"""Table 1 of each paper, and the results of a sweep."""

from mlpbench.records.record import Ranked, Record, SweepSummary
from mlpbench.render.cells import distinct, find, scope, setting, span, spread
from mlpbench.render.table import TextTable

OMNISCIENT = "omniscient: picked on the test rows, so it is no valid design"


def table1_tables(record: Record) -> list[TextTable]:
    tables = [smoothing_table(record), committee_table(record)]
    return [table for table in tables if table.rows]


def sweep_tables(record: Record) -> list[TextTable]:
    return [smoothing_table(record), *map(ranking_table, record.sweeps)]


def smoothing_table(record: Record) -> TextTable:
    cells = find(record.cells, metric="accuracy")
    rows = [
        [
            cell.dataset,
            cell.method,
            spread(cell),
            spread(cell.published),
            span(cell.interval),
            cell.verdict or "-",
        ]
        for cell in cells
    ]
    searched = record.experiment == "sweep" or record.settings.get("search") == "full"
    settings = [
        f"{dataset}: "
        + "; ".join(f"{cell.method} {setting(cell.params)}" for cell in find(cells, dataset=dataset))
        + "."
        for dataset in distinct(cell.dataset for cell in cells)
    ]
    notes = [*record.notes.get("smoothing", []), *settings]
    headers = ["dataset", "method", "ours", "published", "difference, 95%", "verdict"]
    if any(cell.published for cell in cells):
        notes.insert(0, "Welch's test at 5%: consistent means that the two cannot be told apart.")
    else:
        headers, rows = headers[:3], [row[:3] for row in rows]
    if find(cells, method="mlp_st_omniscient"):
        notes.append(f"mlp_st_{OMNISCIENT}.")
    which = "settings selected on validation" if searched else "published settings"
    return TextTable(f"Target smoothing: test accuracy % ({scope(record)}, {which})", headers, rows, notes)


def committee_table(record: Record) -> TextTable:
    rows = []
    for error in find(record.cells, paper="committees", metric="error"):
        ensemble, _, rule = error.method.partition("/")
        if rule == "weighted":
            continue
        for gain in find(record.cells, dataset=error.dataset, method=error.method, metric="error_reduction"):
            judged = [
                spread(gain, 0),
                spread(gain.published, 0),
                span(gain.interval, 0, ""),
                gain.verdict or "-",
            ]
            rows.append(
                [
                    error.dataset,
                    ensemble,
                    rule,
                    spread(error),
                    *(["", "", "", ""] if rule == "best" else judged),
                ]
            )
    notes = [
        "reduction: per cent of the error of the best member, which is chosen on validation rows.",
        "The paper has one run, so it is consistent if it lies in our 95% interval for one run. It prints no figure "
        "for the probability average.",
        *record.notes.get("committees", []),
    ]
    headers = ["test", "nets", "rule", "error %", "reduction", "paper", "one run", "verdict"]
    return TextTable(f"Committees of five nets ({scope(record)})", headers, rows, notes)


def ranking_table(sweep: SweepSummary) -> TextTable:
    def row(ranked: Ranked, role: str = "") -> list[str]:
        values = [ranked.params[axis] for axis in axes]
        scores = (
            f"{ranked.validation_accuracy:.2f}",
            f"{ranked.validation_error:.4f}",
            f"{ranked.test_accuracy:.2f}",
        )
        return [
            role,
            f"{ranked.rank:,}",
            *(f"{value:g}" if isinstance(value, float) else str(value) for value in values),
            *scores,
        ]

    axes = ("n_t", "n_st", "mu", "alpha1", "alpha2", "activation")
    rows = [row(ranked, "winner" * (ranked.rank == 1)) for ranked in sweep.top]
    rows += [row(sweep.published, "published")] if sweep.published else []
    notes = [
        f"Ties: {sweep.ties:,} of {sweep.settings:,} settings share the best validation accuracy. Squared error "
        "decides among them, then fewer units, then the parameters' values."
        if sweep.ties > 1
        else "Ties: 0. The winner alone has the best validation accuracy.",
        f"{OMNISCIENT}.",
    ]
    if sweep.failures:
        notes.append(f"{sweep.failures:,} settings diverged in at least one run, and are not ranked.")
    if not sweep.published and sweep.dataset in ("ripley", "ionosphere", "tictactoe"):
        notes.append("The published optimum is not among these settings.")
    headers = ["", "rank", *axes[:-1], "output", "val. %", "sq. err", "test %"]
    title = f"MLP_ST on {sweep.dataset}: the best of {sweep.settings:,} settings on validation rows"
    return TextTable(title, headers, [*rows, row(sweep.omniscient, "omniscient")], notes)
