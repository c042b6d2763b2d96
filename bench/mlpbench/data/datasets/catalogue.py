"""The named datasets: what they are, and where they come from."""

import os
import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from platformdirs import user_cache_path

from mlpbench.core.errors import InputError
from mlpbench.data.datasets.collections import bundled_sets


@dataclass(frozen=True)
class Entry:
    paper: str
    about: str
    credit: str
    file: str
    prepared_by: str  # a function of prepare.py
    sha256: dict[str, str]  # by upstream file name, in the order in which that takes them
    upstream: str | None = None  # None where no server has the files, and only a mirror can give them
    checksum: str | None = None  # of the bundled data, once it is read; None where there is none
    is_default: bool = True  # whether its paper's experiments take it unasked
    archive: str | None = None  # a zip that holds the same files, for when `upstream` fails

    @property
    def bundled(self) -> bool:
        return self.checksum is not None


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CATALOGUE = {name: Entry(**entry) for name, entry in _LISTED.items()}
ALIASES = {"ionosfera": "ionosphere"}


def is_known(name: str) -> bool:
    return name.lower() in CATALOGUE or name.lower() in ALIASES or name.lower() in bundled_sets()


def canonical(name: str) -> str:
    if not is_known(name):
        raise InputError(f"unknown dataset {name!r}; choose from {', '.join(CATALOGUE)}, or see `mlpbench datasets`")
    return ALIASES.get(name.lower(), name.lower())


def papers_dataset(name: str) -> str:
    """The canonical name, if it is in the catalogue."""
    if canonical(name) not in CATALOGUE:
        raise InputError(f"{name} is bundled for `suite` and `compare`; here, choose from {', '.join(CATALOGUE)}")
    return canonical(name)


def cache_folder() -> Path:
    return Path(os.environ.get("MLPBENCH_DATA") or user_cache_path("mlpbench") / "data")


def bundled_path(file: str) -> Path:
    return Path(str(resources.files("mlpbench_datasets") / file))


def path_of(name: str) -> Path:
    entry = CATALOGUE[name]
    return bundled_path(entry.file) if entry.bundled else cache_folder() / entry.file
