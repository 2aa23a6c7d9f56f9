"""The state of runs of Algorithm 2 that share their orders and each pass over the data."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.epoch import epoch, sum_of_iterates
from shuffled_sgd.kernels.gradients import add_rows, pair_signs, sum_of_gradients
from shuffled_sgd.solver.curve import Curve, DeferredCurve
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem


class Iterates:
    """`x` and `average()` are in the kernels' layout."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        self._problem, self._plan, self._runs = problem, plan, runs
        self.x = problem.packed(start, runs)
        self.accepted = self.x.copy()  # the end of the last epoch that did not diverge
        self._over_steps = plan.average == "steps"
        # The average is (sum + Σ coefficient_i·a_i) / weight. Keeping a coefficient for each row
        # spares every step a second update of x.
        self._sum, self._weight = np.zeros_like(self.x), 0.0
        outputs = self.x[0].size
        self._duals = np.empty((problem.n if self._over_steps else 0, outputs))
        self._coefficients = np.zeros_like(self._duals)
        self._run_of_output = np.arange(outputs) // problem.outputs % runs

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        """One epoch, with a step for each run."""
        self._epoch(order, steps, None, 0.0)

    def _epoch(
        self, order: np.ndarray, steps: np.ndarray, mean_duals: np.ndarray | None, share: float
    ) -> None:
        problem = self._problem
        data = problem.rows, problem.targets, problem.ridge
        epoch(*data, order, self._plan.b, steps, self.x, self._duals, mean_duals, share)

    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None:
        """Add the last epoch to the average. `weight` is that of its end, among the epochs'."""
        if self._over_steps:
            b, ridge = self._plan.b, self._problem.ridge
            rates = steps[self._run_of_output] / b
            of_start = sum_of_iterates(order, b, rates, ridge, self._duals, self._coefficients)
            self._sum += of_start * self.accepted
            self._weight += len(order)
        else:
            self._sum += weight * self.x
            self._weight += weight
        self.accepted[:] = self.x

    def meets_tolerance(self) -> bool:
        """Whether the run may stop early. Only one that proves its gap can."""
        return False

    def average(self) -> np.ndarray:
        if not self._weight:
            return self.accepted
        total = self._sum.copy()
        if self._over_steps:
            add_rows(self._problem.rows, self._coefficients, total)
        return total / self._weight

    def objectives(self, x: np.ndarray) -> np.ndarray:
        return self._problem.objectives(x, self._runs)

    def curve(self, at_start: float) -> Curve:
        """A record of f for one run that starts here."""
        if DeferredCurve.is_faster(self._problem, self._plan.epochs):
            return DeferredCurve(self._problem, self.x, at_start)
        return Curve(self.objectives, at_start)

    def pair_signs(self, order: np.ndarray) -> np.ndarray:
        problem = self._problem
        return pair_signs(problem.rows, problem.targets, order, self.x, np.zeros_like(self.x))


class MethodIterates(Iterates):
    """One run of a user's `plan.method`. It hides its steps, so only epochs' ends are averaged."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray, runs: int = 1) -> None:
        assert plan.method is not None and plan.average != "steps" and runs == 1
        super().__init__(problem, plan, start)
        self._method, self._epochs = plan.method, count()
        self._state: dict[object, object] = {}  # the function's own, for the whole run

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        problem = self._problem
        end = self._method(
            problem.unpacked(self.x).copy(),
            order.copy(),
            float(steps[0]),
            self._gradient,
            state=self._state,
            n=problem.n,
            epoch=next(self._epochs),
            batch_size=self._plan.b,
        )
        self.x[:] = problem.packed(end)

    def _gradient(self, rows: Sequence[int], x: ArrayLike) -> np.ndarray:
        """The mean gradient of these rows, with ridge."""
        problem, chosen, point = self._problem, np.asarray(rows), np.asarray(x, np.float64)
        if point.shape != problem.shape:
            raise InputError(f"gradient() needs an x of shape {problem.shape}, not {point.shape}")
        total = np.zeros_like(self.x)
        numbers = chosen.ndim == 1 and chosen.size and chosen.dtype.kind in "iu"
        if not numbers or not sum_of_gradients(
            problem.rows, problem.targets, chosen.astype(np.int64), problem.packed(point), total
        ):
            raise InputError(f"gradient() needs a list of row numbers, from 0 to {problem.n - 1}")
        mean = problem.unpacked(total) / len(chosen)
        return mean + problem.ridge * point if problem.ridge else mean
