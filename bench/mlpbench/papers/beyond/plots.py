"""Each of the study's claims, dataset by dataset."""

from matplotlib.figure import Figure

from mlpbench.core.records.record import Claim, Record
from mlpbench.papers.claim_tables import key_of, verdict_of
from mlpbench.report.plot_style import COLOURS, label_rows, legend_below, new_figure, series_style


def beyond_figures(record: Record) -> dict[str, Figure]:
    planned = [claim for claim in record.claims if claim.role == "primary" and claim.evidence.tests]
    return {f"effect-{key_of(claim)}": _effects(record, claim) for claim in planned}


def _effects(record: Record, claim: Claim) -> Figure:
    effects = dict(sorted(record.series[f"effects/{key_of(claim)}"], key=lambda pair: -pair[1]))
    test = claim.evidence.tests[0]
    caption = f"{claim.text}: the effect on each dataset. The verdict across them is “{verdict_of(test)}”."
    figure, (panel,) = new_figure(claim.text, caption, (6, 1.6 + 0.13 * len(effects)))
    panel.axvspan(*test.interval, color=COLOURS[3], alpha=0.25, linewidth=0, label="95% interval of the mean")
    panel.axvline(0, color="black", linewidth=0.8)
    for row, (dataset, effect) in enumerate(effects.items()):
        is_binary = len(record.series[f"{dataset}/classes"]) == 2
        style = series_style(0 if is_binary else 1, linestyle="", markersize=4)
        panel.plot(effect, row, label="two classes" if is_binary else "many classes", **style)
    label_rows(panel, [dataset.removeprefix("uci/") for dataset in effects], fontsize=7)
    panel.set_xlabel("effect in accuracy points")
    panel.grid(axis="y", color="0.93")
    legend_below(figure, 3)
    return figure
