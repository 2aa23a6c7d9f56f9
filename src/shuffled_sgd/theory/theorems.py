"""The bounds on f against any comparator u, for a constant step. docs/bounds.md has the proofs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np

from shuffled_sgd.constants.scaled import batch_numbers
from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ConstantPair, ProblemConstants, triangle_bounds

BoundOfStep = Callable[[float], float]
BoundAt = Callable[[TermsAtPoint], BoundOfStep]  # for a comparator


@dataclass(frozen=True)
class Theorem:
    """A theorem, with the constants of one problem and plan put in."""

    name: str
    sense: str  # how the bound holds, such as "in expectation"
    average: str  # the output that it bounds
    constants: ConstantPair
    cap: float  # the largest step that it allows
    initial_guess: float  # where the search for the best one begins
    bound_at: BoundAt
    l_triangle: float | None = None


def theorems_for(constants: ProblemConstants, plan: Plan) -> Iterator[Theorem]:
    """The theorems that cover the plan's scheme and its average, if it names one."""
    problem, theorems = constants.problem, plan.scheme.theorems
    if Theorems.ANY_ORDERS in theorems and plan.average in (None, "epochs"):
        # The paper's stays a candidate, so that an inexact search cannot end above its bound.
        yield (papers := papers_theorem(constants, plan))
        if not problem.ridge and plan.has_fixed_orders():
            yield _with_triangle(papers, constants, plan)
    if Theorems.RESHUFFLED in theorems and problem.loss.smooth and plan.average in (None, "steps"):
        yield _large_steps(constants, plan)


def papers_theorem(constants: ProblemConstants, plan: Plan, with_l_max: bool = False) -> Theorem:
    """The paper's theorem against any point. `with_l_max` puts L_max for both L̂ and L̃."""
    n, b = plan.n, plan.b
    uniform, fixed = Theorems.UNIFORM in plan.scheme.theorems, plan.has_fixed_orders()
    if with_l_max:
        pairs = [ConstantPair(*[float(constants.row_smoothness.max())] * 2)]
    elif fixed:
        pairs = [constants.upper_bounds_with_ridge(b, order) for order in plan.distinct_orders()]
    else:
        pairs = [constants.upper_bounds_with_ridge(b)]
    pair = ConstantPair.largest(pairs)
    sense = "in expectation" if uniform else plan.known_orders_sense if fixed else "for any orders"

    if not constants.problem.loss.smooth:
        first, nonsmooth = _nonsmooth(constants, plan, float(np.sqrt(pairs).prod(axis=1).mean()))
        name = "The paper's Theorem 3, against any point (ours)"
        sense = "for any orders" if uniform else sense
        return Theorem(name, sense, "epochs", pair, inf, first, nonsmooth)

    def smooth(at: TermsAtPoint) -> BoundOfStep:
        if uniform:
            tails = formulas.mean_tail_sums(n, b, at.variance, at.gradient_norm)
        elif fixed:
            tails = float(np.mean([at.tail_sums(order, b) for order in plan.distinct_orders()]))
        else:
            tails = formulas.largest_tail_sums(n, b, at.variance, at.gradient_norm)
            tails = min(tails, n**2 / b * pair.l_hat * at.squared_dual_norm)
        return lambda step: (
            _leading_terms(at, plan, step) + step * pair.l_tilde * tails * step / (n * b)
        )

    cap = step_cap(n, b, *pair)
    name = "The paper's smooth theorem" + (" with L_max" if with_l_max else "")
    return Theorem(f"{name}, against any point (ours)", sense, "epochs", pair, cap, cap, smooth)


def _with_triangle(papers: Theorem, constants: ProblemConstants, plan: Plan) -> Theorem:
    """The paper's theorem for fixed orders, with the norm of U in place of its bound on it."""
    n, b, B = plan.n, plan.b, constants.without_ridge.scaled
    each, batch = triangle_bounds(constants.without_ridge, plan), batch_numbers(n, b)
    ours = replace(papers, name="The theorem with L△ (ours)", l_triangle=max(each))
    if not constants.problem.loss.smooth:
        first, nonsmooth = _nonsmooth(constants, plan, float(np.mean(each)))
        return replace(ours, initial_guess=first, bound_at=nonsmooth)

    def smooth(at: TermsAtPoint) -> BoundOfStep:
        total = 0.0  # of ‖Uy‖² over the orders, in units of L_max²
        for order in plan.distinct_orders():
            duals = [y[order] for y in at.scaled_duals]
            total += np.square(B.products("U", [order] * len(duals), batch, duals)).sum()
        noise = total / (len(each) * n)
        return lambda step: _leading_terms(at, plan, step) + (step * B.l_max / b) ** 2 * noise

    cap = step_cap(n, b, max(each))
    return replace(ours, cap=cap, initial_guess=cap, bound_at=smooth)


def _nonsmooth(constants: ProblemConstants, plan: Plan, g: float) -> tuple[float, BoundAt]:
    """The step above which no bound is below f(0), and the bound, for the mean constant g."""
    slope = 2 * plan.n * g / plan.b
    first = (constants.problem.at_zero or 1.0) / slope
    return first, lambda at: lambda step: _leading_terms(at, plan, step) + step * slope


def _large_steps(constants: ProblemConstants, plan: Plan) -> Theorem:
    """Our theorem for random reshuffling at steps up to 1/L̃."""
    b, l_max = plan.b, constants.row_smoothness.max()
    pair = constants.upper_bounds_with_ridge(b)

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        def bound(step: float) -> float:
            if (room := 1 - step * pair.l_tilde) <= 0:
                return inf
            noise = step * (at.variance / b + at.gradient_norm**2) / (2 * room)
            return (1 + sqrt(2) * step * l_max / b) ** 2 * (_leading_terms(at, plan, step) + noise)

        return bound

    name, cap = "The theorem for steps up to 1/L̃ (ours)", 1 / pair.l_tilde
    return Theorem(name, "in expectation", "steps", pair, cap, cap / 30, bound_at)


def _leading_terms(at: TermsAtPoint, plan: Plan, step: float) -> float:
    """f(u) + bD²/(2ηnK), with which every bound begins."""
    return at.value + plan.b * at.distance**2 / (2 * step * plan.n * plan.epochs)
