"""Open the named datasets."""

import csv
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from mlpbench.core.errors import InputError
from mlpbench.core.metrics import TaskName
from mlpbench.data.columns.schema import Column
from mlpbench.data.datasets.catalogue import CATALOGUE, bundled_path, canonical, path_of
from mlpbench.data.datasets.collections import BundledSet, bundled_sets
from mlpbench.data.formats.sheet import MIN_CLASS_ROWS
from mlpbench.data.table import Digits, Table
from mlpbench.data.training_rows import read_file

Data = TypeVar("Data", Table, Digits)

FIRST_TEST_ROW = {"ripley": 250, "ionosphere": 201}

# The ordinal coding that the `paper` protocol declares: b=0, o=1, x=2.
SQUARE_LEVELS = ("b", "o", "x")

_UNPACKING = threading.Lock()  # so that a second thread waits for the first one's digits


def load(name: str) -> Table | Digits:
    name = canonical(name)
    is_digits = name in CATALOGUE and CATALOGUE[name].file.endswith(".npz")
    return load_digits(name) if is_digits else load_table(name)


def checksum_of(name: str) -> str:
    """A bundled set need not be read for it, since reading refuses any other."""
    entry = CATALOGUE.get(canonical(name))
    return str(entry.checksum) if entry and entry.bundled else load(name).checksum


@cache
def load_table(name: str, task: TaskName | None = None) -> Table:
    """With its own task, unless another is named."""
    if name in bundled_sets():
        return _load_bundled(bundled_sets()[name], task)
    if task:
        raise InputError(f"{name} is one of the papers' sets, which hold classes; drop --task")
    if name in CATALOGUE and CATALOGUE[name].paper == "committees":
        raise InputError(
            f"{name} holds the committee paper's digits, which have a protocol of their own and are no table; "
            f"run `mlpbench reproduce table1 --dataset {name}`, with --combine for a rule of yours"
        )
    _require_paper(name, "smoothing")
    return _checked(_read_table, name)


def _read_table(name: str) -> Table:
    with path_of(name).open(encoding="ascii", newline="") as file:
        header, *rows = csv.reader(file)
    cells = np.array(rows)
    classes, labels = np.unique(cells[:, -1], return_inverse=True)
    if name == "tictactoe":
        levels, values = SQUARE_LEVELS, np.searchsorted(SQUARE_LEVELS, cells[:, :-1])
        is_test = np.isin(np.arange(len(rows)), np.loadtxt(bundled_path("tictactoe-test-rows.txt"), int))
    else:
        levels, values = None, cells[:, :-1]
        is_test = np.arange(len(rows)) >= FIRST_TEST_ROW[name]
    columns = tuple(Column(title, levels) for title in header[:-1])
    return Table(name, columns, values.astype(np.float64), tuple(classes.tolist()), labels.astype(np.int64), is_test)


def _load_bundled(bundled: BundledSet, task: TaskName | None) -> Table:
    table = read_file(bundled.path, None, bundled.options.but(task=task or bundled.task.name)).whole
    if table.classes:
        table = table.without_classes_under(MIN_CLASS_ROWS)
    return replace(table, name=bundled.name, row_numbers=None)


def load_digits(name: str) -> Digits:
    _require_paper(name, "committees")
    path = path_of(name)
    if not path.exists() and not CATALOGUE[name].bundled:
        raise InputError(f"{name} is not on this machine yet; run `mlpbench fetch {name}`")
    with _UNPACKING:
        return _cached_digits(name, path, path.stat().st_mtime_ns if path.exists() else None)


@cache
def _cached_digits(name: str, _path: Path, _modified: int | None) -> Digits:
    return _checked(_read_digits, name)


def _read_digits(name: str) -> Digits:
    with path_of(name).open("rb") as file, np.load(file) as arrays:
        images = np.ascontiguousarray(arrays["images"])
        return Digits(name, images, arrays["labels"], arrays["is_hard"], arrays.get("writers"))


def _checked(read: Callable[[str], Data], name: str) -> Data:
    entry = CATALOGUE[name]
    remedy = "install mlpbench again" if entry.bundled else f"run `mlpbench fetch {name}` again"
    try:
        data = read(name)
    except MemoryError:
        raise
    except Exception as error:  # a torn archive can raise almost anything
        raise InputError(f"{path_of(name)} is damaged or missing ({error}); {remedy}") from error
    if entry.bundled and data.checksum != entry.checksum:
        raise InputError(f"{path_of(name)} is damaged (its data has the wrong checksum); {remedy}")
    return data


def _require_paper(name: str, paper: str) -> None:
    names = [known for known, entry in CATALOGUE.items() if entry.paper == paper]
    if name not in names:
        raise InputError(f"{name!r} is not a dataset of the {paper} paper; choose from {', '.join(names)}")
