"""Shuffled SGD on linear predictors: the paper's Algorithm 2."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import epoch_orders
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.run import Run, Step, descend, plan

_MAX_WEIGHTS = 2**27  # 1 GiB for each copy of the iterate


def sgd(
    A: Any,
    y: ArrayLike,
    loss: str = "logistic",
    step: Step | None = None,
    epochs: int | None = None,
    scheme: str = "rr",
    batch_size: int = 1,
    seed: int = 0,
    *,
    ridge: float = 0.0,
    intercept: bool = False,
    x0: ArrayLike | None = None,
    order: ArrayLike | None = None,
    average_objective: bool = False,
    progress: bool = False,
) -> Run:
    """Run x ← x − (step/b) Σ ∇f_i(x) over the batches of each epoch.

    `step` and `epochs` are required. `step` is a number, one number for each epoch, or a function
    of the epoch's order. `order` is the fixed order of the scheme "ig".
    """
    problem = Problem.of(A, y, loss, ridge, intercept)
    n, d = problem.matrix.shape
    b = checks.batch_size(batch_size, n)
    if d > _MAX_WEIGHTS:
        raise InputError(f"SGD takes at most {_MAX_WEIGHTS:,} columns, not {d:,}")
    schedule = plan(epoch_orders(n, scheme, seed, order), step, epochs, progress)
    if x0 is None:  # then the weights of empty columns stay zero
        problem, columns = problem.compacted()
        start = np.zeros(len(columns))
    else:
        columns, start = np.arange(d), checks.vector("x0", x0, d)

    def epoch(visit: np.ndarray, eta: float, x: np.ndarray) -> None:
        problem.epoch(visit, b, np.array([eta]), x)

    def spread(x: np.ndarray) -> np.ndarray:
        full = np.zeros(d)
        full[columns] = x
        return full

    run = descend(epoch, problem.objective, start, schedule, average_objective)
    return replace(run, x=spread(run.x), x_average=spread(run.x_average))
