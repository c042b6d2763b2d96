"""Compiled kernels on disk. Numba's own files are not checked, and a torn one would crash every later run."""

import hashlib
import pickle
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba.core.serialize import dumps

from mlpbench.core.atomic import replacing
from mlpbench.core.errors import CannotWriteError

_SEAL_BYTES = 32


@dataclass(frozen=True)
class SealedFiles:
    """Stands in for Numba's index and data files. Each file holds one compilation behind its hash."""

    folder: Path
    kernel: str

    def load(self, key: object) -> Any:
        """None where the file is missing or torn, and Numba then compiles."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return pickle.loads(payload) if seal == hashlib.sha256(payload).digest() else None

    def save(self, key: object, data: object) -> None:
        payload = dumps(data)
        with suppress(CannotWriteError), replacing(self._path(key)) as file:  # the next run compiles again
            file.write(hashlib.sha256(payload).digest() + payload)

    def _path(self, key: object) -> Path:
        """The key holds the argument types and the CPU's features."""
        return self.folder / f"{self.kernel}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.kernel"
