"""The bounds on f against any comparator u, for a constant step. docs/bounds.md has the proofs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.theory import bounds
from shuffled_sgd.theory.point import AtPoint
from shuffled_sgd.theory.problem_constants import Pair, ProblemConstants, largest

Curve = Callable[[float], float]  # from the step to the bound


@dataclass(frozen=True)
class Theorem:
    """A theorem, with the constants of one problem and plan put in."""

    name: str
    sense: str  # in which the bound holds
    average: str  # the output that it bounds
    constants: Pair
    cap: float  # on the step
    first_step: float  # where the search for the best one begins
    curve: Callable[[AtPoint], Curve]


def theorems_for(constants: ProblemConstants, plan: Plan) -> Iterator[Theorem]:
    """Those that cover the plan's scheme and any average that it names, small steps first."""
    problem, covered_by = constants.problem, plan.scheme.covered_by
    if Theorems.ANY_ORDERS in covered_by and plan.average != "steps":
        yield papers_theorem(constants, plan)
    if Theorems.RESHUFFLED in covered_by and problem.loss.smooth and plan.average != "epochs":
        yield _large_steps(constants, plan)


def papers_theorem(constants: ProblemConstants, plan: Plan, earlier: bool = False) -> Theorem:
    """The paper's, against any point. The `earlier` theory has L_max for both constants."""
    n, b = plan.n, plan.b
    uniform = Theorems.UNIFORM in plan.scheme.covered_by
    known = not uniform and plan.orders_are_known()
    if earlier:
        pairs = [Pair(*[float(constants.of_terms.max())] * 2)]
    elif known:
        pairs = [constants.stacked(b, order) for order in plan.distinct_orders()]
    else:
        pairs = [constants.stacked(b)]
    pair = largest(pairs)
    sense = "in expectation" if uniform else plan.known_orders_sense if known else "for any orders"

    if not constants.problem.loss.smooth:
        g_bar = float(np.sqrt(pairs).prod(axis=1).mean())

        def nonsmooth(at: AtPoint) -> Curve:
            return lambda step: _reach(at, plan, step) + 2 * step * n * g_bar / b

        # No larger step has a bound below f(0).
        first = b * (constants.problem.at_zero or 1.0) / (2 * n * g_bar)
        name = "The paper's Theorem 3, against any point (ours)"
        sense = "for any orders" if uniform else sense
        return Theorem(name, sense, "epochs", pair, inf, first, nonsmooth)

    def smooth(at: AtPoint) -> Curve:
        if uniform:
            tails = bounds.mean_tail_sums(n, b, at.variance, at.gradient_norm)
        elif known:
            tails = float(np.mean([at.tail_sums(order, b) for order in plan.distinct_orders()]))
        else:
            tails = bounds.largest_tail_sums(n, b, at.variance, at.gradient_norm)
            tails = min(tails, n**2 / b * pair.l_hat * at.dual_norm)
        return lambda step: _reach(at, plan, step) + step * pair.l_tilde * tails * step / (n * b)

    cap = step_cap(n, b, *pair)
    name = "The earlier theory" if earlier else "The paper's smooth theorem"
    return Theorem(f"{name}, against any point (ours)", sense, "epochs", pair, cap, cap, smooth)


def _large_steps(constants: ProblemConstants, plan: Plan) -> Theorem:
    pair, l_max, b = constants.stacked(plan.b), constants.of_terms.max(), plan.b

    def curve(at: AtPoint) -> Curve:
        def bound(step: float) -> float:
            if (room := 1 - step * pair.l_tilde) <= 0:
                return inf
            noise = step * (at.variance / b + at.gradient_norm**2) / (2 * room)
            return (1 + sqrt(2) * step * l_max / b) ** 2 * (_reach(at, plan, step) + noise)

        return bound

    name, cap = "The theorem for steps up to 1/L̃ (ours)", 1 / pair.l_tilde
    return Theorem(name, "in expectation", "steps", pair, cap, cap / 30, curve)


def _reach(at: AtPoint, plan: Plan, step: float) -> float:
    """f(u) + bD²/(2ηnK), with which every bound begins."""
    return at.value + plan.b * at.distance**2 / (2 * step * plan.n * plan.epochs)
