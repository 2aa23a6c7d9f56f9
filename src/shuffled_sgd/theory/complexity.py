"""The paper's Table 1 in numbers."""

from math import sqrt
from typing import Any

import numpy as np

from shuffled_sgd.constants.certificate import bounds_for_all_orders
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.inputs import checks
from shuffled_sgd.optimum import Optimum, optimum
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.formulas import noise_ordered
from shuffled_sgd.theory.guarantee import AtOptimum
from shuffled_sgd.theory.problem_constants import ProblemConstants, general_smoothness


def complexities(A: Any, y: Any, loss: str, epsilon: float) -> dict[str, float]:
    """Gradient evaluations for a gap of `epsilon` from zero with b = 1, up to constant factors.

    Parameters
    ----------
    A, y, loss
        As in `sgd`.
    epsilon : float
        The gap.

    Returns
    -------
    dict
        A count for each result of the paper's Table 1 that applies; none if f has no minimiser.
        RR and SO use the certificate, and IG the given order.
    """
    problem, epsilon = Problem.of(A, y, loss), checks.positive("epsilon", epsilon)
    return complexities_for(ProblemConstants(problem), optimum(problem), epsilon)


def complexities_for(
    constants: ProblemConstants, solution: Optimum, epsilon: float
) -> dict[str, float]:
    """`complexities` on checked arguments."""
    if solution.x is None:
        return {}
    at, linear = AtOptimum.of(constants, solution), constants.without_ridge
    n, l_max = linear.n, linear.l_max
    factor = at.distance**2 / epsilon  # every count has it

    def smoothness_term(of: Smoothness) -> float:
        """n√(L̂L̃), from the certificate. With b = 1, every L̃ is L_max."""
        return n * sqrt(bounds_for_all_orders(of, 1).l_hat) * sqrt(l_max)

    if not constants.problem.loss.smooth:
        return _checked(theorem3=smoothness_term(linear) * factor / epsilon)
    general = general_smoothness(constants.row_smoothness)
    noise_of_rr = sqrt(n * l_max * at.variance / epsilon)
    l_hat = linear.l_hat(np.arange(n), 1)  # of the given order
    noise_of_ig = sqrt(
        noise_ordered(n, 1, l_hat, l_max, at.variance, at.squared_dual_norm) / epsilon
    )
    return _checked(
        prior=(n * l_max + noise_of_rr) * factor,
        theorem1=(smoothness_term(general) + noise_of_rr) * factor,
        theorem2=(smoothness_term(linear) + noise_of_rr) * factor,
        theorem6=(n * sqrt(l_hat) * sqrt(l_max) + noise_of_ig) * factor,
        gradient_descent=n * linear.full_smoothness * factor,
    )


def _checked(**counts: float) -> dict[str, float]:
    checks.representable(list(counts.values()))
    return counts
