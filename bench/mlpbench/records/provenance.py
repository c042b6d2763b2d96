"""Where and with what a record was made."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlpbench.fingerprint import code_fingerprint

LIBRARIES = ("mlpbench", "numpy", "numba", "llvmlite", "scipy", "scikit-learn")


def provenance(checksums: dict[str, str], seconds: float, threads: int) -> dict[str, Any]:
    return {
        "versions": {name: version(name) for name in LIBRARIES},
        "python": platform.python_version(),
        "kernels": code_fingerprint("kernels"),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _cpu_name(),
        "threads": threads,
        "data": checksums,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "wall_seconds": round(seconds, 2),
    }


def _cpu_name() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    return next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")),
        platform.processor(),
    )
