"""inf f of a tiny problem with independent columns, in fractions or with 100 digits."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations, product

import numpy as np

LOSSES = {
    "squared": lambda z, t: (z - t) ** 2 / 2,
    "huber": lambda z, t: (z - t) ** 2 / 2 if abs(z - t) <= 1 else (2 * abs(z - t) - 1) / 2,
    "squared_hinge": lambda z, t: max(1 - t * z, 0) ** 2,
    "hinge": lambda z, t: max(1 - t * z, 0),
    "absolute": lambda z, t: abs(z - t),
    "logistic": lambda z, t: max(-t * z, 0) + (1 + (-abs(z)).exp()).ln(),
}
# On each piece of a loss, its slope is curvature·(z − t) + constant.
PIECES = {
    "squared": [(1, 0)],
    "huber": [(1, 0), (0, 1), (0, -1)],
    "squared_hinge": [(2, 0), (0, 0)],
}


def exactly(values, loss):
    return np.vectorize(Decimal if loss == "logistic" else Fraction, [object])(values)


def objective(A, y, loss, ridge, x):
    with localcontext(prec=100):
        return _objective(*(exactly(v, loss) for v in (A, y, x)), loss, exactly(ridge, loss)[()])


def infimum(A, y, loss, ridge):
    if loss == "logistic" and not ridge and (sum(_raised_margins(A, y), 0 * y) > 0).all():
        return Decimal(0)
    A, y, ridge = exactly(A, loss), exactly(y, loss), exactly(ridge, loss)[()]
    n, d = A.shape
    penalty = n * ridge * np.eye(d, dtype=object)
    if loss == "logistic":
        return _newton(A, y, ridge, penalty)
    if loss in PIECES:
        choices = (np.array(c, object).T for c in product(PIECES[loss], repeat=n))
        points = (_solve(A.T * h @ A + penalty, (h * y - c) @ A) for h, c in choices)
    else:
        points = (_solve(A[list(rows)], y[list(rows)]) for rows in combinations(range(n), d))
    return min(_objective(A, y, x, loss, ridge) for x in points if x is not None)


def recedes(A, y):
    """Whether a direction raises a margin and lowers none."""
    return bool(_raised_margins(A, y))


def _raised_margins(A, y):
    """Which margins rise along each edge of the cone of directions that lower none."""
    signed = exactly(A * y[:, None], "exact")
    unit = np.eye(A.shape[1], dtype=object) * Fraction(1)
    edges = (_solve(signed[list(rows)], unit[0]) for rows in _first_and_others(*A.shape))
    margins = (signed @ edge for edge in edges if edge is not None)
    return [each > 0 for each in margins if (each >= 0).all()]


def _first_and_others(n, d):
    return ((i, *rest) for i in range(n) for rest in combinations(range(n), d - 1) if i not in rest)


def _objective(A, y, x, loss, ridge):
    return sum(map(LOSSES[loss], A @ x, y)) / len(y) + ridge * (x @ x) / 2


def _solve(M, b):
    M = np.c_[M, b]
    for j in range(len(M)):
        pivot = j + np.argmax(abs(M[j:, j]))
        if not M[pivot, j]:
            return None
        M[[j, pivot]] = M[[pivot, j]]
        row = M[j] / M[j, j]
        M -= np.outer(M[:, j], row)
        M[j] = row
    return M[:, -1]


def _newton(A, y, ridge, penalty):
    with localcontext(prec=100):
        x = 0 * A[0]
        value = _objective(A, y, x, "logistic", ridge)
        for _ in range(500):
            wrong = np.array([1 / (1 + min(m, Decimal(10**5)).exp()) for m in y * (A @ x)])
            step = _solve(A.T * (wrong * (1 - wrong)) @ A + penalty, wrong * y @ A - penalty @ x)
            if step is None:
                return value
            while (lower := _objective(A, y, x + step, "logistic", ridge)) > value:
                step = step / 2
            while (further := _objective(A, y, x + 2 * step, "logistic", ridge)) < lower:
                step, lower = 2 * step, further
                if abs(A @ step).max() > 8:
                    break
            if value - lower < Decimal("1e-45"):
                return lower
            x, value = x + step, lower
    raise AssertionError("the oracle did not converge")
