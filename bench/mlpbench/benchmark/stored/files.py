"""Scores that ship with the package: a file in `scores/` for each method, which bench/peers/rebuild.py writes."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mlpbench.benchmark.scores import Scores
from mlpbench.core.atomic import atomic_write
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import MethodEntry, json_lines
from mlpbench.core.wording import slug

FOLDER = Path(__file__).with_name("scores")

# Methods of other libraries, of which the package has nothing but their scores, each with its library.
PEERS = {
    "catboost": "catboost",
    "catboost_100": "catboost",
    "lightgbm": "lightgbm",
    "lightgbm_tuned": "lightgbm",
    "realmlp": "pytabkit",
}

# Everything that a method's scores hang on beside the data, by the name that a user knows it by.
Terms: TypeAlias = dict[str, Any]


class Origin(FrozenModel):
    versions: dict[str, str]
    cpu: str
    created: str


class StoredRun(FrozenModel):
    """One method on one collection."""

    entry: MethodEntry
    terms: Terms
    origin: Origin
    data: dict[str, str]  # by dataset, a hash of all that the method saw
    scores: dict[str, Scores]  # by dataset


class StoredMethod(FrozenModel):
    runs: list[StoredRun] = []


class Found(NamedTuple):
    scores: Scores
    run: StoredRun


def look_up(method: str, dataset: str, data: str, terms: Terms) -> Found | str:
    """The scores, or why none will do."""
    run = next((run for run in _read(_path(method)).runs if dataset in run.scores), None)
    if run is None:
        return "no scores are stored"
    if run.data[dataset] != data:
        return "the stored scores are of other data, or of another task"
    for name, value in terms.items():
        if run.terms.get(name) != value:
            return f"the stored scores have {name} {_spelled(run.terms.get(name))}, and this run has {_spelled(value)}"
    return Found(run.scores[dataset], run)


def store(method: str, new: StoredRun) -> None:
    """In place of the method's runs on any of the same datasets."""
    kept = [run for run in _read(_path(method)).runs if not run.scores.keys() & new.scores.keys()]
    runs = sorted([*kept, new], key=lambda run: min(run.scores))
    with atomic_write(_path(method)) as file:
        file.write(json_lines(StoredMethod(runs=runs).model_dump(mode="json"), depth=4).encode() + b"\n")
    _read.cache_clear()


def _path(method: str) -> Path:
    return FOLDER / f"{slug(method)}.json"


@cache
def _read(path: Path) -> StoredMethod:
    return StoredMethod.model_validate_json(path.read_bytes()) if path.exists() else StoredMethod()


def _spelled(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()
