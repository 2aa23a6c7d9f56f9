"""One epoch of the paper's Algorithm 2, for one run or for many that share the order."""

import numpy as np

from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import inline, kernel
from shuffled_sgd.kernels.outputs import Targets, add_offsets, move, predict, to_dual
from shuffled_sgd.kernels.rows import Rows, look_ahead

# An iterate that is held as scale·x is multiplied out below this scale, long before x overflows.
SMALLEST_SCALE = 1e-100


@inline
def _multiply(y: np.ndarray, slot: int, run: int, classes: int, factor: float) -> None:
    for output in range(run * classes, (run + 1) * classes):
        y[slot, output] *= factor


@kernel
def _rescale(x: np.ndarray, run: int, classes: int, scale: np.ndarray) -> None:
    columns = x.reshape((len(x), -1))
    for j in range(len(x)):
        _multiply(columns, j, run, classes, scale[run])
    scale[run] = 1.0


@kernel
def epoch(
    rows: Rows,
    targets: Targets,
    ridge: float,
    order: np.ndarray,
    b: int,
    steps: np.ndarray,
    x: np.ndarray,
    duals: np.ndarray,
    mean_duals: np.ndarray | None,
    share: float,
) -> None:
    """Update x in place. A short last batch is still divided by b.

    Unless `duals` has no rows, it gets the y_i by position. Row i of `mean_duals` moves by
    `share` of the way to y_i; for None, that code is not compiled.
    """
    runs, classes, width = (1, 1, 1) if x.ndim == 1 else (len(steps), targets.classes, x.shape[-1])
    rates = steps / b
    y = np.empty((b, width))
    # The iterate is scale·x, so that ridge shrinks it without touching all d entries.
    scale, factor = np.ones(runs), -rates
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)

        # Dual step: y_i = ℓ_i′(a_iᵀx).
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            if mean_duals is not None:
                prefetch(mean_duals, i * classes)
            predict(rows, i, x, y, slot)
            # Only now, or these loads would hold up those of x.
            look_ahead(rows, targets.labels, order, first + slot, 1)
            for run in range(runs):
                if ridge:
                    _multiply(y, slot, run, classes, scale[run])
                add_offsets(targets, y, slot, run)
                to_dual(targets, i, x, y, slot, run)
            if len(duals):
                for output in range(width):
                    duals[first + slot, output] = y[slot, output]
            if mean_duals is not None:
                for c in range(classes):
                    mean_duals[i, c] += share * (y[slot, c] - mean_duals[i, c])

        # Primal step: x ← x − (η/b) Σ (y_i a_i + ridge·x).
        if ridge:
            for run in range(runs):
                scale[run] *= 1 - rates[run] * ridge * size
                if abs(scale[run]) < SMALLEST_SCALE:
                    _rescale(x, run, classes, scale)
                factor[run] = -rates[run] / scale[run]
        for slot in range(size):
            for run in range(runs):
                _multiply(y, slot, run, classes, factor[run])
            move(rows, order[first + slot], y, slot, x)
    if ridge:
        for run in range(runs):
            _rescale(x, run, classes, scale)


@kernel
def sum_of_iterates(
    order: np.ndarray,
    b: int,
    rates: np.ndarray,
    ridge: float,
    duals: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    """Write the sum of an epoch's iterates, one for each row, as r·start + Σ coefficient_i·a_i.

    Adds to `coefficients` and returns r, for each output. An update is a part of every later
    iterate of the epoch. Going backwards, `later` counts those, each shrunk by the ridge.
    """
    later = np.zeros(len(rates))
    for first in range((len(order) - 1) // b * b, -1, -b):
        size = min(b, len(order) - first)
        for output in range(len(rates)):
            for p in range(first, first + size):
                coefficients[order[p], output] -= rates[output] * later[output] * duals[p, output]
            later[output] = size + (1 - rates[output] * ridge * size) * later[output]
    return later
