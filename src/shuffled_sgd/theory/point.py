"""What the theorems need to know of f at one point u: a minimiser, or any comparator."""

from math import sqrt

import numpy as np

from shuffled_sgd.inputs.matrix import times
from shuffled_sgd.kernels.gradients import tail_sums
from shuffled_sgd.kernels.rows import Rows
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.problem import Problem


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
        rows: Rows = self.problem.rows
        outputs = self._centred if centred else self._uncentred
        return sum(tail_sums(rows, self.problem.norms, *each, order, b) for each in outputs)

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
