"""The files beside a record that are drawn from it."""

from pathlib import Path

from mlpbench.atomic import atomic_write
from mlpbench.records.record import Record
from mlpbench.render.document import render

REPORT = "report.html"
WITHOUT_FIGURES = ("table1", "claims", "speed")


def save_pictures(record: Record, folder: Path) -> None:
    if record.experiment not in WITHOUT_FIGURES:
        from mlpbench.render.plots import save_figures  # matplotlib is slow to import

        save_figures(record, folder)


def save_report(record: Record, folder: Path) -> None:
    with atomic_write(folder / REPORT) as file:
        file.write(render(record, "html").encode())


def refresh_beside(record: Record, folder: Path, written: Path) -> None:
    """Replace what lies in `folder` from an earlier run. `written` is where the new run put its own files."""
    save_pictures(record, written)
    if (folder / REPORT).exists():
        save_report(record, written)
    for new in written.iterdir():
        if new.is_file() and (folder / new.name).exists():
            with atomic_write(folder / new.name) as file:
                file.write(new.read_bytes())
