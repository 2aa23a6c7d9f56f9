"""The search for the lowest bound. A comparator is the point u with which a run is compared.

Any comparator gives a true bound, so nothing here has to converge.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy import optimize

from shuffled_sgd.optimum import minimise_by_lbfgs
from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.theorems import Theorem

_ROUNDS = 10
_EVALUATIONS = 20  # of f and its gradient, in a round
_LEAST_GAIN = 1e-3  # the relative gain for which another round is made
_LEAST_STEP_GAIN = 2e-6  # the share of the bound for which L-BFGS takes another step
_SEARCH_RANGE = 1e-9  # the search for a step stays within this factor of the initial guess


class BoundCandidate(NamedTuple):
    """A bound, with the step, theorem and comparator that give it."""

    bound: float
    step: float
    theorem: Theorem
    at: TermsAtPoint


def best_step(theorem: Theorem, at: TermsAtPoint, step: float | None) -> BoundCandidate:
    """The given step, or the best one for this comparator."""
    bound = theorem.bound_at(at)
    if step is None:
        top = min(theorem.cap, theorem.initial_guess / _SEARCH_RANGE)
        limits = log(theorem.initial_guess * _SEARCH_RANGE), log(top)
        found = optimize.minimize_scalar(lambda s: bound(exp(s)), bounds=limits, method="bounded")
        step = min(top, min(exp(found.x), top), key=bound)
    return BoundCandidate(float(bound(step)), step, theorem, at)


def search_comparator(
    theorem: Theorem, plan: Plan, start: TermsAtPoint, step: float | None, progress: bool = False
) -> BoundCandidate:
    """Alternate between the best comparator for a step, and the best step for that comparator.

    For a step η, the bound's leading terms are f(u) plus a ridge of b/(ηnK), which L-BFGS lowers.
    """
    problem, at, guess = start.problem, start, step or theorem.initial_guess
    best, last = best_step(theorem, start, step), np.inf
    for _ in with_progress(range(_ROUNDS), "bounds", _ROUNDS, progress):
        ridge = plan.b / (guess * plan.n * plan.epochs)
        at = TermsAtPoint(problem, _improve_comparator(problem, ridge, at.u, best.bound))
        choice = best_step(theorem, at, step)
        best = min(best, choice, key=lambda each: each.bound)
        if not abs(last - choice.bound) > _LEAST_GAIN * choice.bound:
            break
        last, guess = choice.bound, choice.step
    return best


def _improve_comparator(problem: Problem, ridge: float, u: np.ndarray, bound: float) -> np.ndarray:
    """Some steps of L-BFGS, in units in which the data's scale does not matter."""
    if not problem.at_zero:
        return u
    length = sqrt(problem.at_zero / (ridge + problem.ridge))  # a good comparator is about this long
    return minimise_by_lbfgs(
        problem,
        u,
        extra_ridge=ridge,
        x_unit=length,
        value_unit=problem.at_zero,
        maxfun=_EVALUATIONS,
        ftol=_LEAST_STEP_GAIN * min(bound / problem.at_zero, 1.0),
        gtol=0,
    )
