"""An explanation as a table, in words and as JSON."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np

from mlpbench.core.wording import listed
from mlpbench.models.explaining.explanation import (
    MOST_MEASURED,
    SHUFFLES,
    TRIED_CATEGORIES,
    Explanation,
    PartialDependence,
)
from mlpbench.models.summary import trend_line
from mlpbench.report.table import TextTable

SHOWN_COLUMNS, NAMED_COLUMNS = 12, 3
LONGEST_LABEL = 30
STEADY_SHARE = 0.85  # of a curve's whole movement that goes one way


def importance_table(explanation: Explanation) -> TextTable:
    effects = {effect.name: effect for effect in explanation.effects}
    shown = explanation.importances[:SHOWN_COLUMNS]
    top = abs(shown[0].mean) or 1
    style = f",.{max(0, 2 - int(np.floor(np.log10(top))))}f" if 1e-6 < top < 1e12 else ".2e"
    rows = [
        [
            one.name,
            f"{one.mean:z{style}}",
            f"±{one.deviation:{style}}",
            _movement(explanation, effects[one.name])
            if one.name in effects
            else "its values are private" * one.is_main,
        ]
        for one in shown
    ]
    title = f"What the model of {explanation.model.schema.target!r} rests on"
    headers = ["column", "importance", "spread", "how the answer moves"]
    return TextTable(title, headers, rows, list(_notes(explanation)), " ".join(_lead(explanation)))


def as_json(explanation: Explanation) -> dict[str, Any]:
    model = explanation.model
    return {
        "importances": {one.name: one.mean for one in explanation.importances},
        "spreads": {one.name: one.deviation for one in explanation.importances},
        "measure": measure_of(explanation),
        "loss": explanation.loss,
        "has_target": explanation.loss is not None,
        "is_training_table": explanation.is_training_table,
        "rows": explanation.rows,
        "used_rows": explanation.used_rows,
        "effects": {
            effect.name: {
                "values": [_json_value(effect, value) for value in effect.values.tolist()],
                "answers": dict(zip(model.classes or [model.schema.target], effect.answers.tolist(), strict=True)),
            }
            for effect in explanation.effects
        },
        "notes": [*list(_lead(explanation))[1:], *_notes(explanation)],
    }


def measure_of(explanation: Explanation) -> str:
    if explanation.loss is None:
        return "mean change of the probabilities" if explanation.model.classes else "mean change of the answer"
    return "rise in log-loss" if explanation.model.classes else "rise in RMSE"


def shown_outputs(explanation: Explanation, effects: list[PartialDependence], most: int) -> list[int]:
    """The classes whose probabilities move most; of two, the rarer. A number is output 0."""
    if len(explanation.model.classes) == 2:
        return [1 if explanation.model.rare_class is None else explanation.model.rare_class]
    moves = np.sum([np.ptp(effect.answers, axis=1) for effect in effects], axis=0)
    return sorted(np.argsort(-moves, kind="stable")[:most].tolist())


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"


def value_label(effect: PartialDependence, value: float) -> str:
    column = effect.column
    if np.isnan(value):
        return "(blank)"
    if column.levels is not None:
        return column.levels[int(value)] if value < len(column.levels) else "(unseen)"
    if column.time == "date":
        return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    if column.time == "time":
        return f"{int(value) // 3600:02}:{int(value) // 60 % 60:02}"
    if column.time:
        return ("-" if value < 0 else "") + str(timedelta(seconds=round(abs(value))))
    if value % 1 == 0 and abs(value) < 1e15 and not column.is_percent:
        return f"{value:.0f}"  # it may be a year
    span = float(np.nanmax(effect.values) - np.nanmin(effect.values))
    return f"{_number(100 * value, 100 * span)}%" if column.is_percent else _number(value, span)


def _json_value(effect: PartialDependence, value: float) -> float | str | None:
    return None if np.isnan(value) else value if effect.column.kind == "number" else value_label(effect, value)


def _digits(value: float, scale: float) -> int:
    """Enough significant ones to show a hundredth of the scale."""
    return int(
        np.clip(3 + np.floor(np.log10(abs(value) or 1)) - np.floor(np.log10(abs(scale) or abs(value) or 1)), 3, 15)
    )


def _number(value: float, span: float = 0.0) -> str:
    """`span` is that of the numbers which it must be told from."""
    text = f"{value:.{_digits(value, span)}g}"
    return f"{float(text):,.0f}" if "e+" in text and abs(value) < 1e15 else text


def _lead(explanation: Explanation) -> Iterator[str]:
    main = [repr(one.name) for one in explanation.importances if one.is_main][:NAMED_COLUMNS]
    yield f"The model rests most on {listed(main)}." if main else "No column is shown to matter on these rows."
    if explanation.loss is None:
        yield (
            f"The file lacks the target, {explanation.model.schema.target!r}, or its values, so this shows what moves "
            "the answers, and not what makes them right."
        )
    if explanation.is_training_table:
        yield (
            "The file is the model's training table, so a column that it only memorised looks important too; "
            "new rows give a fairer picture."
        )
    if line := trend_line(explanation.model):
        yield line


def _notes(explanation: Explanation) -> Iterator[str]:
    unshuffled = "" if explanation.loss is None else f", from {_number(explanation.loss)},"
    yield (
        f"Importance is the {measure_of(explanation)}{unshuffled} when a column's values are shuffled among the rows. "
        f"The spread is its standard deviation over {SHUFFLES} shuffles."
    )
    yield (
        "Columns that carry the same information share their importance. All this describes the model, and not "
        "what causes what."
    )
    if not all(effect.is_whole for effect in explanation.effects):
        yield f"Of many categories, the {TRIED_CATEGORIES} commonest are tried, and those that stand out are shown."
    if (left := len(explanation.importances) - SHOWN_COLUMNS) > 0:
        yield f"{left:,} more of the columns matter less."
    if len(explanation.importances) > MOST_MEASURED:
        yield "Columns were first shuffled in blocks. Those of a block that matters little share its importance."
    if explanation.used_rows < explanation.rows:
        yield f"It was measured on {explanation.used_rows:,} of the {explanation.rows:,} rows, drawn at random."
    if explanation.is_training_table is None:
        yield "This model is from an earlier release, and cannot tell whether the file is its training table."


def _movement(explanation: Explanation, effect: PartialDependence) -> str:
    (output,) = shown_outputs(explanation, [effect], 1)
    classes, values, answers = explanation.model.classes, effect.values, effect.answers[output]

    def at(place: int) -> str:
        answer = f"{answers[place]:.1%}" if classes else _number(answers[place], np.ptp(answers))
        return f"{answer} {'at' if effect.is_curve else 'for'} {shortened(value_label(effect, values[place]))}"

    subject = f"{shortened(classes[output])!r}: " if classes else ""
    lowest, highest = int(answers.argmin()), int(answers.argmax())
    if effect.is_curve and not np.isnan(values[[lowest, highest]]).any():
        steps = np.diff(answers[~np.isnan(values)])
        if abs(steps.sum()) > STEADY_SHARE * np.abs(steps).sum():
            return f"{subject}{'rises' if steps.sum() > 0 else 'falls'} from {at(0)} to {at(len(steps))}"
    return f"{subject}lowest {at(lowest)}, highest {at(highest)}"
