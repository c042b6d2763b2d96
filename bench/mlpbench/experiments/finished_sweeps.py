"""Find full sweeps that earlier commands finished."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mlpbench.data.load import load_table
from mlpbench.errors import InputError
from mlpbench.experiments.protocol import SmoothingSetup
from mlpbench.records.record import RECORD_NAME, SweepSummary, read_record

LOOK_IN = (Path("runs"), Path("results"))


def sweep_command(setup: SmoothingSetup) -> str:
    return f"mlpbench sweep --dataset {setup.dataset}" + (" --protocol plain" if setup.protocol == "plain" else "")


def finished_sweeps(setups: Sequence[SmoothingSetup], named: Sequence[Path] = ()) -> tuple[SweepSummary, ...]:
    """At most one for each setup: from the named records first, then from those under LOOK_IN."""
    sweeps = []
    for path in named:
        found = [sweep for sweep in read_record(path).sweeps if sweep.is_papers_search]
        if not found:
            raise InputError(f"{path} holds no sweep of the full grid with ten runs; make one with `mlpbench sweep`")
        sweeps += found
    for path in (path for folder in LOOK_IN for path in sorted(folder.rglob(RECORD_NAME))):
        with suppress(InputError):  # someone else's result.json is no reason to stop
            sweeps += [sweep for sweep in read_record(path).sweeps if sweep.is_papers_search]
    by_setup = {(sweep.dataset, sweep.protocol, sweep.checksum): sweep for sweep in reversed(sweeps)}
    wanted = [(setup.dataset, setup.protocol, load_table(setup.dataset).checksum) for setup in setups]
    return tuple(by_setup[key] for key in wanted if key in by_setup)
