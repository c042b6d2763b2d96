"""Find full sweeps that earlier commands finished."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mlpbench.benchmark.splits import Setup
from mlpbench.core.errors import InputError
from mlpbench.core.records.record import RECORD_NAME, SweepSummary, read_record, record_path
from mlpbench.data.datasets.load import load

LOOK_IN = (Path("runs"), Path("results"))


@dataclass(frozen=True)
class FinishedSweep:
    summary: SweepSummary
    record: Path
    is_copy: bool  # the record only drew on it


def finished_sweeps(setups: Sequence[Setup], named: Sequence[Path] = ()) -> list[FinishedSweep]:
    """At most one for each setup: from the named records first, then from those under LOOK_IN."""
    known = [*_in_named_records(named), *sorted(_lying_about(), key=lambda sweep: sweep.is_copy)]
    found = []
    for setup in setups:
        wanted = (setup.dataset, setup.protocol, load(setup.dataset).checksum)
        found += [one for one in known if (one.summary.dataset, one.summary.protocol, one.summary.checksum) == wanted][
            :1
        ]
    return found


def _in_named_records(paths: Sequence[Path]) -> Iterator[FinishedSweep]:
    for path in paths:
        sweeps = _sweeps_in(record_path(path))
        if not sweeps:
            raise InputError(f"{path} holds no sweep of the full grid with ten runs; make one with `mlpbench sweep`")
        yield from sweeps


def _lying_about() -> Iterator[FinishedSweep]:
    for folder in LOOK_IN:
        for path in sorted(folder.rglob(RECORD_NAME), key=lambda path: (len(path.parts), path)):
            with suppress(InputError):  # someone else's result.json is no reason to stop
                yield from _sweeps_in(path)


def _sweeps_in(path: Path) -> list[FinishedSweep]:
    record = read_record(path)
    is_copy = record.experiment not in ("sweep", "table1")
    return [FinishedSweep(sweep, path, is_copy) for sweep in record.sweeps if sweep.is_papers_search]
