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
from shuffled_sgd.theory.theorems import AppliedTheorem

_ROUNDS = 10
_EVALUATIONS = 20  # of f and its gradient, in a round
_LEAST_GAIN = 1e-3  # the rounds end once the bound moves by less than this share
_LEAST_STEP_GAIN = 2e-6  # L-BFGS stops once a step gains less than this share of the bound
_SEARCH_RANGE = 1e-9  # the search for a step stays within this factor of the initial guess


class BoundCandidate(NamedTuple):
    """A bound, with the step, theorem and comparator that give it."""

    bound: float
    step: float
    theorem: AppliedTheorem
    at: TermsAtPoint


def best_step(theorem: AppliedTheorem, at: TermsAtPoint, step: float | None) -> BoundCandidate:
    """The given step, or the best one for this comparator."""
    bound = theorem.bound_at(at)
    if step is None:
        smallest = theorem.initial_guess * _SEARCH_RANGE
        largest = min(theorem.cap, theorem.initial_guess / _SEARCH_RANGE)
        found = optimize.minimize_scalar(
            lambda log_step: bound(exp(log_step)),
            bounds=(log(smallest), log(largest)),
            method="bounded",
        )
        # The search never tries the end of its range, where the best step often lies.
        step = min([largest, min(exp(found.x), largest)], key=bound)
    return BoundCandidate(bound=float(bound(step)), step=step, theorem=theorem, at=at)


def search_comparator(
    theorem: AppliedTheorem,
    plan: Plan,
    start: TermsAtPoint,
    step: float | None,
    progress: bool = False,
) -> BoundCandidate:
    """Alternate between the best comparator for a step, and the best step for that comparator.

    For a step η, the bound's leading terms are f(u) plus a ridge of b/(ηnK), which L-BFGS lowers.
    """
    problem, at = start.problem, start
    best = best_step(theorem, start, step)
    last_step, last_bound = step or theorem.initial_guess, np.inf
    for _ in with_progress(range(_ROUNDS), "bounds", _ROUNDS, progress):
        ridge = plan.b / (last_step * plan.n * plan.epochs)
        at = TermsAtPoint(problem, _improve_comparator(problem, ridge, at.u, best.bound))
        candidate = best_step(theorem, at, step)
        best = min(best, candidate, key=lambda each: each.bound)
        still_moving = abs(last_bound - candidate.bound) > _LEAST_GAIN * candidate.bound
        if not still_moving:
            break
        last_step, last_bound = candidate.step, candidate.bound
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
