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
    # The paper's stays a candidate, so that an inexact search cannot end above its bound.
    papers = papers_theorem(constants, plan) if plan.average in (None, "epochs") else None
    if papers:
        yield papers
    if plan.average in (None, "steps") and problem.loss.smooth and is_reshuffled(plan):
        yield _large_steps(constants, plan)
    if papers and (triangle := _triangle_theorem(constants, plan, papers)):
        yield triangle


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


def _triangle_theorem(
    constants: ProblemConstants, plan: Plan, papers: AppliedTheorem
) -> AppliedTheorem | None:
    """Bound 1 with L△ in place of √(L̂L̃); None where that gains nothing over `papers`.

    With ridge, it takes f as a general finite sum, as the step rules do.
    """
    n, b, l_max, case = plan.n, plan.b, constants.l_max, OrderCase.of(plan)
    if case is OrderCase.KNOWN:
        of_each_order = triangle_bounds(constants.with_ridge_as_finite_sum, plan)
    else:
        of_each_order = [constants.triangle_for_every_order(b)]
    l_triangle = max(of_each_order)
    has_exact_noise = case is OrderCase.KNOWN and not constants.ridge
    if not has_exact_noise and l_triangle >= papers.constants.geometric_mean:
        return None
    if not constants.problem.loss.smooth:
        return _nonsmooth(
            constants,
            plan,
            name=_TRIANGLE_NAME,
            sense=papers.sense,
            pair=papers.constants,
            mean_constant=float(np.mean(of_each_order)),
            l_triangle=l_triangle,
        )
    pair = constants.for_orders_of(plan) if constants.ridge else papers.constants

    def bound_at(at: TermsAtPoint) -> BoundOfStep:
        # The noise is ‖Uy^u‖²/n, in units of L_max² so that it cannot overflow.
        if has_exact_noise:
            noise = _exact_triangle_noise(constants, plan, at)
        else:  # ‖Uy^u‖² is at most bL̃Q_π, and at most (nL△)²‖y^u‖²
            tails = _tail_sums(at, plan, case, papers.constants.l_hat)
            noise = b * (pair.l_tilde / l_max) * (tails / l_max) / n
            if not constants.ridge:
                noise = min(noise, n * (l_triangle / l_max) ** 2 * at.squared_dual_norm)
        return lambda step: _leading_terms(at, plan, step) + (step * l_max / b) ** 2 * noise

    cap = step_cap(n, b, l_triangle)
    return AppliedTheorem(
        name=_TRIANGLE_NAME,
        sense=papers.sense,
        average="epochs",
        constants=pair,
        cap=cap,
        initial_guess=cap,
        bound_at=bound_at,
        l_triangle=l_triangle,
    )


def _exact_triangle_noise(constants: ProblemConstants, plan: Plan, at: TermsAtPoint) -> float:
    """The mean of ‖Uy^u‖²/n over the run's own orders, in units of L_max²."""
    B, batch = constants.without_ridge.scaled, batch_numbers(plan.n, plan.b)
    squared_norms = []
    for order in plan.distinct_orders():
        duals = [y[order] for y in at.scaled_duals]  # a vector for each output
        squared_norms.append(np.square(B.products("U", [order] * len(duals), batch, duals)).sum())
    return sum(squared_norms) / (len(squared_norms) * plan.n)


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
