"""What every run keeps from epoch to epoch, whatever its method and its problem."""

from abc import ABC, abstractmethod

import numpy as np

from shuffled_sgd.kernels.own_methods import BudgetSpent
from shuffled_sgd.solver.curve import Curve, DeferredCurve
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem

_NO_LIMIT = 2**62


class State(ABC):
    """The iterates of runs that share their orders, in the layout of `problem.packed`."""

    def __init__(
        self, problem: Problem | FiniteSum, plan: Plan, start: np.ndarray, runs: int = 1
    ) -> None:
        self._problem, self._plan, self._runs = problem, plan, runs
        self.x = problem.packed(start, runs)
        self.accepted = self.x.copy()  # the end of the last epoch that did not diverge
        self.gradients = 0  # that each run has asked for
        self._sum, self._weight = np.zeros_like(self.x), 0.0  # their ratio is the average

    @abstractmethod
    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        """Make one epoch, with a step for each run. After `BudgetSpent`, x is as it was."""

    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None:
        """Add the last epoch to the average. `weight` is that of its end, among the epochs'."""
        if self._plan.average == "steps":
            self._sum += self._sum_over_steps(order, steps)
            self._weight += len(order)
        else:
            self._sum += weight * self.x
            self._weight += weight
        self.accepted[:] = self.x

    @abstractmethod
    def _sum_over_steps(self, order: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The sum of the iterates at which the last epoch took its gradients."""

    def average(self) -> np.ndarray:
        return self._sum / self._weight if self._weight else self.accepted.copy()

    def meets_tolerance(self) -> bool:
        """Whether the run may stop early. Only one that proves its gap can."""
        return False

    def objectives(self, x: np.ndarray) -> np.ndarray:
        return self._problem.objectives(x, self._runs)

    def finite_runs(self) -> np.ndarray:
        """For each run, whether its iterate is finite."""
        return np.isfinite([self.x.sum()])

    def curve(self, at_start: float) -> Curve:
        """A record of f for one run that starts here."""
        problem = self._problem
        if isinstance(problem, Problem) and DeferredCurve.is_faster(problem, self._plan.epochs):
            return DeferredCurve(problem, self.x, at_start)
        return Curve(self.objectives, at_start)

    def pair_signs(self, order: np.ndarray) -> np.ndarray:
        """What a balanced scheme asks of the run. It takes the gradient of each row in a pair."""
        self._count_gradients(2 * (len(order) // 2))
        return self._problem.pair_signs(order, self.x)

    @property
    def gradients_left(self) -> int:
        return min(self._plan.budget or _NO_LIMIT, _NO_LIMIT) - self.gradients

    def _count_gradients(self, count: int) -> None:
        """Call this before taking them, so that no run exceeds its budget."""
        self.gradients += count
        if self.gradients_left < 0:
            raise BudgetSpent
