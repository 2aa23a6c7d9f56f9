"""The drift of an order: how large its partial sums of gradients are, over a random order's."""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.inputs import checks
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.formulas import mean_tail_sums
from shuffled_sgd.theory.point import TermsAtPoint

SUSPICIOUS_DRIFT = 12.0  # a random order has 1 on average, and seldom more than 7
_EQUAL = 1e-12  # a variance this far below the gradients' size, for each row, is rounding


def drift(
    A: Any,
    y: Any,
    loss: str,
    order: ArrayLike | None = None,
    batch_size: int = 1,
    x: ArrayLike | None = None,
    *,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
) -> float:
    """The drift of an order: a warning sign that, unlike L̂, sees the labels.

    Parameters
    ----------
    A, y, loss, batch_size, intercept, scale, positive
        As in `sgd`. Ridge changes no drift.
    order : array-like, optional
        The rows as an epoch visits them, in place of the given order.
    x : array-like, optional
        The point at which the gradients are taken, in place of zero.

    Returns
    -------
    float
        Q_π of the centred gradients over its mean for random orders, which so have 1 on average.
        NaN for one batch or equal gradients, where all orders are alike, and on overflow.
    """
    options: dict[str, Any] = {"scale": scale, "positive": positive, "all_columns": x is not None}
    problem = Problem.of(A, y, loss, 0.0, intercept, **options)
    order, b = checks.order(order, problem.n), checks.batch_size(batch_size, problem.n)
    return drift_at(TermsAtPoint(problem, problem.point("x", x)), order, b)


def drift_at(at: TermsAtPoint, order: np.ndarray, b: int) -> float:
    n = len(order)
    if b == n or not at.in_range or at.variance <= _EQUAL * n * at.mean_square:
        return nan
    return at.tail_sums(order, b, centred=True) / mean_tail_sums(n, b, at.variance, 0.0)
