"""What a model does past its last training row, in one sentence."""

import math

import numpy as np

from mlpbench.core.wording import column_label
from mlpbench.data.dependence.time_order import NEARLY_A_YEAR
from mlpbench.data.preprocessing.column_encoders import YEAR
from mlpbench.models.trained_model import TrainedModel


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
