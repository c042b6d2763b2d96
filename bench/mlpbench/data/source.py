"""Where a table comes from: a file, a named dataset or arrays. A source is part of an experiment's settings."""

import os
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import Field, InstanceOf, field_validator

from mlpbench.core.arrays import BoolArray
from mlpbench.core.errors import InputError
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.task_types import CLASSIFICATION, TaskName
from mlpbench.core.wording import as_text, slug
from mlpbench.data.datasets.catalogue import canonical, is_known
from mlpbench.data.datasets.collections import FOLDERS, Defaults, bundled_sets, defaults_for
from mlpbench.data.datasets.load import load_table
from mlpbench.data.dependence.duplicates import repeats_training
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.reading import Reading
from mlpbench.data.table import Table
from mlpbench.data.training_rows import read_file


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
        return read_file(self.directory / self.path, self.directory / self.test if self.test else None, self)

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
