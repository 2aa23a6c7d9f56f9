"""The `gradient` that a user's method gets if it is compiled with numba."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import overload_method

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.gradients import mean_gradient
from shuffled_sgd.kernels.jit import OPTIONS, kernel
from shuffled_sgd.kernels.outputs import Targets
from shuffled_sgd.kernels.rows import Rows

_BAD_ROWS = "gradient() needs a list of row numbers, from 0 to n - 1"
_BAD_POINT = "gradient() needs an x of the shape that the method was given"


class BudgetSpent(Exception):
    """A run has asked for more gradients than it has left."""


class CompiledProblem(NamedTuple):
    """In compiled code, this has the method `gradient(rows, x)`."""

    rows: Rows
    targets: Targets
    ridge: float
    shape: tuple[int, ...]  # of x
    gradients_left: np.ndarray  # one number, which `gradient` counts down


@overload_method(types.BaseNamedTuple, "gradient", jit_options=OPTIONS, strict=False)
def _gradient(problem: Any, rows: Any, x: Any) -> Any:
    if problem.instance_class is not CompiledProblem:
        return None
    if not _lists_integers(rows):
        raise TypingError(_BAD_ROWS)
    shape = problem[CompiledProblem._fields.index("shape")]
    if not isinstance(x, types.Array) or x.ndim != len(shape):
        raise TypingError(_BAD_POINT)

    def gradient(problem: Any, rows: Any, x: Any) -> np.ndarray:
        if x.shape != problem.shape:
            raise InputError(_BAD_POINT)
        if len(rows) == 0:
            raise InputError(_BAD_ROWS)
        for i in rows:
            if not 0 <= i < len(problem.targets.labels):
                raise InputError(_BAD_ROWS)
        problem.gradients_left[0] -= len(rows)
        if problem.gradients_left[0] < 0:
            raise BudgetSpent
        return mean_gradient(problem.rows, problem.targets, problem.ridge, rows, x)

    return gradient


def _lists_integers(kind: Any) -> bool:
    """Whether this type of numba's is a list, tuple, range or vector of whole numbers."""
    if not isinstance(kind, types.IterableType) or getattr(kind, "ndim", 1) != 1:
        return False
    return isinstance(kind.iterator_type.yield_type, types.Integer)


@njit  # not cached, since it holds the user's code
def call_with_gradient(
    method: Any, x: np.ndarray, order: np.ndarray, step: float, problem: Any, *others: Any
) -> Any:
    """Call the method. Only compiled code can bind `gradient` to the problem."""
    return method(x, order, step, problem.gradient, *others)


@kernel
def empty_state(x: np.ndarray) -> Any:
    """A dictionary from strings to arrays of the same type as x."""
    state = {"x": x}  # an entry tells numba the types
    state.clear()
    return state
