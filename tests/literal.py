"""The losses, the algorithm and the bounds' terms, taken literally and computed densely."""

from itertools import permutations

import numpy as np
from scipy.special import logsumexp

from shuffled_sgd.definitions.losses import LOSSES

FORMULAS = {
    "squared": lambda z, t: (z - t) ** 2 / 2,
    "logistic": lambda z, t: np.logaddexp(0, -t * z),
    "huber": lambda z, t: np.where(abs(z - t) <= 1, (z - t) ** 2 / 2, abs(z - t) - 0.5),
    "squared_hinge": lambda z, t: np.maximum(0, 1 - t * z) ** 2,
    "hinge": lambda z, t: np.maximum(0, 1 - t * z),
    "absolute": lambda z, t: abs(z - t),
    "softmax": lambda z, t: logsumexp(z, axis=1) - z[np.arange(len(t)), t.astype(int)],
}
SMOOTH = [name for name, loss in LOSSES.items() if loss.smooth]


def example(seed, n, loss, d=2):
    """Rows of uneven length, and labels that suit the loss."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, d)) * rng.uniform(0.3, 2, (n, 1))
    labels = {
        "real": rng.standard_normal(n),
        "binary": rng.permutation(np.resize([-1.0, 1.0], n)),
        "multiclass": rng.permutation(np.resize([0.0, 1.0, 2.0], n)),
    }
    return A, labels[LOSSES[loss].labels]


def all_orders(n):
    return [np.array(order) for order in permutations(range(n))]


class Literal:
    def __init__(self, A, y, loss, ridge=0.0, weights=1.0):
        self.A, self.y, self.loss, self.ridge = A, y, LOSSES[loss], ridge
        self.weights = np.broadcast_to(weights, len(y))
        self.classes = self.loss.labels == "multiclass"
        self.zero = np.zeros((A.shape[1], int(y.max()) + 1) if self.classes else A.shape[1])

    def f(self, x):
        losses = FORMULAS[self.loss.name](self.A @ x, self.y)
        return np.mean(self.weights * losses) + self.ridge / 2 * np.sum(x**2)

    def gradient(self, i, x):
        """The record's derivative is checked against FORMULAS in a test of its own."""
        z = self.A[i] @ x
        slope = self.loss.derivative(z, float(self.y[i]))
        dual = z if self.classes else slope
        return self.weights[i] * np.multiply.outer(self.A[i], dual) + self.ridge * x

    def gradients(self, x):
        return np.array([self.gradient(i, x).ravel() for i in range(len(self.y))])

    def run(self, orders, steps, b, x=None):
        """The epochs' ends, and the iterate at which each gradient is taken."""
        x, ends, visited = self.zero if x is None else x, [], []
        for order, step in zip(orders, np.resize(steps, len(orders)), strict=True):
            for first in range(0, len(order), b):
                visited += [x] * len(batch := order[first : first + b])
                x = x - step / b * sum(self.gradient(i, x) for i in batch)
            ends.append(x)
        return np.array(ends), np.array(visited)

    def at_average(self, orders, step, b, average):
        ends, visited = self.run(orders, step, b)
        return self.f({"epochs": ends, "steps": visited}[average].mean(axis=0))


def tail_sums(gradients, order, b):
    return sum((gradients[order[j:]].sum(axis=0) ** 2).sum() for j in range(0, len(order), b))


def balanced(gradients, order):
    front, back, total = [], [], 0
    for i, j in zip(order[::2], order[1::2], strict=False):
        difference = gradients[i] - gradients[j]
        if np.linalg.norm(total + difference) > np.linalg.norm(total - difference):
            i, j, difference = j, i, -difference
        front, back, total = [*front, i], [j, *back], total + difference
    return np.array([*front, *order[2 * len(front) :], *back])
