"""FANN, a C library for small nets."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from ctypes import c_float, c_uint, c_void_p
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.speed.single_peers import TIMED_ROW_EPOCHS
from mlpbench.speed.work import Contender, Work

# From fann_data.h.
TRAIN_INCREMENTAL, ERRORFUNC_LINEAR = 0, 0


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
