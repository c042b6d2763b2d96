"""A sweep's raw scores as one table: a row for each method, setting and run."""

import gzip
import io
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product, repeat
from operator import attrgetter
from pathlib import Path

from mlpbench.core.arrays import FloatArray
from mlpbench.core.atomic import atomic_write
from mlpbench.papers.smoothing.search import SCORES, SearchScores

SWEEP_FILE = "sweep.csv.gz"
AXES = ("n", "r", "n_t", "n_st", "mu", "alpha1", "alpha2", "activation")
ROWS_AT_ONCE = 10_000


def write_sweep_file(boards: dict[str, SearchScores], path: Path) -> None:
    """Every field is a number or a fixed word, so plain joins serve, and hold no copy of the table."""
    with (
        atomic_write(path) as file,
        gzip.GzipFile(SWEEP_FILE, "wb", 1, file, mtime=0) as packed,
        io.TextIOWrapper(packed, "ascii", newline="") as text,
    ):
        text.write(",".join(("method", *AXES, "run", *SCORES, "diverged")) + "\n")
        for method, board in boards.items():
            at_once = max(1, ROWS_AT_ONCE // board.scores.shape[1])
            for first in range(0, len(board.settings), at_once):
                part = slice(first, first + at_once)
                rows = zip(_keys(method, board, part), _results(board.scores[part]), strict=True)
                text.write("".join([f"{key},{result}\n" for key, result in rows]))


def _keys(method: str, board: SearchScores, part: slice) -> Iterator[str]:
    """Each row's method, setting and run."""
    settings, own_axes = board.settings[part], board.params(0)
    columns = [_as_text(map(attrgetter(axis), settings)) if axis in own_axes else repeat("") for axis in AXES]
    starts = map(",".join, zip(repeat(method), *columns))
    return map(",".join, product(starts, map(str, range(board.scores.shape[1]))))


def _results(scores: FloatArray) -> list[str]:
    """Each row's scores, and whether it diverged."""
    *measures, best_epochs = scores.reshape(-1, len(SCORES)).T.tolist()
    rows = zip(map(",".join, zip(*map(_as_text, measures), strict=True)), best_epochs, strict=True)
    return [",,,,True" if math.isnan(epoch) else f"{measured},{int(epoch)},False" for measured, epoch in rows]


def _as_text(column: Iterable[object]) -> Iterator[str]:
    """Most columns have few values, and a float is slow to spell."""
    return map(lru_cache(maxsize=None, typed=True)(str), column)
