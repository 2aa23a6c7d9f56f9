"""f(x) = (1/n) Σ f_i(x) + (ridge/2)‖x‖², for any functions f_i."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class FiniteSum:
    """A problem that is known only through two functions. Its methods mirror those of `Problem`."""

    n: int
    start: np.ndarray
    loss_gradient: Callable[[np.ndarray, np.ndarray], np.ndarray]  # the mean ∇f_i(x) of some rows
    loss_value: Callable[[np.ndarray], float]  # the mean f_i(x) of all rows
    ridge: float = 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.start.shape

    def objective(self, x: np.ndarray) -> float:
        penalty = self.ridge / 2 * np.vdot(x, x) if self.ridge else 0.0
        return float(self.loss_value(x) + penalty)

    def mean_gradient(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        gradient = self.loss_gradient(rows, x)
        return gradient + self.ridge * x if self.ridge else gradient

    def pair_signs(self, order: np.ndarray, x: np.ndarray) -> np.ndarray:
        running, plus = np.zeros_like(x), np.empty(len(order) // 2, bool)
        for pair in range(len(plus)):
            first = self.loss_gradient(order[[2 * pair]], x)
            second = self.loss_gradient(order[[2 * pair + 1]], x)
            plus[pair] = np.vdot(running, first - second) <= 0
            running += first - second if plus[pair] else second - first
        return plus

    # Runs on a finite sum cannot share their work, so a packed iterate is that of one run.

    def packed(self, x: np.ndarray, runs: int = 1) -> np.ndarray:
        assert runs == 1
        return np.array(x, np.float64)

    def unpacked(self, packed: np.ndarray) -> np.ndarray:
        return packed

    def objectives(self, packed: np.ndarray, runs: int) -> np.ndarray:
        return np.array([self.objective(packed)])
