"""Slow, obvious float64 twins of the trainers. Nothing here imports mlpbench."""

from dataclasses import dataclass

import numpy as np

UNITS = {
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "logistic": (lambda z: 1 / (1 + np.exp(-z)), lambda a: a * (1 - a)),
    "linear": (lambda z: z, np.ones_like),
}


@dataclass
class Net:
    first: np.ndarray  # [hidden, input + 1]
    second: np.ndarray  # [output, hidden + 1]
    hidden_unit: str
    output_unit: str

    def copy(self):
        return Net(self.first.astype(float), self.second.astype(float), self.hidden_unit, self.output_unit)

    def forward(self, x):
        hidden = UNITS[self.hidden_unit][0](x @ self.first[:, :-1].T + self.first[:, -1])
        return hidden, UNITS[self.output_unit][0](hidden @ self.second[:, :-1].T + self.second[:, -1])

    def squared_errors(self, x, targets):
        return ((targets - self.forward(x)[1]) ** 2).sum(axis=-1)

    def learn(self, x, target, rate):
        hidden, output = self.forward(x)
        delta = (target - output) * UNITS[self.output_unit][1](output)
        blame = delta @ self.second[:, :-1] * UNITS[self.hidden_unit][1](hidden)
        self.second += rate * np.outer(delta, np.append(hidden, 1))
        self.first += rate * np.outer(blame, np.append(x, 1))


@dataclass
class Committee:
    """Negative correlation learning. `train` takes it as it takes a net."""

    members: list[Net]
    coupling: float

    def copy(self):
        return Committee([net.copy() for net in self.members], self.coupling)

    def average(self, x):
        return np.mean([net.forward(x)[1] for net in self.members], axis=0)

    def squared_errors(self, x, targets):
        return ((targets - self.average(x)) ** 2).sum(axis=-1)

    def learn(self, x, target, rate):
        average = self.average(x)
        for net in self.members:
            output = net.forward(x)[1]
            error = (1 - self.coupling) * (output - target) + self.coupling * (average - target)
            net.learn(x, output - error, rate)


def train(start, x, targets, orders, rate, validate, patience=None, scans=1):
    """Returns the best epoch's net, that epoch, and every epoch's validation error."""
    net, best, best_epoch, errors = start.copy(), None, 0, []
    for epoch, order in enumerate(orders, start=1):
        before = net.squared_errors(x, targets)
        for scan in range(scans):
            for row in order:
                if scan == 0 or before[row] > scan * before.max() / scans:
                    net.learn(x[row], targets[row], rate)
        errors.append(validate(net))
        if errors[-1] < min(errors[:-1], default=np.inf):
            best, best_epoch = net.copy(), epoch
        if epoch - best_epoch == patience:
            break
    return best, best_epoch, errors


def shuffled(bits):
    """The inside-out Fisher-Yates shuffle, from the top 32 bits of each number."""
    order = []
    for row, number in enumerate(bits):
        order.append(row)
        other = (int(number) >> 32) * (row + 1) >> 32
        order[row], order[other] = order[other], order[row]
    return order


def scaled_digit(image, distorting):
    """Blow the cropped digit up until cells and half pixels divide it, then average."""
    rows, columns = np.flatnonzero(image.any(axis=1)), np.flatnonzero(image.any(axis=0))
    big = np.kron(image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], np.ones((16, 16)))
    if not distorting:
        big = np.pad(big, [((max(big.shape) - side) // 2,) * 2 for side in big.shape])
    return np.floor(big.reshape(8, len(big) // 8, 8, -1).mean(axis=(1, 3)) + 0.5).ravel()
