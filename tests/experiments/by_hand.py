"""Logistic regression on a small dense problem, without the library's solver or constants."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from shuffled_sgd.orders import permutation

_RNG = np.random.default_rng(3)
N = 24
A = _RNG.normal(0.4, 1, (N, 3)) * _RNG.uniform(0.5, 2, (N, 1))
Y = np.where(A @ [1, -1, 0.5] + 2 * _RNG.standard_normal(N) > 0, 1.0, -1.0)
L = 0.25  # the loss's constant
NORM = (A**2).sum(axis=1).max()


def f(x, A=A, y=Y, ridge=0.0):
    return np.logaddexp(0, -y * (A @ x)).mean() + ridge / 2 * x @ x


def gradients(x, A=A, y=Y, ridge=0.0):
    return -(y * expit(-y * (A @ x)))[:, None] * A + ridge * x


def minimiser(**data):
    found = minimize(
        lambda x: f(x, **data),
        np.zeros(data.get("A", A).shape[1]),
        jac=lambda x: gradients(x, **data).mean(axis=0),
        tol=1e-12,
    )
    return found.x


X_STAR = minimiser()
LEAST = f(X_STAR)


def reshuffled(seed, epochs):
    return [permutation(N, seed, k) for k in range(epochs)]


def run_seed(seed, run):
    return seed * 2**20 + run


def ends(orders, step, b=1, **data):
    """The start, and the iterate after each epoch."""
    points = [np.zeros(data.get("A", A).shape[1])]
    for order in orders:
        x = points[-1]
        for first in range(0, len(order), b):
            x = x - step / b * gradients(x, **data)[order[first : first + b]].sum(axis=0)
        points.append(x)
    return np.array(points)


def gaps(orders, step, b=1, **data):
    least = f(minimiser(**data), **data) if data else LEAST
    return np.array([f(x, **data) - least for x in ends(orders, step, b, **data)])
