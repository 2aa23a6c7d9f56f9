"""The built-in methods on linear predictors, where an epoch costs O(non-zeros + d)."""

import numpy as np

from shuffled_sgd.definitions.methods import nasg_factor
from shuffled_sgd.kernels.momentum import matrix_powers, momentum_steps
from shuffled_sgd.kernels.variance_reduced import fill_table, variance_reduced_epoch
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem

_SHORTEST_STRETCH = 1024  # steps, so that the calls from Python take little of the time


class MomentumIterates(Iterates):
    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        super().__init__(problem, plan, start, runs)
        self._carried = problem.packed_zeros(runs)  # β times the velocity

    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        b = self._plan.b
        in_full_batches = len(order) // b * b
        self._take_steps(order[:in_full_batches], steps, size=b)
        if len(last_batch := order[in_full_batches:]):
            self._take_steps(last_batch, steps, size=len(last_batch))

    def _take_steps(self, order: np.ndarray, steps: np.ndarray, size: int) -> None:
        """Take the steps of batches that all have `size` rows, and so the same share of ridge."""
        problem, b = self._problem, self._plan.b
        # A call of the kernel ends with all d columns, and needs a power for each of its steps.
        # In stretches of d/4 steps, that costs four columns a step and as much memory as x.
        stretch = min(max(len(self.x) // 4, _SHORTEST_STRETCH), len(order) // size)
        powers = matrix_powers(
            steps=steps[self._run_of_output],
            beta=self._plan.method.beta,
            ridge=problem.ridge * size / b,
            highest=stretch,
        )
        for first in range(0, len(order), stretch * b):
            momentum_steps(
                rows=problem.rows,
                targets=problem.targets,
                runs=self._runs,
                order=order[first : first + stretch * b],
                b=b,
                powers=powers,
                x=self.x,
                carried=self._carried,
            )


class NasgIterates(Iterates):
    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        super().__init__(problem, plan, start, runs)
        self._previous, self._epoch = self.x.copy(), 0

    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        last_move = self.x - self._previous
        self._previous[:] = self.x
        self.x += nasg_factor(self._epoch) * last_move
        self._sgd_epoch(order, steps)
        self._epoch += 1


class _VarianceReducedIterates(Iterates):
    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        super().__init__(problem, plan, start, runs)
        self._table = np.zeros((problem.n, self._width))  # an earlier dual of each row
        self._mean = problem.packed_zeros(runs)  # (1/n) Σ table_i·a_i

    def _epoch_with_table(self, order: np.ndarray, steps: np.ndarray, updates_table: bool) -> None:
        problem = self._problem
        variance_reduced_epoch(
            rows=problem.rows,
            targets=problem.targets,
            ridge=problem.ridge,
            order=order,
            b=self._plan.b,
            steps=steps,
            x=self.x,
            table=self._table,
            mean=self._mean,
            updates_table=updates_table,
        )


class SvrgIterates(_VarianceReducedIterates):
    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        problem = self._problem
        fill_table(problem.rows, problem.targets, self._runs, self.x, self._table, self._mean)
        self._epoch_with_table(order, steps, updates_table=False)


class SagaIterates(_VarianceReducedIterates):
    def _update(self, order: np.ndarray, steps: np.ndarray) -> None:
        self._epoch_with_table(order, steps, updates_table=True)


# By `Method.family`. A method that is not listed runs its record's `update`.
WITH_KERNELS: dict[str, type[Iterates]] = {
    "sgd": Iterates,
    "momentum": MomentumIterates,
    "nasg": NasgIterates,
    "svrg": SvrgIterates,
    "saga": SagaIterates,
}
