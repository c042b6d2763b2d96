"""Peers that train one net at a time: a plain Numba loop, FANN and scikit-learn."""

import ctypes
import ctypes.util
from collections.abc import Iterator

import numba
import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.speed.work import Contender, Work

TIMED_ROW_EPOCHS = 20_000

# From fann_data.h.
FANN_TRAIN_INCREMENTAL, FANN_ERRORFUNC_LINEAR = 0, 0
FANN_UNITS = {"logistic": 3, "tanh": 5}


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
    """The loop that anyone would write first, in float32 with fastmath. Returns the last validation error."""
    one, step = np.float32(1), np.float32(rate)
    units, inputs, outputs, train = len(first), x.shape[1], len(second), orders.shape[1]
    hidden, deltas, error = np.ones(units + 1, np.float32), np.zeros(outputs, np.float32), np.float32(0)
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
    return float(error / (len(x) - train))


def numba_contenders(work: Work) -> Iterator[Contender]:
    (x, targets), orders = work.arrays(), work.orders(TIMED_ROW_EPOCHS // work.train)

    def train() -> object:
        first, second = (
            work.weights(work.hidden, work.inputs + 1),
            work.weights(work.outputs, work.hidden + 1),
        )
        return plain_loop(first, second, x, targets, orders, work.rate, work.unit == "logistic")

    yield Contender(train, len(orders))


def fann_contenders(work: Work) -> Iterator[Contender]:
    """FANN does not shuffle, which is in its favour."""
    library = ctypes.util.find_library("floatfann")
    if library is None:
        raise ImportError("libfann")
    fann, pointer = ctypes.CDLL(library), ctypes.c_void_p
    fann.fann_create_standard_array.restype = fann.fann_create_train.restype = pointer
    net = pointer(fann.fann_create_standard_array(3, (ctypes.c_uint * 3)(work.inputs, work.hidden, work.outputs)))
    fann.fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL)
    fann.fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR)
    fann.fann_set_learning_rate(net, ctypes.c_float(work.rate))
    fann.fann_set_activation_function_hidden(net, FANN_UNITS[work.unit])
    fann.fann_set_activation_function_output(net, FANN_UNITS[work.unit])

    def as_fann_data(rows: slice) -> ctypes.c_void_p:
        x, targets = (array[rows] for array in work.arrays())
        data = pointer(fann.fann_create_train(len(x), work.inputs, work.outputs))
        layout = _FannData.from_address(data.value or 0)
        for start, values in ((layout.input[0], x[:, :-1]), (layout.output[0], targets)):
            ctypes.memmove(start, values.tobytes(), values.nbytes)
        return data

    train, validation = as_fann_data(slice(work.train)), as_fann_data(slice(work.train, None))
    epochs = TIMED_ROW_EPOCHS // work.train

    def run() -> None:
        for _ in range(epochs):
            fann.fann_train_epoch(net, train)
            fann.fann_test_data(net, validation)

    yield Contender(run, epochs)


class _FannData(ctypes.Structure):
    """struct fann_train_data, whose rows lie in one block of memory."""

    _fields_ = (
        ("errno", ctypes.c_int),
        ("error_log", ctypes.c_void_p),
        ("error_text", ctypes.c_char_p),
        ("shape", ctypes.c_uint * 3),
        ("input", ctypes.POINTER(ctypes.c_void_p)),
        ("output", ctypes.POINTER(ctypes.c_void_p)),
    )


def sklearn_contenders(work: Work) -> Iterator[Contender]:
    """Its regressor has the squared error, and a linear output."""
    from sklearn.neural_network import MLPRegressor

    x, targets = work.arrays()
    x, targets = x[:, :-1], targets[:, 0]
    settings = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "learning_rate_init": work.rate}
    net = MLPRegressor(hidden_layer_sizes=(work.hidden,), activation=work.unit, random_state=0, **settings)

    def epoch() -> object:
        return net.partial_fit(x[: work.train], targets[: work.train]).predict(x[work.train :])

    yield Contender(epoch, 1)
