"""About how long training takes, in seconds on a reference core. Time estimates scale this to the machine."""

from mlpbench.kernels.vector import vectors_for
from mlpbench.training.trial import Schedule, Trial

# Nanoseconds for each training row of an epoch, its share of validation included. The reference is about Zen 5.
WIDE_ROW, WIDE_WEIGHT_VECTOR = 45, 0.75
LANE_ROW, LANE_WEIGHT, LANE_UNIT = 15, 0.42, 3

# A net that may stop early is taken to run this many times its patience.
PATIENCES_PER_TRAINING = 4


def wide_seconds(trial: Trial, hidden: int, outputs: int) -> float:
    """One net on the wide trainer."""
    vectors = vectors_for(hidden) * (trial.inputs + 3 * outputs)
    return _seconds(trial, WIDE_ROW + WIDE_WEIGHT_VECTOR * vectors)


def lane_seconds(trial: Trial, hidden: int, outputs: int, nets: int) -> float:
    """Nets of one size on the lane trainer."""
    per_group = LANE_ROW + hidden * (LANE_UNIT + LANE_WEIGHT * (trial.inputs + 2 * outputs))
    return _seconds(trial, vectors_for(nets) * per_group)


def assumed_epochs(schedule: Schedule) -> int:
    return min(schedule.max_epochs, PATIENCES_PER_TRAINING * schedule.epochs_without_gain)


def _seconds(trial: Trial, nanoseconds_per_row: float) -> float:
    return assumed_epochs(trial.schedule) * len(trial.train) * nanoseconds_per_row / 1e9
