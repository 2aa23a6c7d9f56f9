"""Shuffled SGD on any finite sum f = (1/n) Σ f_i: the paper's Algorithm 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.general_problem import FiniteSum
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.run import Callback, Run, Step, with_warning
from shuffled_sgd.solver.sgd import solve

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

    def mean_gradient(rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        total = np.zeros_like(x)
        for i in rows.tolist():
            term = np.asarray(gradient(i, x))
            if term.shape != x.shape:
                raise InputError(f"a gradient must have the shape {x.shape}, not {term.shape}")
            total += term
        return total / len(rows)

    problem = FiniteSum(
        n=plan.n,
        start=checks.vector("x0", x0, np.size(x0)),
        loss_gradient=mean_gradient,
        loss_value=lambda x: np.asarray(objective(x), np.float64).item(),
    )
    run = solve(problem, plan, step, average_objective=average_objective, callback=callback)
    return with_warning(run)
