"""A sweep's raw scores as one table: a row for each method, setting and run."""

import gzip
import io
import math
from pathlib import Path

from mlpbench.atomic import atomic_write
from mlpbench.evaluation.search import SCORES, Scoreboard

SWEEP_FILE = "sweep.csv.gz"
AXES = ("n", "r", "n_t", "n_st", "mu", "alpha1", "alpha2", "activation")


def write_sweep_file(boards: dict[str, Scoreboard], path: Path) -> None:
    """Every field is a number or a fixed word, so plain joins serve, and hold no copy of the table."""
    with (
        atomic_write(path) as file,
        gzip.GzipFile(SWEEP_FILE, "wb", 1, file, mtime=0) as packed,
        io.TextIOWrapper(packed, "ascii", newline="") as text,
    ):
        text.write(",".join(("method", *AXES, "run", *SCORES, "diverged")) + "\n")
        for method, board in boards.items():
            own_axes = list(board.params(0))
            template = ",".join((method, *(f"{{{own_axes.index(axis)}}}" if axis in own_axes else "" for axis in AXES)))
            for setting, scores in zip(board.settings, board.scores, strict=True):
                start = template.format(*setting)
                text.writelines([f"{start},{run},{_fields(*values)}\n" for run, values in enumerate(scores.tolist())])


def _fields(validation_accuracy: float, validation_error: float, test_accuracy: float, best_epoch: float) -> str:
    if math.isnan(best_epoch):
        return ",,,,True"
    return f"{validation_accuracy},{validation_error},{test_accuracy},{best_epoch:.0f},False"
