"""The kernel and the views that the strong committee's released records need."""

import numpy as np
import pytest

from mlpbench.kernels.activations import EXP_FLOOR
from mlpbench.kernels.softmax import ROWS_PER_DECAY
from mlpbench.methods.auto.released.views import fit_views
from mlpbench.seeds import Seed
from mlpbench.training import softmax
from mlpbench.training.net import Net
from mlpbench.training.orders import epoch_orders
from support import make_trial


def plain_forward(hidden_weights, output_weights, row):
    hidden = np.append(np.maximum(hidden_weights @ np.append(row, 1), 0), 1)
    logits = output_weights @ hidden
    odds = np.exp(logits - logits.max())
    return hidden, odds / odds.sum()


def plain_train(start, data, visits, descent, seed):
    hidden_weights, output_weights = start.hidden_weights.astype(float), start.output_weights.astype(float)
    share = min(1, softmax.USUAL_SQUARED_LENGTH / data.squared_length)
    for epoch, order in enumerate(np.concatenate(list(epoch_orders(seed, len(visits), descent.epochs, 1)))):
        rate = descent.rate * (1 - epoch / descent.epochs)
        for first in range(0, len(order), ROWS_PER_DECAY):
            rows = visits[order[first : first + ROWS_PER_DECAY]]
            for row in rows:
                hidden, probabilities = plain_forward(hidden_weights, output_weights, data.rows.x[row])
                delta = (np.eye(data.classes)[data.rows.labels[row]] - probabilities) * rate * data.weights[row]
                blame = (delta @ output_weights * (hidden > 0))[:-1]
                output_weights += np.outer(delta, hidden)
                hidden_weights += share * np.outer(blame, np.append(data.rows.x[row], 1))
            step = rate * len(rows) / len(order)
            lengths = np.linalg.norm(hidden_weights[:, :-1], axis=0) + 1e-15
            hidden_weights[:, :-1] *= np.maximum(1 - step * share * (descent.decay + descent.sparsity / lengths), 0)
            output_weights[:, :-1] *= 1 - step * descent.decay
    return hidden_weights, output_weights


@pytest.mark.parametrize(("rows", "inputs", "hidden", "classes"), [(41, 5, 7, 2), (150, 19, 64, 3), (70, 1, 17, 20)])
def test_the_kernel_follows_its_plain_twin(rows, inputs, hidden, classes):
    train = make_trial(rows, inputs, classes).train
    data = softmax.WeightedRows(train, classes, np.linspace(0.5, 1.5, rows, dtype=np.float32), float(inputs))
    start, visits = softmax.random_net(data, hidden, Seed(1)), np.r_[np.arange(3, rows), 5, 5]
    descent = softmax.Descent(4, 0.03, decay=1.0, sparsity=0.7)
    net = softmax.train(start, data, visits, descent, Seed(2))
    hidden_weights, output_weights = plain_train(start, data, visits, descent, Seed(2))
    assert np.abs(output_weights - start.output_weights).max() > 0.02
    np.testing.assert_allclose(net.hidden_weights, hidden_weights, atol=1e-4)
    np.testing.assert_allclose(net.output_weights, output_weights, atol=1e-4)
    expected = [plain_forward(hidden_weights, output_weights, row)[1] for row in train.x]
    np.testing.assert_allclose(softmax.probabilities(net, train.x), expected, atol=1e-4)


def test_the_softmax_is_exact_to_five_digits_over_its_whole_range():
    net = Net(np.array([[1, 0]], np.float32), np.array([[0, 0], [-1, 0]], np.float32), "relu", "softmax")
    x = np.linspace(0, -EXP_FLOOR, 6001, dtype=np.float32)
    np.testing.assert_allclose(softmax.probabilities(net, x[:, None])[:, 1], 1 / (1 + np.exp(x, dtype=float)), 2e-5)
    assert softmax.probabilities(net, np.array([[1e30]], np.float32))[0].tolist() == pytest.approx([1, 0])


def test_ramps_climb_between_quantiles_and_ignore_an_outlier():
    x = np.column_stack([np.r_[np.arange(120.0), 1e9], np.arange(121) % 2, np.ones(121)])
    views = fit_views(x)
    assert views["ramps"].sources.tolist() == [0] * 12 + [1]
    climbed = (views["ramps"](x) - views["ramps"](x[:1]))[:, :12].sum(axis=1)
    np.testing.assert_allclose(climbed[:111], np.arange(111) / 10, atol=1e-5)
    assert np.abs(views["scaled"](x)).max() <= 3
