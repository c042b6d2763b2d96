"""A record's figures."""

from pathlib import Path

from matplotlib.figure import Figure

from mlpbench.benchmark.output.plots import compare_figures, suite_figures
from mlpbench.core.atomic import atomic_write
from mlpbench.core.records.record import Record
from mlpbench.papers.audit_plot import audit_figures
from mlpbench.papers.beyond.plots import beyond_figures
from mlpbench.papers.committees.plots import committee_figures
from mlpbench.papers.independence.plots import independence_figures
from mlpbench.papers.smoothing.plots import smoothing_figures
from mlpbench.papers.smoothing.sweep.plots import sweep_figures
from mlpbench.papers.tables import part
from mlpbench.report.plot_style import keep_layout, picture


def figures_of(record: Record) -> dict[str, Figure]:
    """By file name."""
    match record.experiment:
        case "all":
            return figures_of(part(record, "figures")) | figures_of(part(record, "audit"))
        case "figures":
            return smoothing_figures(record) | committee_figures(record) | sweep_figures(record)
        case "audit":
            return audit_figures(record)
        case "compare":
            return compare_figures(record)
        case "suite":
            return suite_figures(record)
        case "beyond":
            return beyond_figures(record)
        case "independence":
            return independence_figures(record)
        case "sweep":
            return sweep_figures(record)
    return {}


def save_figures(record: Record, folder: Path) -> list[str]:
    """Returns their names."""
    figures = figures_of(record)
    for name, figure in figures.items():
        for kind in ("png", "pdf"):
            with atomic_write(folder / f"{name}.{kind}") as file:
                file.write(picture(figure, kind))
            keep_layout(figure)
    return list(figures)
