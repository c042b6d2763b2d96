"""Plain C, compiled here for the shape and the CPU."""

import ctypes
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.speed.race import up_to_the_best_batch
from mlpbench.speed.work import Contender, Work

BATCHES = (16, 32, 64)
C_ROW_EPOCHS = 1_000_000  # over all the nets, for one output

# All of -ffast-math that helps, without the part that would switch denormals off for our whole process.
FLAGS = (
    *("-O3", "-shared", "-fPIC", "-ffp-contract=fast", "-ffinite-math-only", "-fno-math-errno"),
    *("-fno-trapping-math", "-fno-signed-zeros", "-fassociative-math"),
)
X86_FLAGS = ("-march=native", "-mprefer-vector-width=512")


def compiled(source: str, **constants: int) -> ctypes.CDLL:
    """Raises ImportError where there is no compiler that takes it, as a missing library would."""
    compiler = shutil.which(os.environ.get("CC", "cc"))
    if compiler is None:
        raise ImportError("a C compiler")
    for_cpu = X86_FLAGS if platform.machine().lower() in ("x86_64", "amd64") else ("-mcpu=native",)
    defined = [f"-D{name}={value}" for name, value in constants.items()]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows cannot delete a loaded library
        library = Path(folder, "peer.so")
        command = [
            compiler,
            *FLAGS,
            *for_cpu,
            *defined,
            str(Path(__file__).with_name(source)),
            "-o",
            str(library),
            "-lm",
        ]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise ImportError(done.stderr)
        return ctypes.CDLL(str(library))


def pointers(*arrays: Array) -> list[Any]:
    """Each keeps its array alive."""
    return [np.ascontiguousarray(array).ctypes.data_as(ctypes.c_void_p) for array in arrays]


def c_contenders(work: Work, batches: Sequence[int] = BATCHES) -> Iterator[Contender]:
    """It may update the first layer in the same loop as the second, which pays on some shapes."""
    x, targets = work.arrays()
    shape = {"INPUTS": work.inputs + 1, "HIDDEN": work.hidden, "OUTPUTS": work.outputs}

    def contender(nets: int, is_fused: bool) -> Contender:
        train = compiled("nets.c", **shape, NETS=nets, LOGISTIC=int(work.unit == "logistic"), FUSED=int(is_fused)).train
        train.restype = ctypes.c_float
        orders = work.orders(max(1, C_ROW_EPOCHS // (work.train * nets * work.outputs**2)))
        arrays = pointers(*work.copies(nets), x, np.repeat(targets[:, :, None], nets, axis=2), orders)
        arguments = [*arrays, len(orders), work.train, len(x), ctypes.c_float(work.rate)]
        return Contender(work, lambda: float(train(*arguments)), len(orders), nets, {"nets": nets, "fused": is_fused})

    return (up_to_the_best_batch(contender, batches, is_fused) for is_fused in (False, True))
