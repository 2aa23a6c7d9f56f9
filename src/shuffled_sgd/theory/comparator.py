"""The search for the comparator and the step with the lowest bound.

Any comparator gives a true bound, so nothing here has to converge.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy import optimize

from shuffled_sgd.progress import with_progress
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.point import AtPoint
from shuffled_sgd.theory.theorems import Theorem

_ROUNDS = 10
_EVALUATIONS = 20  # of f and its gradient, in a round
_ENOUGH = 1e-3  # the relative gain for which another round is made
_SMALLEST = 1e-9  # of the first step. Where no step promises anything, the bound falls to f(0).


class Choice(NamedTuple):
    bound: float
    step: float
    theorem: Theorem
    at: AtPoint


def best_step(theorem: Theorem, at: AtPoint, step: float | None) -> Choice:
    """The given step, or the best one for this comparator."""
    curve = theorem.curve(at)
    if step is None:
        top = min(theorem.cap, theorem.first_step / _SMALLEST)
        limits = log(theorem.first_step * _SMALLEST), log(top)
        found = optimize.minimize_scalar(lambda s: curve(exp(s)), bounds=limits, method="bounded")
        step = min(top, min(exp(found.x), top), key=curve)
    return Choice(float(curve(step)), step, theorem, at)


def best_choice(
    theorem: Theorem, plan: Plan, start: AtPoint, step: float | None, progress: bool = False
) -> Choice:
    """Take turns. For a step η, the bound's main terms are f with a ridge of b/(ηnK) more."""
    problem, at, guess = start.problem, start, step or theorem.first_step
    best, last = best_step(theorem, start, step), np.inf
    for _ in with_progress(range(_ROUNDS), "bounds", _ROUNDS, progress):
        ridge = plan.b / (guess * plan.n * plan.epochs)
        at = AtPoint(problem, _descend(problem, ridge, at.u))
        choice = best_step(theorem, at, step)
        best = min(best, choice, key=lambda each: each.bound)
        if not abs(last - choice.bound) > _ENOUGH * choice.bound:
            break
        last, guess = choice.bound, choice.step
    return best


def _descend(problem: Problem, ridge: float, u: np.ndarray) -> np.ndarray:
    """Some steps of L-BFGS, in units in which the data's scale does not matter."""
    height = problem.at_zero
    if not height:
        return u
    length = sqrt(height / (ridge + problem.ridge))  # a good comparator is about this long

    def value_and_gradient(z: np.ndarray) -> tuple[float, np.ndarray]:
        x = length * z.reshape(u.shape)
        value, gradient, _ = problem.slope(x)
        slope = (gradient + ridge * x).ravel()
        return (value + ridge / 2 * np.vdot(x, x)) / height, slope * (length / height)

    options = {"maxfun": _EVALUATIONS, "ftol": 1e-7, "gtol": 0}
    found = optimize.minimize(
        value_and_gradient, u.ravel() / length, jac=True, method="L-BFGS-B", options=options
    )
    return length * found.x.reshape(u.shape) if np.isfinite(found.x).all() else u
