"""A method against its control: in words, as a table, and as a mark beside its score."""

from collections.abc import Callable, Sequence

from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import AgainstControl
from mlpbench.core.wording import counted, listed
from mlpbench.report.cells import distinct, without_repeats
from mlpbench.report.metric_formats import NumberFormat
from mlpbench.report.table import BLANK_MARK, TextTable

VERDICT_MARKS = {"helps": " △", "hurts": " ▽"}
VERDICT_WORDS = {"helps": "helps", "hurts": "hurts", "cannot tell": "cannot be told from it"}

Namer = Callable[[str], str]


def mark_of(verdict: str | None) -> str:
    return VERDICT_MARKS.get(verdict or "", BLANK_MARK)


def marks_note(rival: str) -> str:
    return f"△ is better and ▽ worse than {rival}, by a 95% interval that excludes zero."


def control_sentence(one: AgainstControl, control_name: Namer = str) -> str:
    figures, metric = _figures(one), METRICS.get(one.metric)
    unit, words = " points" * (not metric or metric.unit == "%"), metric.words if metric else one.metric
    interval = f" {figures.span(one.interval)}" if one.interval else ", with no interval"
    return (
        f"Against its control, {control_name(one.control)}, {one.method} {VERDICT_WORDS[one.verdict]}: its {words} "
        f"is {figures.plain(one.score)} against {figures.plain(one.control_score)}, a difference of "
        f"{figures.signed(one.score - one.control_score)}{unit}{interval}. {candidates_sentence(one)}"
    )


def candidates_sentence(one: AgainstControl) -> str:
    theirs = f", and the control {one.control_candidates:,}" if one.control_candidates else ""
    return f"It tried {counted(one.candidates, 'setting')}{theirs}."


def controls_table(
    controls: Sequence[AgainstControl], title: str, dataset_name: Namer, control_name: Namer, note: str
) -> TextTable:
    sentences, rows = [], []
    for method in distinct(one.method for one in controls):
        its = [one for one in controls if one.method == method]
        sentences.append(
            control_sentence(its[0], control_name) if len(its) == 1 else _summary(its, dataset_name, control_name)
        )
        for one in its:
            figures = _figures(one)
            scores = figures.plain(one.score), figures.plain(one.control_score)
            difference = figures.signed(one.score - one.control_score), figures.span(one.interval)
            rows.append([method, dataset_name(one.dataset), *scores, *difference, one.verdict])
    headers = ["method", "on", "its score", "control's", "difference", "95% interval", "verdict"]
    notes = [note, "The intervals are not corrected for their number."]
    return TextTable(
        title, headers, without_repeats(rows, 1), notes, " ".join(sentences), f"controls-{controls[0].paper}"
    )


def _summary(its: Sequence[AgainstControl], dataset_name: Namer, control_name: Namer) -> str:
    parts = [
        f"{words} on {listed(datasets)}"
        for verdict, words in VERDICT_WORDS.items()
        if (datasets := [dataset_name(one.dataset) for one in its if one.verdict == verdict])
    ]
    control, candidates = control_name(its[0].control), candidates_sentence(its[0])
    return f"Against its control, {control}, {its[0].method} {'; and '.join(parts)}. {candidates}"


def _figures(one: AgainstControl) -> NumberFormat:
    return NumberFormat.of(METRICS.get(one.metric, METRICS["accuracy"]), abs(one.control_score) or 1.0)
