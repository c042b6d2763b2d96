"""Finished tasks on disk, so that an interrupted sweep resumes."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.atomic import atomic_write
from mlpbench.core.fingerprint import code_fingerprint

CHECKPOINTS = "checkpoints"  # their place in a result's folder
_SEAL_BYTES = 32


@dataclass(frozen=True)
class Checkpoints:
    """Each file is an .npz behind a seal: a hash of its content, its name, the work's identity and the code."""

    folder: Path
    identity: str  # everything but the code that the results depend on

    def load(self, name: str) -> dict[str, Array] | None:
        """None where the file is missing, torn, or from other work."""
        path = self._path(name)
        content = path.read_bytes() if path.exists() else b""
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return dict(np.load(io.BytesIO(payload))) if seal == self._seal(name, payload) else None

    def save(self, name: str, arrays: dict[str, Any]) -> None:
        payload = io.BytesIO()
        np.savez(payload, **arrays)
        with atomic_write(self._path(name)) as file:
            file.write(self._seal(name, payload.getvalue()) + payload.getvalue())

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.folder / self._seal("", b"").hex()[:12] / f"{name}.checkpoint"

    def _seal(self, name: str, payload: bytes) -> bytes:
        return hashlib.sha256(f"{self.identity}/{code_fingerprint()}/{name}/".encode() + payload).digest()
