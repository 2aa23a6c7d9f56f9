"""Products of a row with the iterate, and their losses, for one output and for many.

The iterate x is a vector for one run of a scalar loss. Otherwise it has a column, or output, for
each class of each run, padded with zeros to a multiple of LANES. Each entry of the data then
serves them all with a few vector instructions.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from shuffled_sgd.kernels.compiled_losses import (
    derivative,
    differentiate_classes,
    value,
    value_of_classes,
    vector_derivative,
)
from shuffled_sgd.kernels.intrinsics import LANES, add_scaled, load_lanes, store_lanes, zero_lanes
from shuffled_sgd.kernels.jit import INLINE, inline
from shuffled_sgd.kernels.rows import Rows, add, dot, entry, span


class Targets(NamedTuple):
    """What turns predictions into losses."""

    loss: int  # its code in `compiled_losses`
    classes: int  # outputs of one run: 1 for a scalar loss
    labels: np.ndarray
    weights: np.ndarray  # empty if all are 1
    offsets: np.ndarray  # added to one run's predictions; empty if all are 0


def predict(rows: Rows, i: int, x: np.ndarray, out: np.ndarray, slot: int) -> None:
    """out[slot] = a_iᵀx."""
    raise NotImplementedError("for compiled code only")


def move(rows: Rows, i: int, factors: np.ndarray, slot: int, x: np.ndarray) -> None:
    """x += a_i · factors[slot]."""
    raise NotImplementedError("for compiled code only")


@overload(predict, jit_options=INLINE, strict=False)
def _predict(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> Any:
    def one(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> None:
        out[slot, 0] = dot(rows, i, x)

    def many(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> None:
        blocks = x.shape[1] // LANES
        for block in range(blocks):
            total = zero_lanes()
            for k in range(*span(rows, i)):
                j, a = entry(rows, i, k)
                total = add_scaled(total, a, load_lanes(x, np.intp(j) * blocks + block))
            store_lanes(out, slot * blocks + block, total)

    return one if x.ndim == 1 else many


@overload(move, jit_options=INLINE, strict=False)
def _move(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> Any:
    def one(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> None:
        add(rows, i, factors[slot, 0], x)

    def many(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> None:
        blocks = x.shape[1] // LANES
        for block in range(blocks):
            lanes = load_lanes(factors, slot * blocks + block)
            for k in range(*span(rows, i)):
                j, a = entry(rows, i, k)
                if a:
                    at = np.intp(j) * blocks + block
                    store_lanes(x, at, add_scaled(load_lanes(x, at), a, lanes))

    return one if x.ndim == 1 else many


@inline
def add_offsets(targets: Targets, z: np.ndarray, slot: int, run: int) -> None:
    """Turn a run's a_iᵀx in z[slot] into its predictions."""
    offsets = targets.offsets
    for c in range(len(offsets)):
        z[slot, run * len(offsets) + c] += offsets[c]


@inline
def loss_at(targets: Targets, i: int, x: np.ndarray, z: np.ndarray, slot: int, run: int) -> float:
    """ℓ_i of a run's predictions in z[slot].

    `x` is passed only for its type: if it is a vector, numba leaves out the multiclass branch.
    """
    loss, classes, labels, weights, _ = targets
    weight = weights[i] if len(weights) else 1.0
    if x.ndim == 1 or classes == 1:
        return weight * value(loss, z[slot, run], labels[i])
    return weight * value_of_classes(loss, z[slot, run * classes : (run + 1) * classes], labels[i])


@inline
def to_dual(targets: Targets, i: int, x: np.ndarray, z: np.ndarray, slot: int, run: int) -> None:
    """Replace a run's predictions in z[slot] by their duals ℓ_i′."""
    loss, classes, labels, weights, _ = targets
    weight = weights[i] if len(weights) else 1.0
    if x.ndim == 1 or classes == 1:
        z[slot, run] = weight * derivative(loss, z[slot, run], labels[i])
    else:
        own = z[slot, run * classes : (run + 1) * classes]
        differentiate_classes(loss, own, labels[i])
        for c in range(classes):
            own[c] *= weight


@inline
def to_duals(targets: Targets, i: int, x: np.ndarray, z: np.ndarray, slot: int, runs: int) -> None:
    """`add_offsets` and `to_dual` for every run. It may also overwrite the padding of z[slot]."""
    if x.ndim == 2 and targets.classes == 1:
        _to_scalar_duals(targets, i, z[slot])
    else:
        for run in range(runs):
            add_offsets(targets, z, slot, run)
            to_dual(targets, i, x, z, slot, run)


@inline
def _to_scalar_duals(targets: Targets, i: int, z: np.ndarray) -> None:
    """For many runs of a scalar loss. The compiler vectorises these loops only if kept apart."""
    if len(targets.offsets):
        for run in range(len(z)):
            z[run] += targets.offsets[0]
    _differentiate(targets.loss, z, targets.labels[i])
    if len(targets.weights):
        for run in range(len(z)):
            z[run] *= targets.weights[i]


@inline
def _differentiate(loss: int, z: np.ndarray, label: float) -> None:
    for run in range(len(z)):
        z[run] = vector_derivative(loss, z[run], label)
