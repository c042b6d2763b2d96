"""A record in any output format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mlpbench.benchmark.output.chosen_methods import chosen_tables, with_methods
from mlpbench.benchmark.output.compare_tables import compare_details, compare_tables
from mlpbench.benchmark.output.suite_tables import datasets_table, suite_details, suite_tables
from mlpbench.core.errors import InputError
from mlpbench.core.records.record import Record
from mlpbench.core.writing import atomic_write
from mlpbench.papers.beyond.tables import beyond_details, beyond_tables
from mlpbench.papers.claim_tables import claims_details, claims_tables, primary_tables
from mlpbench.papers.independence.tables import independence_details, independence_tables
from mlpbench.papers.selection.tables import selection_tables
from mlpbench.papers.smoothing.tables import ranking_table, sweep_tables
from mlpbench.papers.tables import audit_tables, figures_tables, part, table1_details, table1_tables
from mlpbench.report.csv_files import cells_csv, claims_csv
from mlpbench.report.latex import as_latex
from mlpbench.report.table import TextTable, as_html, as_markdown, as_terminal
from mlpbench.speed.tables import speed_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tables = Callable[[Record], list[TextTable]]
Figures = Callable[[Record], "dict[str, Figure]"]  # by file name

FORMS: dict[str, Callable[[TextTable], str]] = {
    "table": as_terminal,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}


@dataclass(frozen=True)
class Layout:
    title: str  # of its page
    summary: Tables
    details: Tables = lambda record: []
    for_papers: Tables = lambda record: []  # those of the details that LaTeX always has
    figures: Figures = lambda record: {}
    figure_names: tuple[str, ...] = ()  # patterns, so that a folder can be looked over before any training
    has_report: bool = False  # whether its page is saved unasked


def _summary_of_all(record: Record) -> list[TextTable]:
    claims = part(record, "claims")
    return [*(primary_tables(claims) or claims_tables(claims)), *table1_tables(part(record, "table1"))]


def _details_of_all(record: Record) -> list[TextTable]:
    claims, summary = part(record, "claims"), _summary_of_all(record)
    return [
        *(table for table in claims_tables(claims) if table not in summary),
        *claims_details(claims),
        *table1_details(part(record, "table1")),
        *map(ranking_table, record.sweeps),
        *figures_tables(part(record, "figures")),
        *audit_tables(part(record, "audit")),
    ]


def _drawn_by(*functions: str) -> Figures:
    """They are imported only to draw, for Matplotlib is slow to import."""
    return lambda record: {
        name: figure for one in functions for name, figure in resolve_name(f"mlpbench.{one}")(record).items()
    }


_SWEEP_FIGURES = "papers.smoothing.plots:sweep_figures"
_SWEEP = Layout(
    "A sweep of target smoothing",
    sweep_tables,
    figures=_drawn_by(_SWEEP_FIGURES),
    figure_names=tuple(
        f"grid-*-{name}" for name in ("validation-test", "mu-alpha", "parameters", "selection", "learning-curves")
    ),
)
_FIGURES = Layout(
    "The papers' figures, replicated",
    figures_tables,
    figures=_drawn_by(
        "papers.smoothing.plots:smoothing_figures", "papers.committees.plots:committee_figures", _SWEEP_FIGURES
    ),
    figure_names=("smoothing-[123]-*", "committees-[12]-*", *_SWEEP.figure_names),
)
_AUDIT = Layout(
    "What the papers' unstated choices do",
    audit_tables,
    figures=_drawn_by("papers.study_plots:audit_figures"),
    figure_names=("audit",),
)
LAYOUTS = {
    "table1": Layout("The papers' tables, replicated", table1_tables, table1_details),
    "sweep": _SWEEP,
    "figures": _FIGURES,
    "claims": Layout("The papers' claims, tested", claims_tables, claims_details),
    "audit": _AUDIT,
    "all": Layout(
        "Target smoothing and committees of MLPs: a replication",
        _summary_of_all,
        _details_of_all,
        figures=lambda record: _FIGURES.figures(part(record, "figures")) | _AUDIT.figures(part(record, "audit")),
        figure_names=_FIGURES.figure_names + _AUDIT.figure_names,
        has_report=True,
    ),
    "compare": Layout(
        "Methods compared on one dataset",
        compare_tables,
        compare_details,
        figures=_drawn_by("benchmark.output.plots:compare_figures", "benchmark.output.plots:committee_figures"),
        figure_names=("differences", "rejection", "committee-size"),
    ),
    "suite": Layout(
        "Methods ranked across datasets",
        suite_tables,
        suite_details,
        lambda record: [datasets_table(record)],
        _drawn_by("benchmark.output.plots:suite_figures"),
        ("critical-difference", "score-time"),
    ),
    "beyond": Layout(
        "Target smoothing and committees of MLPs, on the UCI suite",
        beyond_tables,
        beyond_details,
        figures=_drawn_by("papers.study_plots:beyond_figures"),
        figure_names=("effect-*",),
        has_report=True,
    ),
    "independence": Layout(
        "Committees trained for independence",
        independence_tables,
        independence_details,
        figures=_drawn_by("papers.study_plots:independence_figures"),
        figure_names=("coupling",),
        has_report=True,
    ),
    "selection": Layout(
        "What a search of 83,006 settings buys",
        selection_tables,
        figures=_drawn_by("papers.study_plots:selection_figures"),
        figure_names=("selection",),
        has_report=True,
    ),
    "speed": Layout("The trainers beside their peers", speed_tables),
}
FIGURE_KINDS = ("png", "pdf")


def layout_of(experiment: str) -> Layout:
    if experiment not in LAYOUTS:
        raise InputError(f"no experiment is called {experiment!r}; --format json or csv can still show the record")
    return LAYOUTS[experiment]


def figure_files(experiment: str) -> list[str]:
    """As patterns."""
    return [f"{name}.{kind}" for name in layout_of(experiment).figure_names for kind in FIGURE_KINDS]


def save_figures(record: Record, folder: Path) -> list[str]:
    """Returns their names."""
    figures = layout_of(record.experiment).figures(record)
    for name, figure in figures.items():
        from mlpbench.report.plot_style import keep_layout, picture

        for kind in FIGURE_KINDS:
            with atomic_write(folder / f"{name}.{kind}") as file:
                file.write(picture(figure, kind))
            keep_layout(figure)
    return list(figures)


def render(record: Record, form: str, detail: bool = False) -> str:
    """A page always holds the details, folded."""
    if form == "json":
        return record.to_json()
    if form == "csv":
        return claims_csv(record) if record.experiment == "claims" else cells_csv(record)
    layout = layout_of(record.experiment)
    if form == "html":
        from mlpbench.experiments.page import page  # Matplotlib is slow to import

        return page(record, layout.title, layout.summary(record), layout.figures(record), layout.details(record))
    tables = layout.summary(record)
    if detail or form == "latex":
        tables += layout.details(record) if detail else layout.for_papers(record)
    return "\n\n".join(map(FORMS[form], tables)) + "\n"


def render_methods(record: Record, form: str, methods: Sequence[str]) -> str:
    only = with_methods(record, methods)
    if form not in FORMS:
        return render(only, form)
    tables = "\n\n".join(map(FORMS[form], chosen_tables(record, methods))) + "\n"
    if form != "html":
        return tables
    from mlpbench.report.html import as_page  # Matplotlib is slow to import

    return as_page(LAYOUTS[record.experiment].title, tables)


def detail_adds_anything(record: Record, form: str) -> bool:
    return form in ("table", "markdown", "latex") and bool(LAYOUTS[record.experiment].details(record))
