"""What `train` and `predict` say of a model's score."""

from collections.abc import Iterator, Sequence

from mlpbench.core.metrics import METRICS, Predictions, accuracy, auc, balanced_accuracy, log_loss
from mlpbench.core.wording import counted, listed
from mlpbench.report.metric_formats import written


def held_out_lines(method: str, classes: Sequence[str], rows: Predictions, trivial: Predictions) -> list[str]:
    """`trivial` holds the answers of the method that never looks at the inputs."""
    return list(_of_classes(method, classes, rows, trivial) if classes else _of_numbers(method, rows, trivial))


def errors_of(rows: Predictions) -> str:
    measured = [(metric, metric.measure(rows)) for metric in (METRICS[name] for name in ("rmse", "mae", "r2"))]
    return listed(f"an {metric.words} of {written(metric, value)}" for metric, value in measured if value is not None)


def misses_a_rare_class(rows: Predictions, trivial: Predictions) -> bool:
    recalls = [rows.right[rows.labels == label].mean() for label in set(rows.labels.tolist())]
    return bool(min(recalls) < 0.5 and trivial.right.mean() > 1.5 / len(recalls))


def _of_numbers(method: str, rows: Predictions, trivial: Predictions) -> Iterator[str]:
    rmse = METRICS["rmse"]
    ours, to_beat = rmse.measure(rows) or 0.0, rmse.measure(trivial) or 0.0
    yield f"On {counted(len(rows.labels), 'held-out row')}, {method} has {errors_of(rows)}."
    yield f"Always answering the mean has an RMSE of {written(rmse, to_beat)}" + (
        "." if ours < to_beat else ", so the model is no better than that."
    )
    yield "The task is regression, and errors are in the target's units."


def _of_classes(method: str, classes: Sequence[str], rows: Predictions, trivial: Predictions) -> Iterator[str]:
    yield (
        f"{method} has a held-out accuracy of {accuracy(rows):.2f}% and a log-loss of {log_loss(rows):.3f}, "
        f"on {counted(len(rows.labels), 'row')}."
    )
    yield (
        f"Always answering {classes[trivial.predicted[0]]!r}, the commonest class, scores {accuracy(trivial):.2f}%"
        + ("." if accuracy(rows) > accuracy(trivial) else ", so the model is no more accurate than that.")
    )
    if (area := auc(rows)) is not None:
        yield f"AUC is {area:.2f}%, where guessing gives 50%. Balanced accuracy is {balanced_accuracy(rows):.2f}%."
    yield "The task is classification. Recall, the share of each class that it finds:"
    for number, name in enumerate(classes):
        found = rows.right[rows.labels == number]
        yield f"  {name}: " + (f"{100 * found.mean():.2f}% of {len(found):,}" if len(found) else "no held-out row")
