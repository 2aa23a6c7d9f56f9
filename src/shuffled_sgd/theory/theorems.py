"""The bounds on f against any comparator u, for a constant step. docs/bounds.md has the proofs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from shuffled_sgd.constants.certificate import ConstantPair
from shuffled_sgd.constants.scaled import batch_numbers
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.coverage import OrderCase, is_reshuffled, why_no_theorem
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants, triangle_bounds

BoundOfStep = Callable[[float], float]

_TRIANGLE_NAME = "The theorem with L△ (ours)"


@dataclass(frozen=True, kw_only=True)
class AppliedTheorem:
    """A theorem, with the constants of one problem and plan put in."""

    name: str
    sense: str  # how the bound holds, such as "in expectation"
    average: str  # the output that it bounds
    constants: ConstantPair
    cap: float  # the largest step that it allows
    initial_guess: float  # where the search for the best step begins
    # Given a comparator, the bound as a function of the step. Only the first call reads the data.
    bound_at: Callable[[TermsAtPoint], BoundOfStep]
    l_triangle: float | None = None


def theorems_for(constants: ProblemConstants, plan: Plan) -> Iterator[AppliedTheorem]:
    """The theorems that cover the plan's scheme and its average, if it names one."""
    problem = constants.problem
    if why_no_theorem(problem, plan):
        return
    if plan.average in (None, "epochs"):
        # The paper's stays a candidate, so that an inexact search cannot end above its bound.
        papers = papers_theorem(constants, plan)
        yield papers
        if not problem.ridge and OrderCase.of(plan) is OrderCase.KNOWN:
            yield _triangle_of_known_orders(constants, plan, papers)
    if plan.average in (None, "steps") and problem.loss.smooth and is_reshuffled(plan):
        yield _large_steps(constants, plan)


def papers_theorem(
    constants: ProblemConstants, plan: Plan, with_l_max: bool = False
) -> AppliedTheorem:
    """Bound 1: the paper's theorem against any point. `with_l_max` puts L_max for L̂ and L̃."""
    n, b, case = plan.n, plan.b, OrderCase.of(plan)
    if with_l_max:
        l_max = float(constants.row_smoothness.max())
        pairs = [ConstantPair(l_hat=l_max, l_tilde=l_max)]
    elif case is OrderCase.KNOWN:
        pairs = [constants.upper_bounds_with_ridge(b, order) for order in plan.distinct_orders()]
    else:
        pairs = [constants.upper_bounds_with_ridge(b)]
    pair = ConstantPair.largest(pairs)

    if not constants.problem.loss.smooth:
        # This bound has no term that depends on a uniform order, so it holds for every run.
        sense = (case if case is OrderCase.KNOWN else OrderCase.UNKNOWN).sense(plan)
        return _nonsmooth(
            constants,
            plan,
            name="The paper's Theorem 3, against any point (ours)",
            sense=sense,
            pair=pair,
            mean_constant=float(np.mean([each.geometric_mean for each in pairs])),
        )

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        tails = _tail_sums(at, plan, case, pair.l_hat)
        return lambda step: (
            _leading_terms(at, plan, step) + step * pair.l_tilde * tails * step / (n * b)
        )

    cap = step_cap(n, b, pair.l_hat, pair.l_tilde)
    variant = " with L_max" if with_l_max else ""
    return AppliedTheorem(
        name=f"The paper's smooth theorem{variant}, against any point (ours)",
        sense=case.sense(plan),
        average="epochs",
        constants=pair,
        cap=cap,
        initial_guess=cap,
        bound_at=bound_at,
    )


def _tail_sums(at: TermsAtPoint, plan: Plan, case: OrderCase, l_hat: float) -> float:
    """What stands for Q_π: its mean over random orders or the run's own, or its worst case."""
    n, b = plan.n, plan.b
    if case is OrderCase.UNIFORM:
        return formulas.mean_tail_sums(n, b, at.variance, at.gradient_norm)
    if case is OrderCase.KNOWN:
        return float(np.mean([at.tail_sums(order, b) for order in plan.distinct_orders()]))
    from_variance = formulas.largest_tail_sums(n, b, at.variance, at.gradient_norm)
    return min(from_variance, n**2 / b * l_hat * at.squared_dual_norm)


def _triangle_of_known_orders(
    constants: ProblemConstants, plan: Plan, papers: AppliedTheorem
) -> AppliedTheorem:
    """The triangle theorem, with the U of each of the run's own orders."""
    n, b, B = plan.n, plan.b, constants.without_ridge.scaled
    of_each_order = triangle_bounds(constants.without_ridge, plan)
    if not constants.problem.loss.smooth:
        return _nonsmooth(
            constants,
            plan,
            name=_TRIANGLE_NAME,
            sense=papers.sense,
            pair=papers.constants,
            mean_constant=float(np.mean(of_each_order)),
            l_triangle=max(of_each_order),
        )

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        total = 0.0  # of ‖Uy^u‖² over the orders, in units of L_max²
        for order in plan.distinct_orders():
            duals = [y[order] for y in at.scaled_duals]
            images = B.products("U", [order] * len(duals), batch_numbers(n, b), duals)
            total += np.square(images).sum()
        noise = total / (len(of_each_order) * n)
        return lambda step: _leading_terms(at, plan, step) + (step * B.l_max / b) ** 2 * noise

    cap = step_cap(n, b, max(of_each_order))
    return AppliedTheorem(
        name=_TRIANGLE_NAME,
        sense=papers.sense,
        average="epochs",
        constants=papers.constants,
        cap=cap,
        initial_guess=cap,
        bound_at=bound_at,
        l_triangle=max(of_each_order),
    )


def _nonsmooth(
    constants: ProblemConstants,
    plan: Plan,
    *,
    name: str,
    sense: str,
    pair: ConstantPair,
    mean_constant: float,
    l_triangle: float | None = None,
) -> AppliedTheorem:
    """The bound for a nonsmooth loss. `mean_constant` is the epochs' mean of √(ĜG̃), or of G△."""
    slope = 2 * plan.n * mean_constant / plan.b

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        return lambda step: _leading_terms(at, plan, step) + step * slope

    return AppliedTheorem(
        name=name,
        sense=sense,
        average="epochs",
        constants=pair,
        cap=inf,
        # At any larger step, the bound is above f(0).
        initial_guess=(constants.problem.at_zero or 1.0) / slope,
        bound_at=bound_at,
        l_triangle=l_triangle,
    )


def _large_steps(constants: ProblemConstants, plan: Plan) -> AppliedTheorem:
    """Bound 2: our theorem for random reshuffling at steps up to 1/L̃."""
    b, l_max = plan.b, constants.row_smoothness.max()
    pair = constants.upper_bounds_with_ridge(b)

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        def bound(step: float) -> float:
            room = 1 - step * pair.l_tilde
            if room <= 0:
                return inf
            noise = step * (at.variance / b + at.gradient_norm**2) / (2 * room)
            return (1 + sqrt(2) * step * l_max / b) ** 2 * (_leading_terms(at, plan, step) + noise)

        return bound

    cap = 1 / pair.l_tilde
    return AppliedTheorem(
        name="The theorem for steps up to 1/L̃ (ours)",
        sense=OrderCase.UNIFORM.sense(plan),
        average="steps",
        constants=pair,
        cap=cap,
        initial_guess=cap / 30,  # the bound is infinite at the cap
        bound_at=bound_at,
    )


def _leading_terms(at: TermsAtPoint, plan: Plan, step: float) -> float:
    """f(u) + bD²/(2ηnK), with which every bound begins."""
    return at.value + plan.b * at.distance**2 / (2 * step * plan.n * plan.epochs)
