"""An epoch of SVRG or SAGA, for one run or for many that share the order.

Both keep a table with an earlier dual of each row, and the mean gradient that those duals give.
Every step adds a multiple of that mean to x, and ridge shrinks x. So that a step touches only the
columns of its rows, the iterate is held as scale·x + shift·mean during the epoch.
"""

import numpy as np

from shuffled_sgd.kernels.epoch import any_too_small, rates_of_outputs
from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.outputs import Targets, move, predict, to_duals
from shuffled_sgd.kernels.rows import Rows, look_ahead

_TABLE_ROWS_AHEAD = 6
_NUMBERS_IN_CACHE_LINE = 8


@kernel
def fill_table(
    rows: Rows, targets: Targets, runs: int, x: np.ndarray, table: np.ndarray, mean: np.ndarray
) -> None:
    """Set the table to the duals at x, and `mean` to the full gradient without ridge."""
    mean[:] = 0.0
    for i in range(len(table)):
        predict(rows, i, x, table, i)
        to_duals(targets, i, x, table, i, runs)
        move(rows, i, table, i, mean)
    mean /= len(table)


@kernel
def _multiply_out(x: np.ndarray, mean: np.ndarray, scale: np.ndarray, shift: np.ndarray) -> None:
    """Make x the iterate itself."""
    columns, means = x.reshape((len(x), -1)), mean.reshape((len(x), -1))
    for j in range(len(x)):
        for output in range(len(scale)):
            columns[j, output] *= scale[output]
            columns[j, output] += shift[output] * means[j, output]
    scale[:] = 1.0
    shift[:] = 0.0


@kernel
def variance_reduced_epoch(
    rows: Rows,
    targets: Targets,
    ridge: float,
    order: np.ndarray,
    b: int,
    steps: np.ndarray,
    x: np.ndarray,
    table: np.ndarray,
    mean: np.ndarray,
    updates_table: bool,
) -> None:
    """x ← x − (η/b) Σ ((y_i − table_i)·a_i + mean + ridge·x) for each batch, in place.

    With `updates_table`, as in SAGA, the batch's duals then replace those in the table.
    """
    runs = 1 if x.ndim == 1 else len(steps)
    width = 1 if x.ndim == 1 else x.shape[-1]
    rates = rates_of_outputs(steps, b, targets.classes, width)
    scale, shift = np.ones(width), np.zeros(width)
    y, x_factors = np.zeros((b, width)), np.zeros((b, width))
    mean_products, mean_factors = np.zeros((1, width)), np.zeros((1, width))
    one_over_n = 1 / len(table)
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)

        # The duals, and how they differ from the table as it was before the batch.
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            predict(rows, i, x, y, slot)
            predict(rows, i, mean, mean_products, 0)
            look_ahead(rows, targets.labels, order, first + slot, 1)
            soon = order[np.uint64(min(first + slot + _TABLE_ROWS_AHEAD, len(order) - 1))]
            for output in range(0, width, _NUMBERS_IN_CACHE_LINE):
                prefetch(table, soon * width + output)
            prefetch(table, soon * width + width - 1)
            for output in range(width):
                y[slot, output] *= scale[output]
                y[slot, output] += shift[output] * mean_products[0, output]
            to_duals(targets, i, x, y, slot, runs)
            for output in range(width):
                x_factors[slot, output] = y[slot, output] - table[i, output]

        # The part of the step that moves all columns.
        for output in range(width):
            shrinkage = 1 - rates[output] * ridge * size
            scale[output] *= shrinkage
            shift[output] = shrinkage * shift[output] - rates[output] * size
        if ridge and any_too_small(scale, width):
            _multiply_out(x, mean, scale, shift)

        # The part along the rows.
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            if updates_table:
                for output in range(width):
                    mean_factors[0, output] = (y[slot, output] - table[i, output]) * one_over_n
                    table[i, output] = y[slot, output]
                move(rows, i, mean_factors, 0, mean)
            for output in range(width):
                # The second term keeps the change of the mean from changing the iterate.
                change = rates[output] * x_factors[slot, output]
                change += shift[output] * mean_factors[0, output]
                x_factors[slot, output] = -change / scale[output]
            move(rows, i, x_factors, slot, x)
    _multiply_out(x, mean, scale, shift)
