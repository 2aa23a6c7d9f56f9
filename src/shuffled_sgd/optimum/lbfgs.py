"""The library's one call of L-BFGS."""

import numpy as np
from scipy import optimize

from shuffled_sgd.solver.problem import Problem


def minimise_by_lbfgs(
    problem: Problem,
    start: np.ndarray | None = None,
    *,
    extra_ridge: float = 0.0,
    x_unit: float = 1.0,
    value_unit: float = 1.0,
    **options: float,
) -> np.ndarray:
    """The point at which L-BFGS stops on f(x) + (extra_ridge/2)‖x‖². It need not be a minimiser.

    The search begins at `start`, or at zero, and that point is returned if it overflows. SciPy sees
    x / x_unit and the value / value_unit, so its `options`, such as `maxiter`, are in those units.
    """
    start = np.zeros(problem.shape) if start is None else start

    def value_and_gradient(z: np.ndarray) -> tuple[float, np.ndarray]:
        x = x_unit * z.reshape(problem.shape)
        value, gradient, _ = problem.evaluate(x)
        if extra_ridge:
            value, gradient = value + extra_ridge / 2 * np.vdot(x, x), gradient + extra_ridge * x
        return value / value_unit, gradient.ravel() * (x_unit / value_unit)

    z = optimize.minimize(
        value_and_gradient, start.ravel() / x_unit, jac=True, method="L-BFGS-B", options=options
    ).x
    return x_unit * z.reshape(problem.shape) if np.isfinite(z).all() else start
