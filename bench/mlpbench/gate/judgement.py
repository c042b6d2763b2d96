"""Whether a new record passes against an old one, how their settings and code differ, and all that a report says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from mlpbench.core.errors import InputError
from mlpbench.core.records.record import Record
from mlpbench.core.wording import counted, listed, some
from mlpbench.gate.drift import FEWEST_RUNS, Change, Check, added_count, compare_records, deciding_cells, paired_changes
from mlpbench.migrations import without_corrected_statistics

FailOn: TypeAlias = Literal["change", "worse"]
PAIRED_EXPERIMENTS = ("table1", "sweep", "compare", "suite")

# The settings that decide which rows a run tests, and what is measured on them.
MUST_AGREE = {"seed", "runs", "folds", "max_training_rows", "split", "holdout", "metric", "task"}
OWN_CODE = {"estimators", "rules", "combinations"}  # whose parameters may have any name


def refuse_to_judge(record: Record, name: object, fail_on: FailOn) -> None:
    """Before any training, if no run could be judged as asked."""
    if not record.cells:
        raise InputError(f"{name} holds no scores, so nothing can be checked; make the record again")
    if record.experiment == "speed":
        raise InputError("timings differ from run to run, so a speed record cannot be checked; run `mlpbench speed`")
    if fail_on == "change":
        return
    if record.experiment not in PAIRED_EXPERIMENTS:
        raise InputError(f"--fail-on worse is for {listed(PAIRED_EXPERIMENTS)}, and {name} is of {record.experiment}")
    if not (cells := deciding_cells(record)):
        raise InputError(f"{name} holds no score in its deciding metric; make the record again")
    if (runs := min(len(cell.runs) for cell in cells)) < FEWEST_RUNS:
        raise InputError(
            f"--fail-on worse needs {FEWEST_RUNS} runs or more to measure the noise, and {name} has {runs}; "
            "make the record with more --runs or --repeats"
        )


@dataclass(frozen=True, eq=False)
class Judgement:
    old: Record
    new: Record
    fail_on: FailOn = "change"
    tolerance: float | None = None
    remarks: Sequence[str] = ()  # such as what was left unchecked

    @cached_property
    def obstacles(self) -> list[Check]:
        """What no baseline may take in: the new run's failures, and the scores that it lacks."""
        found = list(_failures(self.new, ""))
        failed, names = {(one.dataset, one.method) for one in self.new.failures}, {one.name for one in self.new.cells}
        lost = [one for one in self.old.cells if one.name not in names and (one.dataset, one.method) not in failed]
        return found + [Check(cell.name, "missing from the new run") for cell in lost]

    @cached_property
    def problems(self) -> list[Check]:
        """What could not be judged. Each fails the check, whatever else is asked."""
        runs = {cell.name: len(cell.runs) for cell in self.new.cells}
        uneven = [cell for cell in self.old.cells if runs.get(cell.name, len(cell.runs)) != len(cell.runs)]
        again = {check.name for check in self.obstacles}
        return [
            *self.obstacles,
            *(one for one in _failures(self.old, " when the record was made") if one.name not in again),
            *(Check(f"data {name}", how) for name, how in self._changed_data.items()),
            *(Check(cell.name, f"{len(cell.runs)} runs -> {runs[cell.name]}") for cell in uneven),
        ]

    @cached_property
    def changes(self) -> list[Change]:
        """Runs on other data are no pairs."""
        other = self._changed_data.keys()
        cells = [cell for cell in self.old.cells if other.isdisjoint((cell.dataset, cell.dataset.rpartition("/")[0]))]
        return paired_changes(self.old.but(cells=cells), self.new, self.tolerance or 0.0)

    @cached_property
    def comparisons(self) -> list[Check]:
        """Those that decide, beside the problems."""
        if self.fail_on == "change":
            return compare_records(self._comparable[0], self.new, self.tolerance)
        return [
            Check(one.name, f"worse: {one.old:.6g} -> {one.new:.6g}" if one.fails else None) for one in self.changes
        ]

    @property
    def failed(self) -> list[Check]:
        return [*self.problems, *(check for check in self.comparisons if check.drift)]

    @property
    def has_news(self) -> bool:
        """Whether `--update` has anything to keep."""
        return bool(self.failed) or (self.fail_on == "worse" and any(one.has_moved for one in self.changes))

    @property
    def versions(self) -> dict[str, tuple[str, str]]:
        return changed_versions(self.old, self.new)

    @property
    def settings(self) -> list[str]:
        return changed_settings(self.old, self.new)

    def notes(self) -> Iterator[str]:
        yield from self.remarks
        if corrected := self._comparable[1]:
            yield (
                f"This release has corrected the statistics of {corrected}, so only the runs underneath were "
                "compared. Run the record's command again for the new verdicts."
            )
        if added := added_count(self.old, self.new):
            yield f"The new run also measures {counted(added, 'thing')} that the record lacks. That is no drift."
        moved = dict.fromkeys(change.method for change in self.changes if change.has_moved)
        for label, entry in self.new.settings.get("estimators", {}).items():
            if label in moved and entry.get("fixed_seeds") and self.fail_on == "worse":
                yield (
                    f"{label} fixes its random_state, so all its runs share that seed's luck, and a false alarm is "
                    "likelier. Set it to None and --update: each run then gets its own seed, and still repeats."
                )
        entries = {name: entry for name, entry in self.new.methods.items() if name in moved}
        from_library = [name for name, entry in entries.items() if "scikit-learn" in entry.about]
        if from_library and "scikit-learn" in self.versions:
            yield f"The version of scikit-learn has changed, which may be why its {listed(from_library)} moved."

    @cached_property
    def _changed_data(self) -> dict[str, str]:
        return {name: how for name, how in changed_data(self.old, self.new).items() if how}

    @cached_property
    def _comparable(self) -> tuple[Record, str]:
        return without_corrected_statistics(self.old, self.new)


def _failures(record: Record, when: str) -> Iterator[Check]:
    for failure in record.failures:
        what = "failed" if failure.method else "was left out"
        yield Check(f"{failure.dataset} {failure.method or ''}".strip(), f"{what}{when}: {failure.message}")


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
