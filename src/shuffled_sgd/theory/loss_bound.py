"""A proved bound on the loss after K epochs. It needs no minimiser."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.inputs import checks
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory.comparator import BoundCandidate, best_step, search_comparator
from shuffled_sgd.theory.coverage import why_no_theorem
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.theorems import AppliedTheorem, theorems_for

# A step may exceed a theorem's cap by this share, since two ways to compute the cap differ by
# rounding. The bound is raised by ten times the share, which covers that and its own rounding.
_ROUNDING = 1e-11


@dataclass(frozen=True)
class LossBound:
    """A bound and its terms. Where no theorem applies, `bound` and the terms are None.

    Attributes
    ----------
    step : float or None
        The constant step that the bound is for.
    bound : float or None
        On f at `x_average` after the last epoch.
    average : {"epochs", "steps"} or None
        What to pass to `sgd` as `average`.
    statement : str
        The theorem and the sense in which it holds, or why there is none.
    f_start : float
        f(0). A bound that is not below it promises nothing.
    comparator : ndarray
        The point u.
    f_comparator, distance, variance, gradient_norm : float
        f(u), D = ‖u‖, σ² and ‖∇f(u)‖.
    l_max, l_hat, l_tilde : float
        The constants, with ridge. For a nonsmooth loss, those with G_i² for L_i.
    sense : str
        How the bound holds, such as "in expectation".
    l_triangle : float or None
        If the bound rests on it: the largest L△ of the run's orders where those are known in
        advance, and otherwise the certificate's. With ridge, it and `l_hat` and `l_tilde`
        are then those of a general finite sum.
    """

    step: float | None
    bound: float | None
    average: str | None
    statement: str
    f_start: float
    comparator: np.ndarray | None = field(default=None, repr=False, compare=False)
    f_comparator: float | None = None
    distance: float | None = None
    variance: float | None = None
    gradient_norm: float | None = None
    l_max: float | None = None
    l_hat: float | None = None
    l_tilde: float | None = None
    sense: str | None = None
    l_triangle: float | None = None


def loss_bound(
    A: Any,
    y: Any,
    loss: str,
    *,
    epochs: int,
    step: float | None = None,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    order: ArrayLike | None = None,
    comparator: ArrayLike | None = None,
    progress: bool = False,
) -> LossBound:
    """A proved bound on f for `sgd` from zero with the same arguments.

    Parameters
    ----------
    A, y, loss, epochs, scheme, batch_size, seed, ridge, intercept, scale, positive, order, progress
        As in `sgd`.
    step : float, optional
        A constant step. By default, the theorem and the step with the lowest bound are taken.
    comparator : array-like, optional
        The point u against which the run is compared. By default a good one is searched for.

    Returns
    -------
    LossBound
    """
    problem = Problem.of(
        A,
        y,
        loss,
        ridge,
        intercept,
        scale=scale,
        positive=positive,
        all_columns=comparator is not None,
    )
    plan = Plan.of(problem.n, epochs, scheme, batch_size, seed, order)
    step = None if step is None else checks.positive("step", step)
    u = None if comparator is None else problem.point("comparator", comparator)
    constants = ProblemConstants(problem, progress=progress)
    with constants.counting_passes():
        found = lowest_bound(constants, plan, step=step, comparator=u)
    if found.comparator is None:
        return found
    return replace(found, comparator=problem.preparation.on_all_columns(found.comparator))


@np.errstate(all="ignore")
def lowest_bound(
    constants: ProblemConstants,
    plan: Plan,
    step: float | None = None,
    comparator: np.ndarray | None = None,
    theorems: Iterable[AppliedTheorem] | None = None,
) -> LossBound:
    """`loss_bound` on checked arguments: the lowest over the theorems, comparators and steps.

    Each of the last three arguments, if given, narrows that search.
    """
    problem = constants.problem

    def no_bound(reason: str) -> LossBound:
        return LossBound(
            step=step, bound=None, average=None, statement=reason, f_start=problem.at_zero
        )

    if reason := why_no_theorem(problem, plan):
        return no_bound(reason)
    if not constants.without_ridge.l_max:
        return no_bound("Every feature is zero, so no step changes f.")
    at = TermsAtPoint(problem, np.zeros(problem.shape) if comparator is None else comparator)
    if not at.in_range:
        return no_bound("The bound's terms are out of float64's range: take a nearer comparator.")
    theorems = list(theorems or theorems_for(constants, plan))
    if not theorems:
        average = AVERAGES[str(plan.average)]
        return no_bound(f"No theorem covers {average} for this scheme and loss.")

    candidates = []
    for theorem in theorems:
        if step is not None and step > theorem.cap * (1 + _ROUNDING):
            continue
        if comparator is None:
            candidate = search_comparator(theorem, plan, at, step, constants.progress)
            at = candidate.at  # the next search starts where this one ended
        else:
            candidate = best_step(theorem, at, step)
        if np.isfinite(candidate.bound):
            candidates.append(candidate)
    if not candidates:
        cap = max(theorem.cap for theorem in theorems)
        return no_bound(
            f"No theorem covers this step: for {plan.scheme.label} it must be below {cap:.6g}."
        )
    return _with_its_terms(min(candidates, key=lambda each: each.bound), constants)


def _with_its_terms(best: BoundCandidate, constants: ProblemConstants) -> LossBound:
    theorem, at, f_start = best.theorem, best.at, constants.problem.at_zero
    bound = best.bound * (1 + 10 * _ROUNDING)
    statement = f"{theorem.name}: bounds f at {AVERAGES[theorem.average]}, {theorem.sense}."
    if not bound < f_start:
        statement = f"No useful bound: it is not below the starting loss. {statement}"
    return LossBound(
        step=best.step,
        bound=bound,
        average=theorem.average,
        statement=statement,
        f_start=f_start,
        comparator=at.u,
        f_comparator=at.value,
        distance=at.distance,
        variance=at.variance,
        gradient_norm=at.gradient_norm,
        l_max=float(constants.row_smoothness.max()),
        l_hat=theorem.constants.l_hat,
        l_tilde=theorem.constants.l_tilde,
        sense=theorem.sense,
        l_triangle=theorem.l_triangle,
    )
