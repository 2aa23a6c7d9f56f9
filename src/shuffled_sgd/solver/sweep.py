"""Many constant steps at once: the runs share their orders and each pass over the data."""

from itertools import islice

import numpy as np

from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.orders import epoch_orders
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import BLOW_UP


def step_grid(n: int, b: int, l_max: float) -> np.ndarray:
    """From below every provable step to far above 1/L_max, in three passes of `sweep`."""
    return np.geomspace(b / (2 * n * l_max), 1000 * b / l_max, 3 * LANES)


@np.errstate(all="ignore")  # overflow is how divergence shows
def sweep(
    problem: Problem,
    steps: np.ndarray,
    epochs: int,
    batch_size: int = 1,
    seed: int = 0,
    progress: bool = False,
) -> np.ndarray:
    """f after RR from zero with each step, or infinity where the run diverged."""
    problem, _ = problem.compacted()
    n, d = problem.matrix.shape
    ends = []
    for first in range(0, len(steps), LANES):
        group = np.resize(steps[first : first + LANES], LANES)
        x = _aligned_zeros(d)
        orders = islice(epoch_orders(n, "rr", seed), epochs)
        for order in with_progress(orders, "epochs", epochs, progress):
            problem.epoch(order, batch_size, group, x)
        ends.append(np.where(np.isfinite(x.sum(axis=0)), problem.objectives(x), np.inf))
    values = np.concatenate(ends)[: len(steps)]
    return np.where(values < BLOW_UP * max(problem.at_zero, 1.0), values, np.inf)


def _aligned_zeros(d: int) -> np.ndarray:
    """d × LANES zeros whose rows fill two cache lines instead of touching three."""
    flat = np.zeros((d + 1) * LANES)
    first = -flat.ctypes.data % (LANES * flat.itemsize) // flat.itemsize
    return flat[first : first + d * LANES].reshape(d, LANES)
