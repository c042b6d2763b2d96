"""How two records differ apart from their numbers: in what was measured, or only in the code that was."""

from collections.abc import Iterator
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.core.records.record import Record
from mlpbench.core.wording import listed, some

# The settings that decide which rows a run tests, and what is measured on them.
MUST_AGREE = {"seed", "runs", "folds", "max_training_rows", "split", "holdout", "metric", "task"}
OWN_CODE = {"estimators", "rules", "combinations"}  # whose parameters may have any name


def changed_versions(old: Record, new: Record) -> dict[str, tuple[str, str]]:
    """By library. One that a record does not name may be anything, so it is not listed."""
    before, after = _versions(old), _versions(new)
    return {name: (was, after[name]) for name, was in before.items() if after.get(name, was) != was}


def changed_data(old: Record, new: Record) -> dict[str, str | None]:
    """By dataset, how; or None where it is the same."""
    before, after = _checksums(old), _checksums(new)
    how = "the data has changed, or its file is now read differently"
    return {
        name: f"checksum {before.get(name)!s:.12} -> {after.get(name)!s:.12}; {how}"
        if before.get(name) != after.get(name)
        else None
        for name in before | after
    }


def changed_settings(old: Record, new: Record) -> list[str]:
    """Parameters, and the source of a user's own code."""
    return [f"{'.'.join(path)} {change}" for path, change in _changes(old.settings, new.settings)]


def refuse_unlike(old: Record, new: Record) -> None:
    """Runs can be paired only if they tested the same rows in the same way."""
    if old.experiment != new.experiment:
        raise InputError(f"the records are of different experiments, {old.experiment} and {new.experiment}")
    found = [
        f"{'.'.join(path)} ({change})"
        for path, change in _changes(old.settings, new.settings)
        if path[0] not in OWN_CODE and not MUST_AGREE.isdisjoint(path)
    ]
    if datasets := [name for name, change in changed_data(old, new).items() if change]:
        found.append(f"the data of {some(datasets)}")
    if found:
        raise InputError(f"the records differ in {listed(found)}, so their runs cannot be paired; make them alike")


def _checksums(record: Record) -> dict[str, Any]:
    stored = record.provenance.get("data")
    return stored if isinstance(stored, dict) else {}


def _versions(record: Record) -> dict[str, str]:
    stored = record.provenance.get("versions")
    python = {"Python": record.provenance["python"]} if "python" in record.provenance else {}
    return (stored if isinstance(stored, dict) else {}) | python


def _changes(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """A key that one of them lacks is a later release's, or a method that came or went."""
    if isinstance(old, list) and isinstance(new, list) and all(isinstance(one, dict) for one in (*old, *new)):
        old, new = ({str(one.get("dataset", at)): one for at, one in enumerate(side)} for side in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key in new):
            yield from _changes(old[key], new[key], (*path, key))
    elif old != new:
        yield path, f"{old!s:.60} -> {new!s:.60}"
