"""SGD with momentum, for one run or for many that share the order.

Let `carried` be β times the velocity. A step adds the batch's gradient, without ridge, to
`carried`. It then multiplies each column's pair (x_j, carried_j) by one 2 × 2 matrix M. A column
that no row needs can therefore wait, and make up k steps later with a single product by Mᵏ.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from shuffled_sgd.kernels.intrinsics import (
    LANES,
    add_scaled,
    load_lanes,
    multiply_lanes,
    store_lanes,
)
from shuffled_sgd.kernels.jit import INLINE, inline, kernel
from shuffled_sgd.kernels.outputs import Targets, move, predict, to_duals
from shuffled_sgd.kernels.rows import Rows, entry, look_ahead, span

_NEGLIGIBLE = 1e-150  # smaller entries of Mᵏ become zero, since subnormal numbers are slow


@kernel
def matrix_powers(steps: np.ndarray, beta: float, ridge: float, highest: int) -> np.ndarray:
    """M⁰ to M^highest for each output's step, with the axes power, row, column and output."""
    powers = np.zeros((highest + 1, 2, 2, len(steps)))
    for output in range(len(steps)):
        powers[0, 0, 0, output] = powers[0, 1, 1, output] = 1.0
    for k in range(highest):
        for column in range(2):
            for output in range(len(steps)):
                x, carried = powers[k, 0, column, output], powers[k, 1, column, output]
                velocity = carried + ridge * x
                powers[k + 1, 0, column, output] = _or_zero(x - steps[output] * velocity)
                powers[k + 1, 1, column, output] = _or_zero(beta * velocity)
    return powers


@inline
def _or_zero(number: float) -> float:
    return 0.0 if abs(number) < _NEGLIGIBLE else number


def _catch_up(powers: np.ndarray, k: int, j: int, x: np.ndarray, carried: np.ndarray) -> None:
    """Multiply column j's pair by Mᵏ."""
    raise NotImplementedError("for compiled code only")


@overload(_catch_up, jit_options=INLINE, strict=False)
def _catch_up_for_layout(powers: Any, k: Any, j: Any, x: Any, carried: Any) -> Any:
    def one(powers: Any, k: Any, j: Any, x: Any, carried: Any) -> None:
        old_x, old_carried = x[j], carried[j]
        x[j] = powers[k, 0, 0, 0] * old_x + powers[k, 0, 1, 0] * old_carried
        carried[j] = powers[k, 1, 0, 0] * old_x + powers[k, 1, 1, 0] * old_carried

    def many(powers: Any, k: Any, j: Any, x: Any, carried: Any) -> None:
        blocks = x.shape[1] // LANES
        for block in range(blocks):
            at = np.intp(j) * blocks + block
            old_x, old_carried = load_lanes(x, at), load_lanes(carried, at)
            for row in range(2):
                first = (4 * np.intp(k) + 2 * row) * blocks + block
                from_x = multiply_lanes(load_lanes(powers, first), old_x)
                from_carried = multiply_lanes(load_lanes(powers, first + blocks), old_carried)
                store_lanes(carried if row else x, at, add_scaled(from_x, 1.0, from_carried))

    return one if x.ndim == 1 else many


@kernel
def momentum_steps(
    rows: Rows,
    targets: Targets,
    runs: int,
    order: np.ndarray,
    b: int,
    powers: np.ndarray,
    x: np.ndarray,
    carried: np.ndarray,
) -> None:
    """Take a step for each batch of `order`, in place. `powers` must reach the number of steps."""
    width = 1 if x.ndim == 1 else x.shape[-1]
    y = np.zeros((b, width))
    steps_taken, steps_of_column = np.uint64(0), np.zeros(len(x), np.uint64)
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            for k in range(*span(rows, i)):
                j = entry(rows, i, k)[0]
                _catch_up(powers, steps_taken - steps_of_column[j], j, x, carried)
                steps_of_column[j] = steps_taken
            predict(rows, i, x, y, slot)
            look_ahead(rows, targets.labels, order, first + slot, 1)
            to_duals(targets, i, x, y, slot, runs)
            for output in range(width):
                y[slot, output] *= 1 / b
            move(rows, i, y, slot, carried)
        steps_taken += np.uint64(1)
    for column in range(len(x)):
        _catch_up(powers, steps_taken - steps_of_column[column], column, x, carried)
