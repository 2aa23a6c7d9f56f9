"""An epoch of SVRG or SAGA, for one run or for many that share the order.

Both keep a table with an earlier dual of each row, and the mean gradient that those duals give.
Every step adds a multiple of that mean to x, and ridge shrinks x. So that a step touches only the
columns of its rows, the iterate is held as scale·x + shift·mean during the epoch.
"""

import numpy as np

from shuffled_sgd.kernels.epoch import SMALLEST_SCALE
from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.outputs import Targets, add_offsets, move, predict, to_dual
from shuffled_sgd.kernels.rows import Rows, look_ahead


@kernel
def fill_table(
    rows: Rows, targets: Targets, runs: int, x: np.ndarray, table: np.ndarray, mean: np.ndarray
) -> None:
    """Set the table to the duals at x, and `mean` to the full gradient without ridge."""
    mean[:] = 0.0
    for i in range(len(table)):
        predict(rows, i, x, table, i)
        for run in range(runs):
            add_offsets(targets, table, i, run)
            to_dual(targets, i, x, table, i, run)
        move(rows, i, table, i, mean)
    mean /= len(table)


@kernel
def _write_out(
    x: np.ndarray, mean: np.ndarray, output: int, scale: np.ndarray, shift: np.ndarray
) -> None:
    """Make x the iterate itself, for one output."""
    columns, means = x.reshape((len(x), -1)), mean.reshape((len(x), -1))
    for j in range(len(x)):
        columns[j, output] = scale[output] * columns[j, output] + shift[output] * means[j, output]
    scale[output], shift[output] = 1.0, 0.0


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
    rates = np.zeros(width)
    for output in range(runs * targets.classes):
        rates[output] = steps[output // targets.classes] / b
    scale, shift = np.ones(width), np.zeros(width)
    y, x_factors = np.zeros((b, width)), np.zeros((b, width))
    mean_products, mean_factors = np.zeros((1, width)), np.zeros((1, width))
    one_over_n = 1 / len(table)
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)

        # The duals, and how they differ from the table as it was before the batch.
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            prefetch(table, i * width)
            prefetch(table, i * width + width - 1)
            predict(rows, i, x, y, slot)
            predict(rows, i, mean, mean_products, 0)
            look_ahead(rows, targets.labels, order, first + slot, 1)
            for output in range(width):
                y[slot, output] *= scale[output]
                y[slot, output] += shift[output] * mean_products[0, output]
            for run in range(runs):
                add_offsets(targets, y, slot, run)
                to_dual(targets, i, x, y, slot, run)
            for output in range(width):
                x_factors[slot, output] = y[slot, output] - table[i, output]

        # The part of the step that moves all columns.
        for output in range(width):
            shrinkage = 1 - rates[output] * ridge * size
            scale[output] *= shrinkage
            shift[output] = shrinkage * shift[output] - rates[output] * size
        if ridge:
            for output in range(width):
                if abs(scale[output]) < SMALLEST_SCALE:
                    _write_out(x, mean, output, scale, shift)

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

    columns, means = x.reshape((len(x), -1)), mean.reshape((len(x), -1))
    for j in range(len(x)):
        for output in range(width):
            columns[j, output] *= scale[output]
            columns[j, output] += shift[output] * means[j, output]
