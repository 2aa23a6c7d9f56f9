"""The state of runs of Algorithm 2 that share their orders and each pass over the data."""

import numpy as np

from shuffled_sgd.kernels.epoch import credit_rows, epoch
from shuffled_sgd.kernels.gradients import add_rows, pair_signs
from shuffled_sgd.solver.curve import Curve, DeferredCurve
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem


class Iterates:
    """`x` and `average()` are in the kernels' layout."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        self._problem, self._plan, self._runs = problem, plan, runs
        self.x = problem.packed(start, runs)
        self.kept = self.x.copy()  # the end of the last epoch that was accepted
        self._over_steps = plan.average == "steps"
        # The average is (sum + Σ credit_i·a_i) / total. Crediting the rows spares every step a
        # second update.
        self._sum, self._total = np.zeros_like(self.x), np.zeros(self.x[0].size)
        self._duals = np.empty((problem.n if self._over_steps else 0, self.x[0].size))
        self._credits = np.zeros_like(self._duals)
        self._run_of = np.arange(len(self._total)) // problem.outputs % runs  # each output

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        """One epoch, with a step for each run."""
        problem, b = self._problem, self._plan.b
        epoch(problem.rows, problem.targets, problem.ridge, order, b, steps, self.x, self._duals)

    def accept(self, order: np.ndarray, steps: np.ndarray) -> None:
        """Count the epoch that was just made in the average."""
        by_output = steps[self._run_of]
        if self._over_steps:
            b, ridge = self._plan.b, self._problem.ridge
            share = credit_rows(order, b, by_output / b, ridge, self._duals, self._credits)
            self._sum += share * self.kept
            self._total += len(order)
        else:
            self._sum += by_output * self.x
            self._total += by_output
        self.kept[:] = self.x

    def average(self) -> np.ndarray:
        if not self._total.any():
            return self.kept
        total = self._sum.copy()
        if self._over_steps:
            add_rows(self._problem.rows, self._credits, total)
        return total / self._total

    def objectives(self, x: np.ndarray) -> np.ndarray:
        return self._problem.objectives(x, self._runs)

    def curve(self, at_start: float) -> Curve:
        """A record of f for one run that starts here."""
        if DeferredCurve.pays(self._problem, self._plan.epochs):
            return DeferredCurve(self._problem, self.x, at_start)
        return Curve(self.objectives, at_start)

    def pair_signs(self, order: np.ndarray) -> np.ndarray:
        problem = self._problem
        return pair_signs(problem.rows, problem.targets, order, self.x, np.zeros_like(self.x))
