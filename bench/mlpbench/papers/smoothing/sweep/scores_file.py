"""A sweep's raw scores as one table: a row for each method, setting and run."""

import gzip
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product, repeat
from pathlib import Path

from mlpbench.core.arrays import FloatArray
from mlpbench.core.atomic import atomic_write
from mlpbench.core.records.record import Cell
from mlpbench.core.wording import csv_field
from mlpbench.papers.smoothing.search_scores import SCORES, SearchScores

SWEEP_FILE = "sweep.csv.gz"
FIRST_AXES = ("n", "r", "n_t")  # as the file has always begun
ROWS_AT_ONCE = 10_000


def write_sweep_file(found: dict[str, SearchScores], estimators: Sequence[Cell], path: Path) -> None:
    """Plain joins are quick, and hold no copy of the table. An estimator has only its test accuracy."""
    axes = list(
        dict.fromkeys(
            [
                *FIRST_AXES,
                *(axis for name in sorted(found, key=lambda name: name != "mlp_st") for axis in found[name].columns),
            ]
        )
    )
    with (
        atomic_write(path) as file,
        gzip.GzipFile(SWEEP_FILE, "wb", 1, file, mtime=0) as packed,
        io.TextIOWrapper(packed, "utf-8", "backslashreplace", newline="") as text,
    ):
        text.write(",".join(map(csv_field, ("method", *axes, "run", *SCORES, "diverged"))) + "\n")
        for method, scores in found.items():
            at_once = max(1, ROWS_AT_ONCE // scores.scores.shape[1])
            for first in range(0, len(scores), at_once):
                part = slice(first, first + at_once)
                rows = zip(_keys(method, scores, axes, part), _results(scores.scores[part]), strict=True)
                text.write("".join([f"{key},{result}\n" for key, result in rows]))
        for cell in estimators:
            start = csv_field(cell.method) + "," * len(axes)
            text.writelines(f"{start},{run},,,{accuracy},,False\n" for run, accuracy in enumerate(cell.runs))


def _keys(method: str, scores: SearchScores, axes: Sequence[str], part: slice) -> Iterator[str]:
    """Each row's method, setting and run."""
    columns = [_as_text(scores.columns[axis][part]) if axis in scores.columns else repeat("") for axis in axes]
    starts = map(",".join, zip(repeat(csv_field(method)), *columns))
    return map(",".join, product(starts, map(str, range(scores.scores.shape[1]))))


def _results(scores: FloatArray) -> list[str]:
    """Each row's scores, and whether it diverged."""
    *measures, best_epochs = scores.reshape(-1, len(SCORES)).T.tolist()
    spelled = (map(lru_cache(maxsize=None)(str), measure) for measure in measures)
    rows = zip(map(",".join, zip(*spelled, strict=True)), best_epochs, strict=True)
    return [",,,,True" if math.isnan(epoch) else f"{measured},{int(epoch)},False" for measured, epoch in rows]


def _as_text(column: Iterable[object]) -> Iterator[str]:
    """Most columns have few values, and a float is slow to spell."""
    return map(
        lru_cache(maxsize=None, typed=True)(lambda one: csv_field(one) if isinstance(one, str) else str(one)), column
    )
