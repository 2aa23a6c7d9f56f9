"""What the theorems need to know of f at one point u, and the drift of an order there."""

from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import times
from shuffled_sgd.kernels.gradients import tail_sums
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.formulas import mean_tail_sums

SUSPICIOUS_DRIFT = 12.0  # a random order has 1 on average, and seldom more than 7
# A variance below this share of Σ‖g_i‖² is only rounding error: the gradients are all equal.
_EQUAL = 1e-12


class _OutputGradients(NamedTuple):
    """The vectors duals[i]·a_i + shift, which are the gradients for one output."""

    duals: np.ndarray
    shift: np.ndarray
    rows_times_shift: np.ndarray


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
        self.mean_square = float(np.mean(self._dual_squares * problem.norms))  # of those gradients
        self.variance = max(self.mean_square - float(np.vdot(self._mean, self._mean)), 0.0)  # σ²

    @property
    def in_range(self) -> bool:
        """Whether the bounds' terms stay finite. Q_π can reach about n³ times `mean_square`."""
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
        return sum(
            tail_sums(rows, norms, each.duals, each.shift, each.rows_times_shift, order, b)
            for each in outputs
        )

    def drift(self, order: np.ndarray, b: int) -> float:
        """Q_π of the centred gradients over its mean for random orders. NaN if all are alike."""
        n = len(order)
        if b == n or not self.in_range or self.variance <= _EQUAL * n * self.mean_square:
            return nan
        return self.tail_sums(order, b, centred=True) / mean_tail_sums(n, b, self.variance, 0.0)

    @lazy
    def _uncentred(self) -> list[_OutputGradients]:
        return self._by_output(self.problem.ridge * self.u)

    @lazy
    def _centred(self) -> list[_OutputGradients]:
        return self._by_output(-self._mean)

    def _by_output(self, shift: np.ndarray) -> list[_OutputGradients]:
        """The gradients y_i a_i + shift, split by output, in contiguous arrays for the kernel."""
        shift = shift.reshape(len(shift), -1)
        rows_times_shift = times(self.problem.matrix, shift)
        return [
            _OutputGradients(
                duals=self._duals[:, output].copy(),
                shift=shift[:, output].copy(),
                rows_times_shift=rows_times_shift[:, output].copy(),
            )
            for output in range(shift.shape[1])
        ]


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
        Q_π of the centred gradients, divided by its mean over random orders. So a random order
        has a drift of 1 on average. It is NaN where all orders are alike, as with one batch or
        equal gradients, and on overflow.
    """
    problem = Problem.of(
        A, y, loss, intercept=intercept, scale=scale, positive=positive, all_columns=x is not None
    )
    order, b = checks.order(order, problem.n), checks.batch_size(batch_size, problem.n)
    return TermsAtPoint(problem, problem.point("x", x)).drift(order, b)
