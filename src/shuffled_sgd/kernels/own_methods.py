"""The `gradient` that a user's method gets if it is compiled with numba."""

from typing import Any, NamedTuple

import numpy as np
from numba import extending, njit, types
from numba.core.errors import TypingError

from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.compiled_losses import derivative
from shuffled_sgd.kernels.gradients import mean_gradient
from shuffled_sgd.kernels.jit import OPTIONS, inline, kernel
from shuffled_sgd.kernels.outputs import Targets
from shuffled_sgd.kernels.references import Reference, dereference, reference_to
from shuffled_sgd.kernels.rows import Rows, add, dot, look_ahead

overload_method: Any = extending.overload_method  # whose type stubs lack its options

_BAD_ROWS = "gradient() needs a list of row numbers, from 0 to n - 1"
_BAD_POINT = "gradient() needs an x of the shape that the method was given"


class BudgetSpent(Exception):
    """A run has asked for more gradients than it has left."""


class GradientData(NamedTuple):
    """What `gradient` works on during one epoch."""

    rows: Rows
    targets: Targets
    ridge: float
    shape: tuple[int, ...]  # of x
    order: np.ndarray
    # Arrays of one number each, so that `gradient` can change them.
    position: np.ndarray  # in the order, of the row that the method probably asks for next
    gradients_left: np.ndarray


# Inlined, so that the compiler knows the result's length and vectorises the method's sums.
@overload_method(Reference, "gradient", jit_options=OPTIONS | {"forceinline": True}, strict=False)
def _gradient(reference: Any, rows: Any, x: Any) -> Any:
    if not _lists_integers(rows):
        raise TypingError(_BAD_ROWS)
    shape = reference.target[GradientData._fields.index("shape")]
    if not isinstance(x, types.Array) or x.ndim != len(shape):
        raise TypingError(_BAD_POINT)

    def of_scalar_loss(reference: Any, rows: Any, x: Any) -> np.ndarray:
        """`mean_gradient` in steps that count no references and allocate only the result."""
        _check_and_count(reference, len(rows), x)
        gradient = np.empty(len(x))
        _set_to_ridge_term(reference, x, gradient)
        for i in rows:
            _check_and_look_ahead(reference, np.intp(i))
            _add_loss_term(reference, np.intp(i), 1 / len(rows), x, gradient)
        return gradient

    def of_classes(reference: Any, rows: Any, x: Any) -> np.ndarray:
        _check_and_count(reference, len(rows), x)
        for i in rows:
            _check_and_look_ahead(reference, np.intp(i))
        data = dereference(reference)
        return mean_gradient(data.rows, data.targets, data.ridge, rows, x)

    return of_scalar_loss if x.ndim == 1 else of_classes


@inline
def _check_and_count(reference: Any, count: int, x: np.ndarray) -> None:
    data = dereference(reference)
    if x.shape != data.shape:
        raise InputError(_BAD_POINT)
    if count == 0:
        raise InputError(_BAD_ROWS)
    data.gradients_left[0] -= count
    if data.gradients_left[0] < 0:
        raise BudgetSpent


@inline
def _check_and_look_ahead(reference: Any, i: int) -> None:
    """While the method follows the order, prefetch the rows that come next in it."""
    data = dereference(reference)
    if not 0 <= i < len(data.targets.labels):
        raise InputError(_BAD_ROWS)
    position = data.position[0]
    if position < len(data.order) and data.order[position] == i:
        look_ahead(data.rows, data.targets.labels, data.order, position, 1)
        data.position[0] += 1


@inline
def _set_to_ridge_term(reference: Any, x: np.ndarray, gradient: np.ndarray) -> None:
    ridge = dereference(reference).ridge
    for j in range(len(x)):
        gradient[j] = ridge * x[j]


@inline
def _add_loss_term(
    reference: Any, i: int, share: float, x: np.ndarray, gradient: np.ndarray
) -> None:
    data = dereference(reference)
    loss, _, labels, weights, offsets = data.targets
    prediction = dot(data.rows, i, x) + (offsets[0] if len(offsets) else 0.0)
    weight = weights[i] if len(weights) else 1.0
    add(data.rows, i, share * weight * derivative(loss, prediction, labels[i]), gradient)


def _lists_integers(kind: Any) -> bool:
    """Whether this type of numba's is a list, tuple, range or vector of whole numbers."""
    if not isinstance(kind, types.IterableType) or getattr(kind, "ndim", 1) != 1:
        return False
    return isinstance(kind.iterator_type.yield_type, types.Integer)


@njit  # not cached, since it holds the user's code
def call_with_gradient(
    method: Any, x: np.ndarray, order: np.ndarray, step: float, data: GradientData, *others: Any
) -> Any:
    """Call the method. Only compiled code can bind `gradient` to its data."""
    return method(x, order, step, reference_to(data).gradient, *others)


@kernel
def empty_state(x: np.ndarray) -> Any:
    """A dictionary from strings to arrays of the same type as x."""
    state = {"x": x}  # an entry tells numba the types
    state.clear()
    return state
