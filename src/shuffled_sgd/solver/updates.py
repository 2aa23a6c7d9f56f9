"""Runs that call their method's `update`: a user's method, or any method on a finite sum."""

import inspect
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.own_methods import (
    BudgetSpent,
    GradientData,
    call_with_gradient,
    empty_state,
)
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.state import State


class UpdateIterates(State):
    """One run, which counts the gradients that the update asks for."""

    def __init__(
        self, problem: Problem | FiniteSum, plan: Plan, start: np.ndarray, runs: int = 1
    ) -> None:
        assert runs == 1
        super().__init__(problem, plan, start)
        self._update, self._epoch = plan.method.update, 0
        # Those after x, order, step and gradient.
        self._parameters = list(inspect.signature(self._update).parameters.values())[4:]
        self._own_state = empty_state(np.zeros(problem.shape)) if is_jitted(self._update) else {}
        self._visited = np.zeros(problem.shape)  # the sum of x over the epoch's gradients

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        problem, method = self._problem, self._plan.method
        x = problem.unpacked(self.x).copy()
        self._visited[:] = 0.0
        with method.naming_faults():
            try:
                end = self._call_update(x, order.copy(), float(steps[0]))
            except OverflowError:  # Python's own arithmetic raises where NumPy's gives infinity
                end = np.full(problem.shape, np.inf)
            if self.gradients_left < 0:  # the update caught the exception itself
                raise BudgetSpent
            if np.shape(end) != problem.shape or np.asarray(end).dtype.kind not in "fiu":
                found = f"shape {np.shape(end)}" if np.ndim(end) else repr(end)
                raise InputError(f"it must return the new x, of shape {problem.shape}, not {found}")
        self.x[:] = problem.packed(np.asarray(end))
        self._epoch += 1

    def _call_update(self, x: np.ndarray, order: np.ndarray, step: float) -> Any:
        problem, arguments = self._problem, self._optional_arguments()
        if not is_jitted(self._update) or isinstance(problem, FiniteSum):
            # A finite sum's gradient is a Python function, which compiled code cannot call.
            in_python = getattr(self._update, "py_func", self._update)
            return in_python(x, order, step, self._gradient, **arguments)
        left = np.array([self.gradients_left])
        data = GradientData(
            rows=problem.rows,
            targets=problem.targets,
            ridge=problem.ridge,
            shape=problem.shape,
            order=order.copy(),  # the method may write to its own
            position=np.zeros(1, np.int64),
            gradients_left=left,
        )
        by_position = [arguments.get(each.name, each.default) for each in self._parameters]
        end = call_with_gradient(self._update, x, order, step, data, *by_position)
        self._count_gradients(self.gradients_left - int(left[0]))
        return end

    def _optional_arguments(self) -> dict[str, Any]:
        """Those that the update asks for."""
        offered = {
            "state": self._own_state,
            "n": self._problem.n,
            "epoch": self._epoch,
            "batch_size": self._plan.b,
            "ridge": self._problem.ridge,
        }
        if self._plan.method.beta is not None:
            offered["beta"] = self._plan.method.beta
        return {each.name: offered[each.name] for each in self._parameters if each.name in offered}

    def _gradient(self, rows: ArrayLike, x: ArrayLike) -> np.ndarray:
        """The mean gradient of these rows, with ridge."""
        problem, point = self._problem, np.asarray(x, np.float64)
        if point.shape != problem.shape:
            raise InputError(f"gradient() needs an x of shape {problem.shape}, not {point.shape}")
        chosen = _row_numbers(rows, problem.n)
        self._count_gradients(len(chosen))
        if self._plan.average == "steps":
            self._visited += len(chosen) * point
        return problem.mean_gradient(chosen, point)

    def _sum_over_steps(self, order: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return self._visited


def _row_numbers(rows: ArrayLike, n: int) -> np.ndarray:
    chosen = np.asarray(rows)
    if chosen.ndim == 1 and chosen.size and chosen.dtype.kind in "iu":
        numbers = chosen.tolist()  # for a few rows, Python's min and max are the faster
        if min(numbers) >= 0 and max(numbers) < n:
            return chosen.astype(np.int64)
    raise InputError(f"gradient() needs a list of row numbers, from 0 to {n - 1}")
