"""A run in which a user's function makes each epoch, in place of SGD."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.gradients import sum_of_gradients
from shuffled_sgd.solver.iterates import Iterates
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem


class MethodIterates(Iterates):
    """One run of `plan.method`. That hides its steps, so only the epochs' ends can be averaged."""

    def __init__(self, problem: Problem, plan: Plan, start: np.ndarray) -> None:
        assert plan.method is not None and plan.average != "steps"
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
