"""A user's file as part of an experiment's settings."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from mlpbench.data.dataset import Table
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.reading import Reading, read_table


class FileSource(ReadOptions):
    """Paths stay as they were typed, so that a record also checks in another checkout."""

    path: str
    test: str | None = None
    _directory: Path = Path()

    @cached_property
    def reading(self) -> Reading:
        return read_table(self._directory / self.path, self._directory / self.test if self.test else None, self)

    @property
    def table(self) -> Table:
        return self.reading.trainable()

    @property
    def stem(self) -> str:
        """Safe in a folder's name."""
        return re.sub(r"[^\w-]+", "-", Path(self.path).name.partition(".")[0])[:40]

    def whereabouts(self) -> dict[str, Any]:
        return {"directory": str(self._directory.absolute())}

    def seen_from(self, directory: object) -> "FileSource":
        """The same source, looked for where the record was made if it is not here."""
        source = FileSource(**self.model_dump())
        if isinstance(directory, str) and not Path(self.path).exists() and (Path(directory) / self.path).exists():
            source._directory = Path(directory)
        return source
