"""The smoothing paper's plain MLP: its baseline, its auxiliary net, and MLP_ST's starting point."""

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.codes import standard_code
from mlpbench.training import backprop
from mlpbench.training.net import Fit, Net, Rows, Trial, Unit, random_net


def train_mlp(trial: Trial, n: int, output: Unit = "tanh", restart: int = 0, scans: int = 1) -> Fit:
    """A net of `n` tanh units. Each `restart` has its own initial weights and sample orders."""
    seed, code = trial.seed.child("mlp", n, restart), standard_code(trial.classes)
    start = random_net(trial, n, code.bits, ("tanh", output), seed)
    return backprop.train(start, trial, code.words, seed.child("order"), scans)


def classify(net: Net, x: FloatArray) -> IntArray:
    logits = backprop.logits(net, x)
    return (logits[:, 0] > 0).astype(int) if net.outputs == 1 else logits.argmax(axis=1)


def accuracy(net: Net, rows: Rows) -> float:
    return 100 * int((classify(net, rows.x) == rows.labels).sum()) / len(rows)
