"""The suites' bundled sets, and the names that stand for several. A new collection is one entry in `_collections`."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from pathlib import Path

from mlpbench.core.metrics import CLASSIFICATION, REGRESSION, TASKS, Metric, TaskType
from mlpbench.data.formats.options import ReadOptions

# Under datasets/, each with an index.csv and a README. By each, the usual markers that are values there.
FOLDERS = {"uci": (), "medium": ("None", "NA")}
HALVES = ("development", "evaluation")


@dataclass(frozen=True)
class BundledSet:
    name: str  # FOLDER/NAME
    path: Path
    task: TaskType
    rows: int
    features: int
    classes: int  # 0 in regression
    half: str
    options: ReadOptions
    credit: str

    @property
    def folder(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True)
class Defaults:
    """What `compare` and `suite` do unless told otherwise. None leaves it to the command or the task."""

    folds: int | None = None
    metric: str | None = None
    methods: tuple[str, ...] | None = None
    losses_by_ratio: bool = False  # whether even the log-loss differs too much between the sets to be subtracted

    def compares_by_ratio(self, metric: Metric) -> bool:
        return metric.in_target_units or (metric.is_loss and self.losses_by_ratio)


@dataclass(frozen=True)
class Collection:
    name: str
    about: str
    sets: tuple[BundledSet, ...]
    defaults: Defaults = Defaults()

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.sets]

    def part(self, name: str, about: str, has: Callable[[BundledSet], bool]) -> "Collection":
        return replace(self, name=f"{self.name}-{name}", about=about, sets=tuple(filter(has, self.sets)))

    def halves(self) -> list["Collection"]:
        return [self._half(half) for half in HALVES]

    def _half(self, half: str) -> "Collection":
        return self.part(half, f"the {half} half of {self.name}", lambda one: one.half == half)


@cache
def collections() -> dict[str, Collection]:
    return {one.name: one for one in _collections()}


def _collections() -> Iterator[Collection]:
    uci = Collection("uci", "classic tables of classes", _sets_in("uci", CLASSIFICATION))
    yield uci
    yield uci.part("binary", "those of uci with two classes", lambda one: one.classes == 2)
    yield uci.part("small", "those of uci with at most 1,000 rows", lambda one: one.rows <= 1000)
    yield from uci.halves()
    ours = ("mlp", "init", "auto_committee", "auto_committee_quick")  # the other nets are not worth their time here
    for task, metric, simple in (
        (CLASSIFICATION, "log_loss", ("majority", "logistic")),
        (REGRESSION, "rmse", ("mean", "linear")),
    ):
        medium = Collection(
            f"medium-{task.name}",
            f"tables of {task.targets}, with up to 15,000 rows",
            _sets_in("medium", task),
            Defaults(folds=3, metric=metric, methods=(*ours, *simple, "forest", "boosting"), losses_by_ratio=True),
        )
        yield from (medium, *medium.halves())


def defaults_for(names: Iterable[str | None]) -> Defaults:
    """Those of the first collection that holds all these sets. None stands for a table that is not bundled."""
    wanted = set(names)
    return next((one.defaults for one in collections().values() if wanted <= set(one.names)), Defaults())


@cache
def bundled_sets() -> dict[str, BundledSet]:
    return {one.name: one for folder in FOLDERS for one in _read_index(folder)}


def _sets_in(folder: str, task: TaskType) -> tuple[BundledSet, ...]:
    return tuple(one for one in bundled_sets().values() if one.folder == folder and one.task == task)


def _read_index(folder: str) -> Iterator[BundledSet]:
    path = Path(str(resources.files("mlpbench_datasets") / folder))
    with (path / "index.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            task = TASKS[row.get("task", CLASSIFICATION.name)]
            ignored, text = (
                tuple(filter(None, row.get(key, "").split(";"))) for key in ("dropped_columns", "text_columns")
            )
            options = ReadOptions(
                target=row["target"] or None, ignore=ignored, text=text, not_missing=FOLDERS[folder], task=task.name
            )
            yield BundledSet(
                name=f"{folder}/{row['name']}",
                path=path / row["file"],
                task=task,
                rows=int(row["rows"]),
                features=int(row["features"]),
                classes=int(row["classes"] or 0),
                half=row["half"],
                options=options,
                credit=row["credit"],
            )
