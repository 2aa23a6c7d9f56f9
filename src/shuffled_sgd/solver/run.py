"""What every variant of SGD shares: the plan of orders and steps, the average, and divergence."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.epoch import record
from shuffled_sgd.progress import with_progress

Step = float | ArrayLike | Callable[[np.ndarray], float]

BLOW_UP = 1e12  # times the objective at the start


@dataclass(frozen=True)
class Run:
    """A run that diverged ends with the last epoch before it did, so every value is finite."""

    x: np.ndarray
    x_average: np.ndarray  # Σ η_k x_k / Σ η_k over the epochs' ends: the theorems' output
    objective: np.ndarray  # f at the start and after each epoch
    objective_average: np.ndarray | None  # the same for the averaged iterate, if asked for
    steps: np.ndarray
    status: Literal["finished", "diverged"]


def plan(
    orders: Iterator[np.ndarray], step: Step | None, epochs: int | None, progress: bool = False
) -> Iterable[tuple[np.ndarray, float]]:
    """The order and the step of each epoch."""
    epochs = checks.whole_number("epochs", epochs, 1)
    numbered = zip(with_progress(range(epochs), "epochs", epochs, progress), orders, strict=False)
    if callable(step):
        return ((order, checks.positive("step", step(order))) for _, order in numbered)
    if step is None or np.ndim(step) == 0:
        constant = checks.positive("step", step)
        return ((order, constant) for _, order in numbered)
    steps = [checks.positive("step", eta) for eta in checks.vector("step", np.array(step), epochs)]
    return ((order, steps[k]) for k, order in numbered)


@np.errstate(all="ignore")  # overflow is how divergence shows
def descend(
    epoch: Callable[[np.ndarray, float, np.ndarray], None],
    objective: Callable[[np.ndarray], float],
    x0: np.ndarray,
    epochs: Iterable[tuple[np.ndarray, float]],
    average_objective: bool,
) -> Run:
    """`epoch(order, step, x)` changes x in place."""
    x, kept, average = x0.copy(), x0.copy(), x0.copy()
    curve, steps, total = [objective(x)], [], 0.0
    average_curve = curve.copy()
    if not np.isfinite(curve[0]):
        raise InputError("the objective at the start is not finite")
    # A start at the optimum of an exact fit must not make every later value look like a blow-up.
    limit = BLOW_UP * max(abs(curve[0]), 1.0)
    status: Literal["finished", "diverged"] = "finished"
    for order, step in epochs:
        epoch(order, step, x)
        value = objective(x)
        if not (abs(value) < limit and np.isfinite(x.sum())):
            status = "diverged"
            break
        curve.append(value)
        steps.append(step)
        total += step
        record(x, step / total, kept, average)
        if average_objective:
            average_curve.append(objective(average))
    averaged = np.array(average_curve) if average_objective else None
    return Run(kept, average, np.array(curve), averaged, np.array(steps), status)
