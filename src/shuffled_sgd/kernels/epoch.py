"""One epoch of the paper's Algorithm 2, for one run or for LANES runs that share the order.

The iterate x is a vector for one run, and d × LANES for many: each entry of the data then serves
them all with a few vector instructions.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from shuffled_sgd.kernels.intrinsics import LANES, add_scaled, load_lanes, store_lanes, zero_lanes
from shuffled_sgd.kernels.jit import INLINE, kernel
from shuffled_sgd.kernels.losses import derivative, value
from shuffled_sgd.kernels.rows import Rows, add, dot, entry, look_ahead, span


def _predict(rows: Rows, i: int, x: np.ndarray, out: np.ndarray, slot: int) -> None:
    """out[slot] = a_iᵀx, for each run."""
    raise NotImplementedError("for compiled code only")


def _move(rows: Rows, i: int, factors: np.ndarray, slot: int, x: np.ndarray) -> None:
    """x += factors[slot] · a_i, for each run."""
    raise NotImplementedError("for compiled code only")


@overload(_predict, jit_options=INLINE, strict=False)
def _predict_for(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> Any:
    def one(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> None:
        out[slot, 0] = dot(rows, i, x)

    def many(rows: Any, i: Any, x: Any, out: Any, slot: Any) -> None:
        total = zero_lanes()
        for k in range(*span(rows, i)):
            j, a = entry(rows, i, k)
            total = add_scaled(total, a, load_lanes(x, j))
        store_lanes(out, slot, total)

    return one if x.ndim == 1 else many


@overload(_move, jit_options=INLINE, strict=False)
def _move_for(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> Any:
    def one(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> None:
        add(rows, i, factors[slot, 0], x)

    def many(rows: Any, i: Any, factors: Any, slot: Any, x: Any) -> None:
        lanes = load_lanes(factors, slot)
        for k in range(*span(rows, i)):
            j, a = entry(rows, i, k)
            store_lanes(x, j, add_scaled(load_lanes(x, j), a, lanes))

    return one if x.ndim == 1 else many


@kernel
def _rescale(x: np.ndarray, lane: int, scale: np.ndarray) -> None:
    columns = x.reshape((len(x), len(scale)))
    for j in range(len(x)):
        columns[j, lane] *= scale[lane]
    scale[lane] = 1.0


@kernel
def epoch(
    rows: Rows,
    labels: np.ndarray,
    loss: int,
    ridge: float,
    order: np.ndarray,
    b: int,
    steps: np.ndarray,
    x: np.ndarray,
) -> None:
    """Update x in place. A short last batch is still divided by b."""
    lanes = 1 if x.ndim == 1 else LANES
    rates = steps / b
    y = np.empty((b, lanes))
    # The iterate is scale·x, so that ridge shrinks it without touching all d entries.
    scale, inverse = np.ones(lanes), np.ones(lanes)
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)

        # Dual step: y_i = ℓ_i′(a_iᵀx).
        for slot in range(size):
            look_ahead(rows, order, first + slot, 1)
            i = order[first + slot]
            _predict(rows, i, x, y, slot)
            for lane in range(lanes):
                y[slot, lane] = derivative(loss, scale[lane] * y[slot, lane], labels[i])

        # Primal step: x ← x − (η/b) Σ (y_i a_i + ridge·x).
        if ridge:
            for lane in range(lanes):
                scale[lane] *= 1 - rates[lane] * ridge * size
                if abs(scale[lane]) < 1e-9:
                    _rescale(x, lane, scale)
                inverse[lane] = 1 / scale[lane]
        for slot in range(size):
            for lane in range(lanes):
                y[slot, lane] *= -rates[lane] * inverse[lane]
            _move(rows, order[first + slot], y, slot, x)
    if ridge:
        for lane in range(lanes):
            _rescale(x, lane, scale)


@kernel
def mean_loss(rows: Rows, labels: np.ndarray, loss: int, x: np.ndarray) -> np.ndarray:
    """(1/n) Σ ℓ_i(a_iᵀx), for each run."""
    lanes = 1 if x.ndim == 1 else LANES
    z, total = np.empty((1, lanes)), np.zeros(lanes)
    for i in range(len(labels)):
        _predict(rows, i, x, z, 0)
        for lane in range(lanes):
            total[lane] += value(loss, z[0, lane], labels[i])
    return total / len(labels)


@kernel
def record(x: np.ndarray, share: float, kept: np.ndarray, average: np.ndarray) -> None:
    """Copy x and give it its share of the average, in one pass: d can rival the non-zeros."""
    for j in range(len(x)):
        kept[j] = x[j]
        average[j] += share * (x[j] - average[j])
