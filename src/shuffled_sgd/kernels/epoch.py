"""One epoch of the paper's Algorithm 2, for one run or for many that share the order."""

import numpy as np

from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import inline, kernel
from shuffled_sgd.kernels.outputs import Targets, move, predict, to_duals
from shuffled_sgd.kernels.rows import Rows, look_ahead

# With ridge, the iterate is stored as scale·x. Once the scale falls below this, it is multiplied
# into x, long before x could overflow.
SMALLEST_SCALE = 1e-100


@kernel
def rates_of_outputs(steps: np.ndarray, b: int, classes: int, width: int) -> np.ndarray:
    """η/b for each output, from the step of each run. The padding gets zero."""
    rates = np.zeros(width)
    for output in range(len(steps) * classes):
        rates[output] = steps[output // classes] / b
    return rates


@inline
def any_too_small(scale: np.ndarray, width: int) -> bool:
    """Whether any scale is below SMALLEST_SCALE. It has no branch, so that it vectorises."""
    found = False
    for output in range(width):
        found |= abs(scale[output]) < SMALLEST_SCALE
    return found


@kernel
def _multiply_out(x: np.ndarray, scale: np.ndarray) -> None:
    """Make x the iterate itself."""
    columns = x.reshape((len(x), -1))
    for j in range(len(x)):
        for output in range(len(scale)):
            columns[j, output] *= scale[output]
    scale[:] = 1.0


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
    """Update x in place, with a step for each run. A short last batch is still divided by b.

    Unless `duals` has no rows, its row p gets the dual y_i of the p-th row in the order.
    Unless `mean_duals` is None, its row i moves by `share` of the way to y_i.
    """
    runs, classes, width = (1, 1, 1) if x.ndim == 1 else (len(steps), targets.classes, x.shape[-1])
    rates = rates_of_outputs(steps, b, classes, width)
    y = np.empty((b, width))
    # The iterate is scale·x, so that ridge shrinks it without touching all d entries.
    scale, factor = np.ones(width), -rates
    for first in range(0, len(order), b):
        size = min(b, len(order) - first)

        # Dual step: y_i = ℓ_i′(a_iᵀx).
        for slot in range(size):
            i = order[np.uint64(first + slot)]
            if mean_duals is not None:
                prefetch(mean_duals, i * classes)
            predict(rows, i, x, y, slot)
            # After `predict`, since prefetching would otherwise delay its loads of x.
            look_ahead(rows, targets.labels, order, first + slot, 1)
            if ridge:
                for output in range(width):
                    y[slot, output] *= scale[output]
            to_duals(targets, i, x, y, slot, runs)
            if len(duals):
                for output in range(width):
                    duals[first + slot, output] = y[slot, output]
            if mean_duals is not None:
                for c in range(classes):
                    mean_duals[i, c] += share * (y[slot, c] - mean_duals[i, c])

        # Primal step: x ← x − (η/b) Σ (y_i a_i + ridge·x).
        if ridge:
            for output in range(width):
                scale[output] *= 1 - rates[output] * ridge * size
            if any_too_small(scale, width):
                _multiply_out(x, scale)
            for output in range(width):
                factor[output] = -rates[output] / scale[output]
        for slot in range(size):
            for output in range(width):
                y[slot, output] *= factor[output]
            move(rows, order[first + slot], y, slot, x)
    if ridge:
        _multiply_out(x, scale)


@kernel
def sum_of_iterates(
    order: np.ndarray,
    b: int,
    rates: np.ndarray,
    ridge: float,
    duals: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    """Express the sum of an epoch's n iterates as r·start + Σ coefficient_i·a_i.

    This adds to `coefficients` and returns r, for each output. A batch's update is a part of every
    later iterate. The loop goes backwards, and `later` counts those iterates, each with the factor
    by which ridge has shrunk the update by then.
    """
    later = np.zeros(len(rates))
    for first in range((len(order) - 1) // b * b, -1, -b):
        size = min(b, len(order) - first)
        for output in range(len(rates)):
            for p in range(first, first + size):
                coefficients[order[p], output] -= rates[output] * later[output] * duals[p, output]
            later[output] = size + (1 - rates[output] * ridge * size) * later[output]
    return later
