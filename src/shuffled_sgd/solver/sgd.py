"""Shuffled SGD on linear predictors: the paper's Algorithm 2."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from shuffled_sgd import checks
from shuffled_sgd.kernels.epoch import epoch
from shuffled_sgd.kernels.intrinsics import LANES
from shuffled_sgd.orders import epoch_orders
from shuffled_sgd.solver.problem import Problem

Step = float | ArrayLike | Callable[[np.ndarray], float]

_BLOW_UP = 1e12  # times the objective at the start
_MAX_WEIGHTS = 2**27  # 1 GiB for each copy of the iterate


@dataclass(frozen=True)
class Run:
    """A run that diverged ends with the last epoch before it did, so every value is finite."""

    x: np.ndarray
    x_average: np.ndarray  # Σ η_k x_k / Σ η_k over the epochs' ends: the theorems' output
    objective: np.ndarray  # f at the start and after each epoch
    objective_average: np.ndarray | None  # the same for the averaged iterate, if asked for
    steps: np.ndarray
    status: Literal["finished", "diverged"]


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
    epochs = checks.whole_number("epochs", epochs, 1)
    orders = islice(epoch_orders(len(problem.labels), scheme, seed, order), epochs)
    if callable(step):
        plan = ((visit, _positive([step(visit)], 1)) for visit in orders)
    else:
        steps = _positive(np.full(epochs, step) if np.ndim(step) == 0 else step, epochs)
        plan = ((visit, steps[k : k + 1]) for k, visit in enumerate(orders))
    shown = _with_progress(plan, epochs, progress)
    return _descend(problem, shown, 1, batch_size, x0, average_objective)[0]


def sweep(
    A: Any,
    y: ArrayLike,
    loss: str,
    steps: ArrayLike,
    epochs: int,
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
) -> list[Run]:
    """`sgd` for each of many constant steps, which share the orders and each pass over the data."""
    problem = Problem.of(A, y, loss, ridge, intercept)
    epochs = checks.whole_number("epochs", epochs, 1)
    steps = _positive(steps, np.size(steps))
    lanes = LANES if LANES * problem.matrix.shape[1] <= _MAX_WEIGHTS // 4 else 1
    runs = []
    for first in range(0, len(steps), lanes):
        group = steps[first : first + lanes]
        padded = np.resize(group, lanes)
        orders = islice(epoch_orders(len(problem.labels), scheme, seed, order), epochs)
        plan = _with_progress(((visit, padded) for visit in orders), epochs, progress)  # noqa: B023
        runs += _descend(problem, plan, lanes, batch_size, x0, average_objective)[: len(group)]
    return runs


def _positive(steps: Any, length: int) -> np.ndarray:
    if np.asarray(steps).dtype == object:
        raise ValueError("step must be a positive number")
    array = checks.vector("step", steps, length)
    if (array <= 0).any():
        raise ValueError("step must be a positive number")
    return array


def _with_progress(plan: Iterator[Any], epochs: int, progress: bool) -> Iterator[Any]:
    return (
        iter(tqdm(plan, "epochs", epochs, leave=False, disable=None, delay=0.5))
        if progress
        else plan
    )


@np.errstate(all="ignore")  # overflow is how divergence shows
def _descend(
    problem: Problem,
    plan: Iterator[tuple[np.ndarray, np.ndarray]],
    lanes: int,
    batch_size: int,
    x0: ArrayLike | None,
    average_objective: bool,
) -> list[Run]:
    """Follow a plan of orders and steps, in one lane or in LANES."""
    n, d = problem.matrix.shape
    b = checks.batch_size(batch_size, n)
    if d > _MAX_WEIGHTS:
        raise ValueError(f"SGD takes at most {_MAX_WEIGHTS:,} columns, not {d:,}")
    start = np.zeros(d) if x0 is None else checks.vector("x0", x0, d)
    at_zero = float(problem.loss.value(0.0, problem.labels).mean())
    at_start = at_zero if x0 is None else problem.objective(start)
    if not np.isfinite(at_start):
        raise ValueError("the objective at the start is too large for float64")
    limit = _BLOW_UP * max(at_start, at_zero) or np.inf

    x = start if lanes == 1 else np.repeat(start[:, None], lanes, axis=1)
    kept, average = x.copy(), x.copy()
    curve, average_curve = [np.full(lanes, at_start)], [np.full(lanes, at_start)]
    taken, total = [], np.zeros(lanes)
    alive, completed = np.ones(lanes, bool), np.zeros(lanes, int)
    for order, steps in plan:
        epoch(problem.rows, problem.labels, problem.loss.code, problem.ridge, order, b, steps, x)
        taken.append(steps)
        curve.append(problem.objectives(x))
        alive &= (curve[-1] < limit) & np.isfinite(x.sum(axis=0))
        if not alive.any():
            break
        completed += alive
        total += steps
        np.copyto(kept, x, where=True if alive.all() else alive)
        average += alive * steps / total * (kept - average)
        if average_objective:
            average_curve.append(problem.objectives(average))

    curves, average_curves, all_steps = map(np.array, (curve, average_curve, taken))
    return [
        Run(
            x=kept.reshape(d, lanes)[:, lane].copy(),
            x_average=average.reshape(d, lanes)[:, lane].copy(),
            objective=curves[: done + 1, lane],
            objective_average=average_curves[: done + 1, lane] if average_objective else None,
            steps=all_steps[:done, lane],
            status="finished" if alive[lane] else "diverged",
        )
        for lane, done in enumerate(completed)
    ]
