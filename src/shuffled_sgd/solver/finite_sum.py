"""Shuffled SGD on any finite sum f = (1/n) Σ f_i: the paper's Algorithm 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.curve import Curve
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.run import Callback, Run, Step, run_epochs, with_warning

Gradient = Callable[[int, np.ndarray], ArrayLike]
Objective = Callable[[np.ndarray], float]


def sgd_finite_sum(
    gradient: Gradient,
    objective: Objective,
    n: int,
    x0: ArrayLike,
    *,
    step: Step,
    epochs: int,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    order: ArrayLike | None = None,
    average: str = "epochs",
    average_objective: bool = False,
    callback: Callback | None = None,
) -> Run:
    """Run shuffled SGD on f = (1/n) Σ f_i, for functions of your own.

    Parameters
    ----------
    gradient : callable
        `gradient(i, x)` is ∇f_i(x).
    objective : callable
        `objective(x)` is f(x).
    n : int
        The number of terms.
    x0 : array-like
        The start, a vector.
    step, epochs, scheme, batch_size, seed, order, average, average_objective, callback
        As in `sgd`.

    Returns
    -------
    Run
    """
    plan = Plan.of(checks.whole_number("n", n, 1), epochs, scheme, batch_size, seed, order, average)
    checks.function("callback", callback)
    state = _Iterate(gradient, objective, plan, checks.vector("x0", x0, np.size(x0)))
    return with_warning(run_epochs(state, plan, step, average_objective, callback))


class _Iterate:
    """A `run.State` in plain Python."""

    def __init__(self, gradient: Gradient, objective: Objective, plan: Plan, x: np.ndarray) -> None:
        self._gradient, self._objective, self._plan = gradient, objective, plan
        self.x, self.accepted = x, x.copy()
        self._sum, self._visited, self._weight = np.zeros_like(x), np.zeros_like(x), 0.0

    def advance(self, order: np.ndarray, steps: np.ndarray) -> None:
        b, self._visited = self._plan.b, np.zeros_like(self.x)
        for first in range(0, len(order), b):
            gradients = self._gradients(order[first : first + b])
            self._visited += len(gradients) * self.x
            self.x -= steps[0] / b * gradients.sum(axis=0)

    def accept(self, order: np.ndarray, steps: np.ndarray, weight: float) -> None:
        over_steps = self._plan.average == "steps"
        self._sum += self._visited if over_steps else weight * self.x
        self._weight += len(order) if over_steps else weight
        self.accepted = self.x.copy()

    def meets_tolerance(self) -> bool:
        return False

    def average(self) -> np.ndarray:
        return self._sum / self._weight if self._weight else self.accepted.copy()

    def objectives(self, x: np.ndarray) -> np.ndarray:
        return np.array([self._objective(x)], np.float64).ravel()

    def curve(self, at_start: float) -> Curve:
        return Curve(self.objectives, at_start)

    def pair_signs(self, order: np.ndarray) -> np.ndarray:
        running, plus = np.zeros_like(self.x), np.empty(len(order) // 2, bool)
        for pair in range(len(plus)):
            first, second = self._gradients(order[2 * pair : 2 * pair + 2])
            plus[pair] = running @ (first - second) <= 0
            running += first - second if plus[pair] else second - first
        return plus

    def _gradients(self, terms: np.ndarray) -> np.ndarray:
        gradients = [np.array(self._gradient(int(i), self.x)) for i in terms]
        for each in gradients:
            if each.shape != self.x.shape:
                raise InputError(f"a gradient must have the shape {self.x.shape}, not {each.shape}")
        return np.array(gradients)
