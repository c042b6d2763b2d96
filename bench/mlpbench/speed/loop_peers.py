"""Peers that are compiled loops: plain C, built here for the shape and the CPU; Numba; scikit-learn; and FANN."""

import ctypes
import ctypes.util
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from ctypes import c_float, c_uint, c_void_p
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numba
import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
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

TIMED_ROW_EPOCHS = 20_000

# From fann_data.h.
TRAIN_INCREMENTAL, ERRORFUNC_LINEAR = 0, 0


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


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def plain_loop(
    first: FloatArray,
    second: FloatArray,
    x: FloatArray,
    targets: FloatArray,
    orders: IntArray,
    rate: float,
    logistic: bool,
) -> float:
    """The loop that anyone would write first, in float32 with fastmath. Returns the lowest validation error."""
    one, step = np.float32(1), np.float32(rate)
    units, inputs, outputs, train = len(first), x.shape[1], len(second), orders.shape[1]
    hidden, deltas, lowest = np.ones(units + 1, np.float32), np.zeros(outputs, np.float32), np.finfo(np.float32).max
    for order in orders:
        error = np.float32(0)
        for position in range(len(x)):
            row = order[position] if position < train else position
            for h in range(units):
                z = np.float32(0)
                for j in range(inputs):
                    z += first[h, j] * x[row, j]
                hidden[h] = one / (one + np.exp(-z)) if logistic else np.tanh(z)
            for m in range(outputs):
                z = np.float32(0)
                for h in range(units + 1):
                    z += second[m, h] * hidden[h]
                y = one / (one + np.exp(-z)) if logistic else np.tanh(z)
                deltas[m] = step * (targets[row, m] - y) * (y * (one - y) if logistic else one - y * y)
                error += (targets[row, m] - y) * (targets[row, m] - y) * np.float32(position >= train)
            if position >= train:
                continue
            for h in range(units):
                blame, y = np.float32(0), hidden[h]
                for m in range(outputs):
                    blame += deltas[m] * second[m, h]
                blame *= y * (one - y) if logistic else one - y * y
                for j in range(inputs):
                    first[h, j] += blame * x[row, j]
            for m in range(outputs):
                for h in range(units + 1):
                    second[m, h] += deltas[m] * hidden[h]
        lowest = min(lowest, error)
    return float(lowest / (len(x) - train))


def numba_contenders(work: Work) -> Iterator[Contender]:
    (x, targets), start, orders = work.arrays(), work.start(), work.orders(TIMED_ROW_EPOCHS // work.train)

    def train() -> float:
        first, second = start.hidden_weights.copy(), start.output_weights.copy()
        return float(plain_loop(first, second, x, targets, orders, work.rate, work.unit == "logistic"))

    yield Contender(work, train, len(orders))


def sklearn_contenders(work: Work) -> Iterator[Contender]:
    """Its regressor has the squared error, and a linear output."""
    from sklearn.neural_network import MLPRegressor

    (x, targets), start, order = work.arrays(), work.start(), work.orders(1)[0]
    x, targets = x[:, :-1], targets.squeeze()
    settings = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "learning_rate_init": work.rate}
    net = MLPRegressor(hidden_layer_sizes=(work.hidden,), activation=work.unit, shuffle=False, **settings)
    net.partial_fit(x[:1], targets[:1])  # which makes its weights

    def epoch() -> float:
        for number, layer in enumerate((start.hidden_weights, start.output_weights)):
            net.coefs_[number][:], net.intercepts_[number][:] = layer[:, :-1].T, layer[:, -1]
        outputs = net.partial_fit(x[order], targets[order]).predict(x[work.train :])
        return float(((outputs - targets[work.train :]) ** 2).sum()) / work.validation

    yield Contender(work._replace(linear_output=True), epoch, 1)


class _Unit(NamedTuple):
    code: int
    steepness: float
    error_scale: float  # FANN halves the errors of units that run from -1 to 1


UNITS = {"logistic": _Unit(3, 0.5, 1.0), "tanh": _Unit(5, 1.0, 0.5)}


class _Data(ctypes.Structure):
    """struct fann_train_data, whose rows lie in one block of memory."""

    _fields_ = (
        ("errno", ctypes.c_int),
        ("error_log", c_void_p),
        ("error_text", ctypes.c_char_p),
        ("shape", c_uint * 3),
        ("input", ctypes.POINTER(c_void_p)),
        ("output", ctypes.POINTER(c_void_p)),
    )


def fann_contenders(work: Work) -> Iterator[Contender]:
    """FANN does not shuffle, so it is handed each epoch's rows in order. That is in its favour."""
    library = ctypes.util.find_library("floatfann")
    if library is None:
        raise ImportError("libfann")
    fann, unit = ctypes.CDLL(library), UNITS[work.unit]
    fann.fann_create_train.restype = fann.fann_copy.restype = c_void_p
    fann.fann_test_data.restype = c_float
    x, targets = work.arrays()
    start = _start(fann, work)
    epochs = [_as_data(fann, x[order], targets[order]) for order in work.orders(TIMED_ROW_EPOCHS // work.train)]
    validation = _as_data(fann, x[work.train :], targets[work.train :])

    def train() -> float:
        net, errors = c_void_p(fann.fann_copy(start)), []
        fann.fann_set_training_algorithm(net, TRAIN_INCREMENTAL)  # which a copy loses
        for rows in epochs:
            fann.fann_train_epoch(net, rows)
            errors.append(fann.fann_test_data(net, validation))
        fann.fann_destroy(net)
        return float(min(errors)) * work.outputs / unit.error_scale**2

    yield Contender(work, train, len(epochs))


def _start(fann: ctypes.CDLL, work: Work) -> c_void_p:
    unit, weights = UNITS[work.unit], work.start()
    fann.fann_create_standard_array.restype = c_void_p
    net = c_void_p(fann.fann_create_standard_array(3, (c_uint * 3)(work.inputs, work.hidden, work.outputs)))
    fann.fann_set_train_error_function(net, ERRORFUNC_LINEAR)
    fann.fann_set_learning_rate(net, c_float(work.rate / unit.error_scale))
    for layer in (1, 2):
        fann.fann_set_activation_function_layer(net, unit.code, layer)
        fann.fann_set_activation_steepness_layer(net, c_float(unit.steepness), layer)
    # Neurons are numbered layer by layer, and each layer's bias comes last.
    first_source = 0
    for matrix in (weights.hidden_weights, weights.output_weights):
        first_target = first_source + matrix.shape[1]
        for (target, source), weight in np.ndenumerate(matrix):
            fann.fann_set_weight(net, first_source + source, first_target + target, c_float(float(weight)))
        first_source = first_target
    return net


def _as_data(fann: ctypes.CDLL, x: FloatArray, targets: FloatArray) -> c_void_p:
    data = c_void_p(fann.fann_create_train(len(x), x.shape[1] - 1, targets.shape[1]))
    layout = _Data.from_address(data.value or 0)
    for start, values in ((layout.input[0], x[:, :-1]), (layout.output[0], targets)):
        ctypes.memmove(start, values.tobytes(), values.nbytes)
    return data
