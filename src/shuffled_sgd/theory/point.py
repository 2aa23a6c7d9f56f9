"""What the theorems need to know of f at one point u, and the drift of an order there."""

from math import nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import times
from shuffled_sgd.kernels.gradients import tail_sums
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.formulas import mean_tail_sums

SUSPICIOUS_DRIFT = 12.0  # a random order has 1 on average, and seldom more than 7
_EQUAL = 1e-12  # a variance this far below the gradients' size, for each row, is rounding


class TermsAtPoint:
    """f(u), the distance of u from the start at zero, and the g_i = ∇f_i(u) with their mean ḡ."""

    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, u: np.ndarray) -> None:
        self.problem, self.u = problem, u
        self.value, self._gradient, self._duals = problem.evaluate(u)
        self.distance = float(np.linalg.norm(u))  # D
        self.gradient_norm = float(np.linalg.norm(self._gradient))  # ‖ḡ‖
        # Ridge adds the same to every g_i, so the variance is that of the losses' gradients.
        self._mean = self._gradient - problem.ridge * u
        self._dual_squares = np.einsum("ij,ij->i", self._duals, self._duals)
        self.mean_square = float(np.mean(self._dual_squares * problem.norms))
        self.variance = max(self.mean_square - float(np.vdot(self._mean, self._mean)), 0.0)  # σ²

    @property
    def in_range(self) -> bool:
        """Whether sums over the orders stay finite."""
        largest = self.value + self.distance * self.distance + self.problem.n**3 * self.mean_square
        return bool(np.isfinite(largest))

    @lazy
    def squared_gradient_norms(self) -> np.ndarray:
        """The ‖g_i‖²."""
        problem = self.problem
        squares = self._dual_squares * problem.norms + (problem.ridge * self.distance) ** 2
        if problem.ridge:
            predictions = times(problem.matrix, self.u).reshape(self._duals.shape)
            squares += 2 * problem.ridge * np.einsum("ij,ij->i", self._duals, predictions)
        return np.maximum(squares, 0)

    @lazy
    def scaled_duals(self) -> list[np.ndarray]:
        """The y_i/√L_i of each output."""
        constants = self.problem.row_constants
        return list(self._duals.T / np.sqrt(np.where(constants > 0, constants, 1.0)))

    @lazy
    def squared_dual_norm(self) -> float:
        """Σ ‖y_i‖²/L_i, where ridge counts as a part of the linear predictor."""
        of_ridge = self.problem.n * (sqrt(self.problem.ridge) * self.distance) ** 2
        return float(np.square(self.scaled_duals).sum()) + of_ridge

    def tail_sums(self, order: np.ndarray, b: int, centred: bool = False) -> float:
        """Q_π: the sum over the batches of ‖Σ g_i‖², or ‖Σ (g_i − ḡ)‖², from that batch on."""
        rows, norms = self.problem.rows, self.problem.norms
        outputs = self._centred if centred else self._uncentred
        return sum(tail_sums(rows, norms, *each, order, b) for each in outputs)

    def drift(self, order: np.ndarray, b: int) -> float:
        n = len(order)
        if b == n or not self.in_range or self.variance <= _EQUAL * n * self.mean_square:
            return nan
        return self.tail_sums(order, b, centred=True) / mean_tail_sums(n, b, self.variance, 0.0)

    @lazy
    def _uncentred(self) -> list[list[np.ndarray]]:
        return self._by_output(self.problem.ridge * self.u)

    @lazy
    def _centred(self) -> list[list[np.ndarray]]:
        return self._by_output(-self._mean)

    def _by_output(self, shift: np.ndarray) -> list[list[np.ndarray]]:
        """For gradients y_i a_i + shift: the y_i, the shift and the a_iᵀshift of each output."""
        shift = shift.reshape(len(shift), -1)
        parts = self._duals.T, shift.T, times(self.problem.matrix, shift).T
        return [[np.array(part) for part in each] for each in zip(*parts, strict=True)]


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
    return TermsAtPoint(problem, problem.point("x", x)).drift(order, b)
