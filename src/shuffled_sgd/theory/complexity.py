"""The paper's Table 1 in numbers."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.constants.certificate import certify
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.matrix import squared_norms
from shuffled_sgd.solver.optimum import optimum
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.setting import AtOptimum, constants_for, general_constants


def complexities(A: Any, y: ArrayLike, loss: str, epsilon: float) -> dict[str, float]:
    """Gradient evaluations for a gap of `epsilon` from zero with b = 1, up to constant factors.

    RR and SO use the certificate, and IG the given order. Empty if f has no minimiser.
    """
    problem = Problem.of(A, y, loss)
    epsilon = checks.positive("epsilon", epsilon)
    x = optimum(problem).x
    if x is None:
        return {}
    at, data = AtOptimum.of(problem, x), constants_for(problem.matrix, problem.loss, 0.0)
    n, l_max = data.n, data.l_max
    per_gap = at.distance**2 / epsilon

    def rate(of: Smoothness) -> float:
        return n * sqrt(certify(of, 1).l_hat) * sqrt(l_max)  # with b = 1, every L̃ is L_max

    if not problem.loss.smooth:
        return _checked(theorem3=rate(data) * per_gap / epsilon)
    general = general_constants(squared_norms(problem.matrix, problem.loss.constant))
    shuffled = sqrt(n * l_max * at.variance / epsilon)
    l_hat = data.l_hat(np.arange(n), 1)
    ordered = sqrt(l_max * min(n * l_hat * at.dual_norm, (n - 1) ** 2 * at.variance) / epsilon)
    return _checked(
        prior=(n * l_max + shuffled) * per_gap,
        theorem1=(rate(general) + shuffled) * per_gap,
        theorem2=(rate(data) + shuffled) * per_gap,
        theorem6=(n * sqrt(l_hat) * sqrt(l_max) + ordered) * per_gap,
        gradient_descent=n * data.full_smoothness * per_gap,
    )


def _checked(**counts: float) -> dict[str, float]:
    checks.representable(list(counts.values()))
    return counts
