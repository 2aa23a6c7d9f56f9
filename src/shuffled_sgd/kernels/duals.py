"""Passes over all rows for the lower bound of solver/dual_bound.py, for one run.

A dual carries its row's weight, as in the other kernels. `duals` has a column for each class, and
no padding.
"""

import numpy as np

from shuffled_sgd.kernels import compiled_losses as losses
from shuffled_sgd.kernels.jit import inline, kernel
from shuffled_sgd.kernels.outputs import Targets, add_offsets, loss_at, move, predict, to_dual
from shuffled_sgd.kernels.rows import Rows


@inline
def _weight(targets: Targets, i: int) -> float:
    return targets.weights[i] if len(targets.weights) else 1.0


@inline
def _conjugate_at(targets: Targets, i: int, x: np.ndarray, y: np.ndarray) -> float:
    """ℓ_i* of y[0], after moving y[0] into its domain, which rounding may have left."""
    loss, t, weight = targets.loss, targets.labels[i], _weight(targets, i)
    if x.ndim == 1:
        dual = losses.nearest_dual(loss, y[0, 0] / weight if weight else 0.0, t)
        y[0, 0] = weight * dual
        return weight * losses.conjugate(loss, dual, t)
    own = y[0, : targets.classes]
    for c in range(len(own)):
        own[c] = own[c] / weight if weight else 0.0
    losses.nearest_dual_of_classes(loss, own, t)
    conjugate = losses.conjugate_of_classes(loss, own, t)
    for c in range(len(own)):
        own[c] *= weight
    return weight * conjugate


@kernel
def dual_sums(
    rows: Rows, targets: Targets, x: np.ndarray, duals: np.ndarray, at_x: bool, total: np.ndarray
) -> tuple[float, float]:
    """The mean loss at x, and the mean of y_i·offset − ℓ_i*(y_i). Adds Σ y_i a_i to `total`.

    With `at_x`, the duals are first replaced by ℓ_i′ at x.
    """
    classes, width = (1, 1) if x.ndim == 1 else (targets.classes, x.shape[-1])
    z, y = np.empty((1, width)), np.zeros((1, width))
    loss = constant = 0.0
    for i in range(len(duals)):
        predict(rows, i, x, z, 0)
        add_offsets(targets, z, 0, 0)
        loss += loss_at(targets, i, x, z, 0, 0)
        if at_x:
            to_dual(targets, i, x, z, 0, 0)
        for c in range(classes):
            y[0, c] = z[0, c] if at_x else duals[i, c]
        constant -= _conjugate_at(targets, i, x, y)
        for c in range(classes):
            duals[i, c] = y[0, c]
        for c in range(len(targets.offsets)):
            constant += y[0, c] * targets.offsets[c]
        move(rows, i, y, 0, total)
    return loss / len(duals), constant / len(duals)


@kernel
def ascend(
    rows: Rows,
    targets: Targets,
    norms: np.ndarray,
    ridge: float,
    convexity: float,
    duals: np.ndarray,
    x: np.ndarray,
) -> None:
    """Raise the lower bound by one pass of dual coordinate ascent. x is −Σ y_i a_i / (ridge·n).

    This is SDCA (Shalev-Shwartz and Zhang, 2013), with a step in closed form. Each dual moves
    towards ℓ_i′ at x, by a share that must raise the bound if ℓ* is `convexity`-strongly convex.
    """
    classes, width = (1, 1) if x.ndim == 1 else (targets.classes, x.shape[-1])
    z, y = np.empty((1, width)), np.zeros((1, width))
    rate = 1 / (ridge * len(duals))
    for i in range(len(duals)):
        predict(rows, i, x, z, 0)
        add_offsets(targets, z, 0, 0)
        for c in range(classes):
            y[0, c] = duals[i, c]
        gap = loss_at(targets, i, x, z, 0, 0) + _conjugate_at(targets, i, x, y)
        for c in range(classes):
            gap -= y[0, c] * z[0, c]
        to_dual(targets, i, x, z, 0, 0)
        squared_distance = 0.0
        for c in range(classes):
            y[0, c] = z[0, c] - y[0, c]
            squared_distance += y[0, c] ** 2
        curvature = convexity / _weight(targets, i)
        share = (gap / squared_distance + curvature / 2) / (rate * norms[i] + curvature)
        if share > 0:  # false for NaN, which a row without weight gives
            for c in range(classes):
                duals[i, c] += min(share, 1.0) * y[0, c]
                y[0, c] *= -rate * min(share, 1.0)
            move(rows, i, y, 0, x)


@kernel
def mix(target: np.ndarray, source: np.ndarray, share: float) -> None:
    """Move the vector `target` by `share` of the way to `source`, without a third array."""
    for k in range(len(target)):
        target[k] += share * (source[k] - target[k])
