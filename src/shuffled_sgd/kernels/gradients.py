"""Passes over the rows at one point. The gradient of ℓ_i is its dual y_i times a_i."""

from typing import Any

import numpy as np

from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.outputs import Targets, add_offsets, loss_at, move, predict, to_dual
from shuffled_sgd.kernels.rows import Rows, add, look_ahead


@kernel
def mean_loss(
    rows: Rows, targets: Targets, runs: int, x: np.ndarray, duals: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """(1/n) Σ ℓ_i(a_iᵀx) for each run.

    Unless `duals` has no rows, it gets the y_i, and Σ y_i a_i is added to `total`.
    """
    n = len(targets.labels)
    losses = np.zeros(runs)
    z = duals if len(duals) else np.empty((1, duals.shape[1]))
    for i in range(n):
        slot = i if len(duals) else 0
        predict(rows, i, x, z, slot)
        for run in range(runs):
            add_offsets(targets, z, slot, run)
            losses[run] += loss_at(targets, i, x, z, slot, run)
            if len(duals):
                to_dual(targets, i, x, z, slot, run)
        if len(duals):
            move(rows, i, z, slot, total)
    return losses / n


@kernel
def mean_gradient(
    rows: Rows, targets: Targets, ridge: float, chosen: Any, x: np.ndarray
) -> np.ndarray:
    """The mean ∇f_i(x) of the chosen rows, with ridge. Neither x nor the result has padding."""
    if x.ndim == 1:
        gradient = _mean_loss_gradient(rows, targets, chosen, x)
        if ridge:
            for j in range(len(x)):
                gradient[j] += ridge * x[j]
        return gradient
    d, classes = x.shape
    padded = np.zeros((d, (classes + LANES - 1) // LANES * LANES))
    for j, c in np.ndindex(d, classes):
        padded[j, c] = x[j, c]
    return _mean_loss_gradient(rows, targets, chosen, padded)[:, :classes] + ridge * x


@kernel
def _mean_loss_gradient(rows: Rows, targets: Targets, chosen: Any, x: np.ndarray) -> np.ndarray:
    gradient = np.zeros(x.shape)
    dual = np.empty((1, 1 if x.ndim == 1 else x.shape[-1]))
    for row in chosen:
        i: Any = np.intp(row)
        predict(rows, i, x, dual, 0)
        add_offsets(targets, dual, 0, 0)
        to_dual(targets, i, x, dual, 0, 0)
        for output in range(dual.shape[1]):
            dual[0, output] /= len(chosen)
        move(rows, i, dual, 0, gradient)
    return gradient


@kernel
def add_rows(rows: Rows, factors: np.ndarray, total: np.ndarray) -> None:
    """total += Σ factors[i]·a_i."""
    for i in range(len(factors)):
        move(rows, i, factors, i, total)


@kernel
def tail_sums(
    rows: Rows,
    norms: np.ndarray,
    duals: np.ndarray,
    shift: np.ndarray,
    shift_products: np.ndarray,
    order: np.ndarray,
    b: int,
) -> float:
    """Q_π: the sum over the batches of ‖Σ (y_i a_i + shift)‖², from that batch to the last.

    With the ‖a_i‖² in `norms` and the a_iᵀshift in `shift_products`, no row touches all d entries.
    """
    running, shift_square = np.zeros(len(shift)), np.sum(shift**2)
    square = product = total = 0.0  # ‖running‖², runningᵀshift, and Q_π so far
    for p in range(len(order) - 1, -1, -1):
        look_ahead(rows, duals, order, p, -1)
        i = order[p]
        overlap, _ = add(rows, i, duals[i], running)
        square += duals[i] * (2 * overlap + duals[i] * norms[i])
        product += duals[i] * shift_products[i]
        if p % b == 0:
            count = float(len(order) - p)
            total += max(square + 2 * count * product + count**2 * shift_square, 0.0)
    return total


@kernel
def pair_signs(
    rows: Rows, targets: Targets, order: np.ndarray, x: np.ndarray, running: np.ndarray
) -> np.ndarray:
    """For each pair of rows in the order, whether its difference of gradients gets a plus sign.

    Each sign keeps the running sum of the signed differences as short as it can. `running` holds
    that sum, and starts as zeros in the shape of x.
    """
    width = 1 if x.ndim == 1 else x.shape[-1]
    y, overlap = np.empty((2, width)), np.empty((1, width))
    plus = np.empty(len(order) // 2, np.bool_)
    for pair in range(len(plus)):
        product = 0.0
        for slot in range(2):
            look_ahead(rows, targets.labels, order, 2 * pair + slot, 1)
            i = order[2 * pair + slot]
            predict(rows, i, x, y, slot)
            add_offsets(targets, y, slot, 0)
            to_dual(targets, i, x, y, slot, 0)
            predict(rows, i, running, overlap, 0)
            sign = 1 - 2 * slot  # the difference is the first row's gradient less the second's
            for output in range(width):
                product += sign * y[slot, output] * overlap[0, output]
        plus[pair] = product <= 0
        for slot in range(2):
            sign = (1 - 2 * slot) * (1 if plus[pair] else -1)
            for output in range(width):
                y[slot, output] *= sign
            move(rows, order[2 * pair + slot], y, slot, running)
    return plus
