"""A suite's names, files and folders to its sources."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.core.task_types import CLASSIFICATION
from mlpbench.data.datasets.collections import collections
from mlpbench.data.source import AnySource, FileSource, named_source, source_of

# What people keep beside their tables: notes, code, pictures and results.
NOT_TABLES = (".md", ".rst", ".names", ".pdf", ".png", ".jpg", ".html", ".py", ".ipynb", ".json")


@dataclass
class SuiteSources:
    sources: dict[str, AnySource] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)  # why, by path
    warnings: list[str] = field(default_factory=list)

    def set_aside(self, path: str, why: str) -> None:
        self.unread[path] = why
        self.warnings.append(f"{path} is left out: {why}")

    def add(self, source: AnySource) -> None:
        """A table that is there already would count twice in the tests, so it is left out."""
        for name, other in self.sources.items():
            if other.table.checksum == source.table.checksum:
                if other != source:
                    self.warnings.append(f"{_full_name(source)} holds the same table as {name}, so it is left out.")
                return
        name = _full_name(source) if source.name in self.sources else source.name
        self.warnings += [f"{name}: {warning}" for warning in source.reading.warnings]
        self.sources[name] = source


def gather(names: Sequence[str], **reading: Any) -> SuiteSources:
    """`reading` holds the options for the files. A folder's unreadable files are set aside; any other raises."""
    gathered, names = SuiteSources(), [path for name in names for path in _matches(name)]
    has_files = any(name not in collections() and Path(name).exists() for name in names)
    # With no file to apply to, the options go to the named sets, which refuse them.
    for_named = {key: value for key, value in reading.items() if key == "task" or not has_files}
    in_folders: list[AnySource] = []
    for name in names:
        if name in collections():
            for member in collections()[name].names:
                gathered.add(named_source(member, **for_named))
        elif Path(name).is_dir():
            in_folders += _add_folder(gathered, Path(name), reading)
        else:
            source = source_of(name, **(reading if Path(name).exists() else for_named))
            source.reading.trainable()
            gathered.add(source)
    _keep_one_task(gathered, in_folders)
    return gathered


def _matches(name: str) -> list[str]:
    """Windows' shells leave a pattern such as *.csv to the program."""
    is_pattern = ("*" in name or "?" in name) and not Path(name).exists()
    return (sorted(glob.glob(name)) if is_pattern else []) or [name]  # noqa: PTH207


def _keep_one_task(gathered: SuiteSources, in_folders: list[AnySource]) -> None:
    """Where there are both, a folder's tables of numbers give way."""
    if not any(source.table.task is CLASSIFICATION for source in gathered.sources.values()):
        return
    for name, source in list(gathered.sources.items()):
        if source in in_folders and source.table.task is not CLASSIFICATION:
            del gathered.sources[name]
            gathered.set_aside(
                _full_name(source), "its target is numbers, and a suite has one task; pass --task regression"
            )


def _add_folder(gathered: SuiteSources, folder: Path, reading: dict[str, Any]) -> list[AnySource]:
    paths, unread, added = list(_tables_in(folder)), {}, list[AnySource]()
    if not paths:
        raise InputError(f"the folder {folder} is empty: it holds no data files")
    for path in paths:
        source = FileSource(path=path.as_posix(), **reading)
        try:
            source.reading.trainable()
        except InputError as error:
            unread[source.path] = str(error)
        else:
            gathered.add(source)
            added.append(source)
    if len(unread) == len(paths):
        raise InputError(f"no file in {folder} can be read; the first: {next(iter(unread.values()))}")
    for name, why in unread.items():
        gathered.set_aside(name, why)
    return added


def _tables_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):  # Windows sorts paths without their case
        is_aside = path.name.startswith((".", "~$")) or path.stem.upper() in ("README", "LICENSE")
        if path.is_file() and not is_aside and path.suffix.lower() not in NOT_TABLES:
            yield path


def _full_name(source: AnySource) -> str:
    return source.path if isinstance(source, FileSource) else source.name
