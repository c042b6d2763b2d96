"""A sweep's raw scores as one table: a row for each method, setting and run."""

import gzip
import math
from pathlib import Path

from mlpbench.atomic import atomic_write
from mlpbench.evaluation.search import SCORES, Scoreboard

SWEEP_FILE = "sweep.csv.gz"
AXES = ("n", "r", "n_t", "n_st", "mu", "alpha1", "alpha2", "activation")


def write_sweep_file(boards: dict[str, Scoreboard], path: Path) -> None:
    """Every field is a number or a fixed word, so plain joins serve, and hold no copy of the table."""
    with atomic_write(path) as file, gzip.GzipFile(SWEEP_FILE, "wb", 1, file, mtime=0) as packed:
        packed.write(",".join(("method", *AXES, "run", *SCORES, "diverged")).encode() + b"\n")
        for method, board in boards.items():
            for index, scores in enumerate(board.scores):
                params = board.params(index)
                setting = ",".join((method, *(str(params.get(axis, "")) for axis in AXES)))
                rows = (f"{setting},{run},{_fields(*values)}\n" for run, values in enumerate(scores.tolist()))
                packed.write("".join(rows).encode())


def _fields(validation_accuracy: float, validation_error: float, test_accuracy: float, best_epoch: float) -> str:
    if math.isnan(best_epoch):
        return ",,,,True"
    return f"{validation_accuracy},{validation_error},{test_accuracy},{best_epoch:.0f},False"
