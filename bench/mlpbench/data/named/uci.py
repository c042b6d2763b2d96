"""The suite's forty UCI datasets. datasets/uci/README.md says where they come from."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

PREFIX = "uci/"
SMALL_ROWS = 1000


@dataclass(frozen=True)
class UciSet:
    name: str  # with PREFIX
    path: Path
    rows: int
    features: int
    classes: int
    half: str  # development or evaluation
    target: str | None
    dropped_columns: tuple[str, ...]
    credit: str


@cache
def uci_sets() -> dict[str, UciSet]:
    folder = Path(str(resources.files("mlpbench_datasets") / "uci"))
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        sets = [
            UciSet(
                name=PREFIX + row["name"],
                path=folder / row["file"],
                rows=int(row["rows"]),
                features=int(row["features"]),
                classes=int(row["classes"]),
                half=row["half"],
                target=row["target"] or None,
                dropped_columns=tuple(filter(None, row["dropped_columns"].split(";"))),
                credit=row["credit"],
            )
            for row in csv.DictReader(file)
        ]
    return {one.name: one for one in sets}


def collections() -> dict[str, list[str]]:
    """The names that stand for several sets."""
    sets = uci_sets().values()
    return {
        "uci": [one.name for one in sets],
        "uci-binary": [one.name for one in sets if one.classes == 2],
        "uci-small": [one.name for one in sets if one.rows <= SMALL_ROWS],
        "uci-development": [one.name for one in sets if one.half == "development"],
        "uci-evaluation": [one.name for one in sets if one.half == "evaluation"],
    }
