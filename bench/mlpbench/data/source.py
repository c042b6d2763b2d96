"""Where a table comes from: a file, a named dataset or arrays. A source is part of an experiment's settings."""

import glob
import os
import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import Field, InstanceOf, field_validator

from mlpbench.core.arrays import BoolArray
from mlpbench.core.errors import InputError
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import CLASSIFICATION, TaskName
from mlpbench.core.wording import as_text, slug
from mlpbench.data.datasets.catalogue import canonical, is_known
from mlpbench.data.datasets.collections import FOLDERS, Defaults, bundled_sets, collections, defaults_for
from mlpbench.data.datasets.load import load_table
from mlpbench.data.dependence.duplicates import repeats_training
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.reading import Reading
from mlpbench.data.table import Table
from mlpbench.data.training_rows import read_file

# What people keep beside their tables: notes, code, pictures and results.
NOT_TABLES = (".md", ".rst", ".names", ".pdf", ".png", ".jpg", ".html", ".py", ".ipynb", ".json")


class Source(FrozenModel):
    @property
    @abstractmethod
    def name(self) -> str:
        """What records call the dataset."""

    @abstractmethod
    def read(self) -> Reading: ...

    @cached_property
    def reading(self) -> Reading:
        return self.read()

    @property
    def table(self) -> Table:
        return self.reading.trainable()

    @property
    def stem(self) -> str:
        """Safe in a folder's name."""
        return slug(self.name.removeprefix("./").partition(".")[0])[:40]

    def unrepeated_test_rows(self) -> BoolArray | None:
        """Which of a user's test rows training lacks, if it has some and lacks some."""
        return None

    def files(self) -> list[Path]:
        return []

    def whereabouts(self) -> dict[str, Any]:
        """What provenance should hold to find the data again."""
        return {}

    def seen_from(self, directory: object) -> Self:
        """The same source, looked for in the directory where a record was made if it is not here."""
        return self


class FileSource(ReadOptions, Source):
    """Paths stay as they were typed, so that a record also checks in another checkout."""

    path: str
    test: str | None = None
    directory: InstanceOf[Path] = Field(default=Path(), exclude=True)

    @field_validator("path", "test")
    @classmethod
    def _with_forward_slashes(cls, path: str | None) -> str | None:
        """Which every system reads. Elsewhere than on Windows, a backslash may also be part of a file's name."""
        if path is None or "\\" not in path or (os.name != "nt" and Path(path).exists()):
            return path
        return path.replace("\\", "/")

    @property
    def name(self) -> str:
        # A file that is named like one of the papers' datasets must not be held to their published figures.
        name = as_text(Path(self.path).name)
        return f"./{name}" if is_known(name) else name

    def read(self) -> Reading:
        reading = read_file(self.directory / self.path, self.directory / self.test if self.test else None, self)
        if arrow := sys.modules.get("pyarrow"):  # its pool would keep the memory of a large file's cells
            arrow.default_memory_pool().release_unused()
        return reading

    def unrepeated_test_rows(self) -> BoolArray | None:
        if not self.test:
            return None
        is_repeat = repeats_training(self.table)
        return ~is_repeat if is_repeat.any() and not is_repeat.all() else None

    def files(self) -> list[Path]:
        return [self.directory / path for path in (self.path, self.test) if path]

    def whereabouts(self) -> dict[str, Any]:
        return {"directory": str(self.directory.absolute())}

    def seen_from(self, directory: object) -> Self:
        if isinstance(directory, str) and not Path(self.path).exists() and (Path(directory) / self.path).exists():
            return self.but(directory=Path(directory))
        return self


class NamedSource(Source):
    dataset: str
    task: TaskName | None = None  # where it is not the set's own

    @property
    def name(self) -> str:
        return self.dataset

    def read(self) -> Reading:
        table, bundled = load_table(self.dataset, self.task), bundled_sets().get(self.dataset)
        reading = Reading.of(table, "bundled")
        target = bundled.options.target if bundled and bundled.path.name.endswith(".csv.gz") else None
        if not (bundled and target):
            return reading
        names = (*reading.schema.names[:-1], target)
        return replace(
            reading, schema=replace(reading.schema, target=target, names=names, not_missing=bundled.options.not_missing)
        )


class ArraySource(Source):
    """A record keeps only the arrays' name and checksum."""

    arrays: str
    given: InstanceOf[Reading] | None = Field(default=None, exclude=True)

    @property
    def name(self) -> str:
        return self.arrays

    def read(self) -> Reading:
        if self.given is None:
            raise InputError(f"{self.arrays} was passed as arrays in Python, so only that program can run it again")
        return self.given


AnySource: TypeAlias = FileSource | NamedSource | ArraySource


def source_of(name_or_path: str, **options: Any) -> FileSource | NamedSource:
    """A file, or else the dataset of that name. `options` are those of `FileSource`."""
    if name_or_path.startswith(tuple(f"{folder}/" for folder in FOLDERS)) and not Path(name_or_path).parent.is_dir():
        canonical(name_or_path)  # a misspelt name is no missing file
    if Path(name_or_path).is_file() or not is_known(name_or_path):
        return FileSource(path=name_or_path, **options)
    return named_source(name_or_path, **options)


def named_source(name: str, task: TaskName | None = None, **options: Any) -> NamedSource:
    if options:
        option, value = next(iter(options.items()))
        flag = value if option == "date_order" else option.replace("_", "-")
        raise InputError(f"--{flag} is for files, and {name} is a bundled dataset; for a file so named, write ./{name}")
    name = canonical(name)
    own_task = bundled_sets()[name].task if name in bundled_sets() else CLASSIFICATION
    return NamedSource(dataset=name, task=None if task == own_task.name else task)


def defaults_of(sources: Iterable[Source]) -> Defaults:
    """Those of the collection that holds them all. A set with another task than its own is in none."""
    return defaults_for(one.dataset if isinstance(one, NamedSource) and not one.task else None for one in sources)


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
