"""Shuffled SGD on any finite sum f = (1/n) Σ f_i: the paper's Algorithm 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import epoch_orders
from shuffled_sgd.solver.run import Run, Step, descend, plan


def sgd_finite_sum(
    gradient: Callable[[int, np.ndarray], ArrayLike],
    objective: Callable[[np.ndarray], float],
    n: int,
    x0: ArrayLike,
    *,
    step: Step,
    epochs: int,
    scheme: str = "rr",
    batch_size: int = 1,
    seed: int = 0,
    order: ArrayLike | None = None,
    average_objective: bool = False,
) -> Run:
    """`gradient(i, x)` is ∇f_i(x), and `objective(x)` is f(x). The rest is as in `sgd`."""
    n = checks.whole_number("n", n, 1)
    b = checks.batch_size(batch_size, n)
    start = checks.vector("x0", x0, np.size(x0))

    def epoch(visit: np.ndarray, eta: float, x: np.ndarray) -> None:
        for first in range(0, n, b):
            duals = np.array([gradient(int(i), x) for i in visit[first : first + b]])
            if duals.shape[1:] != x.shape:
                raise InputError(f"a gradient must have the shape {x.shape}, not {duals.shape[1:]}")
            x -= eta / b * duals.sum(axis=0)

    schedule = plan(epoch_orders(n, scheme, seed, order), step, epochs)
    return descend(epoch, objective, start, schedule, average_objective)
