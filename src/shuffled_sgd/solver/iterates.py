"""Runs of the paper's Algorithm 2 that share their orders and each pass over the data."""

import numpy as np

from shuffled_sgd.kernels.epoch import epoch, sum_of_iterates
from shuffled_sgd.kernels.gradients import add_rows
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.state import State


class Iterates(State):
    """SGD on linear predictors."""

    _problem: Problem

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        super().__init__(problem, plan, start, runs)
        self._width = self.x[0].size  # the outputs of all runs, and the padding
        self._run_of_output = np.arange(self._width) // problem.outputs % runs
        # The average over all steps is (sum + Σ coefficient_i·a_i) / weight. Keeping a
        # coefficient for each row spares every step a second update of x.
        self._duals = np.empty((problem.n if plan.average == "steps" else 0, self._width))
        self._coefficients = np.zeros_like(self._duals)

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        self._count_gradients(self._plan.gradients_per_epoch)
        self._update(order, steps)

    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        """The epoch itself, which other methods replace."""
        self._sgd_epoch(order, steps)

    def _sgd_epoch(
        self,
        order: np.ndarray,
        steps: np.ndarray,
        mean_duals: np.ndarray | None = None,
        share: float = 0.0,
    ) -> None:
        problem = self._problem
        epoch(
            rows=problem.rows,
            targets=problem.targets,
            ridge=problem.ridge,
            order=order,
            b=self._plan.b,
            steps=steps,
            x=self.x,
            duals=self._duals,
            mean_duals=mean_duals,
            share=share,
        )

    def _sum_over_steps(self, order: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The multiple of the epoch's start. The multiples of the rows go to the coefficients."""
        b, ridge = self._plan.b, self._problem.ridge
        rates = steps[self._run_of_output] / b
        of_start = sum_of_iterates(order, b, rates, ridge, self._duals, self._coefficients)
        return of_start * self.accepted

    def average(self) -> np.ndarray:
        if self._plan.average != "steps" or not self._weight:
            return super().average()
        total = self._sum.copy()
        add_rows(self._problem.rows, self._coefficients, total)
        return total / self._weight

    def finite_runs(self) -> np.ndarray:
        sums = np.ravel(self.x.sum(axis=0))[: self._runs * self._problem.outputs]
        return np.isfinite(sums.reshape(self._runs, -1).sum(axis=1))
