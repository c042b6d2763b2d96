"""What `train` and `predict` say of a model's score and its trend."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mlpbench.core.metrics import METRICS, Predictions, accuracy, auc, balanced_accuracy, log_loss, rmse
from mlpbench.core.wording import as_argument, column_label, counted, listed
from mlpbench.data.dependence.splitting import NEARLY_A_YEAR, Splitting
from mlpbench.data.preprocessing.column_encoders import YEAR
from mlpbench.models.held_out import Score, outcomes, rare_class_of
from mlpbench.models.trained_model import TrainedModel
from mlpbench.report.metric_formats import written


def training_lines(model: TrainedModel, scores: Sequence[Score], splitting: Splitting) -> Iterator[str]:
    """The answers first, then how the rows were split, and then the details of the headline score."""
    headline, *others = scores
    if model.classes and headline.held_out in ("random", "test"):
        count = counted(len(headline.rows.labels), "row")
        yield f"{model.method} has a held-out {_accuracy_and_loss(headline.rows)}, on {count}."
    else:
        yield f"On {_rows_of(headline)}, {model.method} has {scores_of(headline.rows)}."
    yield from _interval_line(headline)
    yield trivial_line(model, headline)
    for score in others:
        yield from _further_lines(model, score, headline.held_out == "later")
    if (entity := splitting.entity) and scores[-1].column == entity.column:
        yield (
            f"Column {column_label(entity.column)} seems to name {entity.count:,} things that recur. For new rows of "
            "the same ones, expect the first score. For new ones, expect the last, and "
            f"pass --group {as_argument(entity.column)}."
        )
    yield from splitting.notes
    if line := trend_line(model):
        yield line
    if model.classes:
        yield from class_lines(model.classes, headline.rows, "The task is classification. ", "no held-out row")
        yield from threshold_lines(model, headline.rows)
    else:
        yield "The task is regression, and errors are in the target's units."


def scores_of(rows: Predictions) -> str:
    if rows.probabilities is not None and rows.probabilities.size:
        return f"an {_accuracy_and_loss(rows)}"
    measured = [(metric, metric.measure(rows)) for metric in (METRICS[name] for name in ("rmse", "mae", "r2"))]
    return listed(f"an {metric.words} of {written(metric, value)}" for metric, value in measured if value is not None)


def trivial_line(model: TrainedModel, score: Score) -> str:
    rows, trivial = score.rows, score.trivial
    if model.classes:
        ending = "." if accuracy(rows) > accuracy(trivial) else ", so the model is no more accurate than that."
        commonest = model.classes[trivial.predicted[0]]
        return f"Always answering {commonest!r}, the commonest class, scores {accuracy(trivial):.2f}%{ending}"
    ending = "." if rmse(rows) < rmse(trivial) else ", so the model is no better than that."
    return f"Always answering the mean has an RMSE of {written(METRICS['rmse'], rmse(trivial))}{ending}"


def class_lines(classes: Sequence[str], rows: Predictions, opening: str = "", absent: str = "no row") -> Iterator[str]:
    if (area := auc(rows)) is not None:
        yield f"AUC is {area:.2f}%, where guessing gives 50%. Balanced accuracy is {balanced_accuracy(rows):.2f}%."
    yield f"{opening}Recall, the share of each class that it finds:"
    for number, name in enumerate(classes):
        found = rows.right[rows.labels == number]
        yield f"  {name}: " + (f"{100 * found.mean():.2f}% of {len(found):,}" if len(found) else absent)


def threshold_lines(model: TrainedModel, rows: Predictions) -> Iterator[str]:
    if not (found := outcomes(model, rows)):
        return
    yield (
        f"The class {model.classes[rare_class_of(model)]!r} is rare. To find more of it, answer it from a lower "
        "probability on, with `predict --threshold P`."
    )
    yield f"On those {len(rows.labels):,} rows, precision is the share of the flagged ones that have it:"
    yield "  threshold  flagged  precision  recall"
    for one in found:
        precision = "-" if one.precision is None else f"{one.precision:.1f}%"
        yield f"  {one.threshold:9g}  {one.flagged:7,}  {precision:>9}  {one.recall:5.1f}%"


def misses_a_rare_class(score: Score) -> bool:
    rows = score.rows
    recalls = [rows.right[rows.labels == label].mean() for label in set(rows.labels.tolist())]
    return bool(min(recalls) < 0.5 and score.trivial.right.mean() > 1.5 / len(recalls))


def _accuracy_and_loss(rows: Predictions) -> str:
    return f"accuracy of {accuracy(rows):.2f}% and a log-loss of {log_loss(rows):.3f}"


def _rows_of(score: Score) -> str:
    count = len(score.rows.labels)
    return {
        "later": f"{counted(count, 'row')} that are later than those it learnt from",
        "groups": f"{counted(count, 'row')} whose {column_label(score.column or '')} it has never seen",
        "unrepeated": f"the {counted(count, 'test row')} that training lacks",
    }.get(score.held_out, counted(count, "held-out row"))


def _interval_line(score: Score) -> Iterator[str]:
    if interval := score.interval:
        metric = METRICS["accuracy" if score.has_classes else "rmse"]
        low, high = (written(metric, end) + "%" * score.has_classes for end in interval)
        yield f"With 95% confidence, the {metric.words} on such rows is between {low} and {high}."


def _further_lines(model: TrainedModel, score: Score, is_later: bool) -> Iterator[str]:
    if score.held_out == "random":
        rows = f"{counted(len(score.rows.labels), 'row')} drawn at random"
        yield f"On {rows}, it has {scores_of(score.rows)}. Expect that only if new rows are no later than these."
        return
    later = ", all of them later" * (is_later and score.held_out == "groups")
    yield f"On {_rows_of(score)}{later}, it has {scores_of(score.rows)}."
    yield from _interval_line(score)
    yield trivial_line(model, score)


def trend_line(model: TrainedModel) -> str | None:
    """None for a model that follows no time."""
    if not (trend := getattr(model.predictor, "trend", None)):
        return None
    encoder, columns = model.encoder, model.schema.columns
    place = max(one for one in range(len(columns)) if encoder.first_input(one) <= trend.input)
    is_date, label = columns[place].kind == "date", column_label(columns[place].name)
    unit = YEAR if is_date else 1
    start, end = encoder.codes[place].apply(np.array([0.0, unit]))[:, 0]
    span = (trend.last - trend.first) / (end - start)  # in that unit
    slope = (trend.rise if trend.later_rise is None else trend.later_rise) / span
    opening = f"Past the training rows' last {label},"
    if is_date and span * YEAR < NEARLY_A_YEAR and not slope:
        return (
            f"{opening} no trend goes on. Part of the year was never seen, so neither the answers nor their "
            "intervals allow for its seasons."
        )
    if not slope:
        return f"{opening} no trend goes on: the answers level off."
    size = f"{100 * abs(math.expm1(min(slope, 50))):.3g}%" if trend.is_exponential else f"{abs(slope):.3g}"
    pace = f"{'rise' if slope > 0 else 'fall'} by {size} {'a year' if is_date else 'for each 1 that it adds'}"
    return f"{opening} a trend goes on: the answers {pace}. `train --no-trend` stops that."
