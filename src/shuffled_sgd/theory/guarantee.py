"""The paper's theorems as it states them: steps for K epochs, and a bound against a minimiser."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.certificate import ConstantPair
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.inputs import checks
from shuffled_sgd.optimum import Optimum, optimum
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.coverage import OrderCase, why_no_theorem, why_scheme_is_not_covered
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants, general_smoothness, pair_bounds


@dataclass(frozen=True)
class Guarantee:
    """A theorem of the paper, applied. Where none applies, `steps` and `bound` are None.

    Attributes
    ----------
    steps : ndarray or None
        One for each epoch.
    bound : ndarray or None
        `bound[k − 1]` bounds f(x̂_k) − f(x*) for a run with those steps.
    basis : {"proved", "sampled", "none"}
    statement : str
        The theorem, or why there is none.
    """

    steps: np.ndarray | None
    bound: np.ndarray | None
    basis: Literal["proved", "sampled", "none"]
    statement: str


class _Family(NamedTuple):
    """The numbers of the paper's theorems for one kind of problem."""

    random_order: int
    fixed_order: int
    smooth: bool


_LINEAR = _Family(random_order=2, fixed_order=6, smooth=True)
_GENERAL = _Family(random_order=4, fixed_order=5, smooth=True)
_NONSMOOTH = _Family(random_order=3, fixed_order=3, smooth=False)


class AtOptimum(NamedTuple):
    """What the paper's theorems need to know about a minimiser x*."""

    distance: float  # D = ‖x_0 − x*‖
    variance: float  # σ² = (1/n) Σ ‖∇f_i(x*)‖²
    squared_dual_norm: float  # Σ y*_i² / L_i, with ‖∇f_i(x*)‖² for y*_i² in a general finite sum
    # A computed minimiser is inexact. The bounds allow for that through these two.
    excess: float = 0.0  # at least f(x*) − inf f
    gradient_norm: float = 0.0  # ‖∇f(x*)‖

    @classmethod
    def of(cls, constants: ProblemConstants, solution: Optimum) -> "AtOptimum":
        assert solution.x is not None
        at = TermsAtPoint(constants.problem, solution.x)
        squares = at.squared_gradient_norms
        if constants.ridge:
            squared_dual_norm = (squares / constants.row_smoothness).sum()
        else:
            squared_dual_norm = at.squared_dual_norm
        return cls(
            distance=at.distance,
            variance=float(squares.mean()),
            squared_dual_norm=squared_dual_norm,
            excess=solution.error,
            gradient_norm=at.gradient_norm,
        )


def guarantee(
    A: Any,
    y: Any,
    loss: str,
    *,
    epochs: int,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    ridge: float = 0.0,
    intercept: bool = False,
    scale: str | None = None,
    positive: object = None,
    order: ArrayLike | None = None,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """The paper's theorem for `sgd` from zero with the same arguments. It needs a minimiser.

    Parameters
    ----------
    A, y, loss, epochs, scheme, batch_size, seed, ridge, intercept, scale, positive, order
        As in `sgd`.
    per_order : bool
        Take each epoch's step from the order that `seed` draws for it.
    permutations : int, optional
        For uniform orders: take the constants' mean over this many, in place of the certificate.

    Returns
    -------
    Guarantee
    """
    problem = Problem.of(A, y, loss, ridge, intercept, scale=scale, positive=positive)
    plan = Plan.of(problem.n, epochs, scheme, batch_size, seed, order)
    permutations = _checked_count(permutations)
    if reason := why_no_theorem(problem, plan):
        return _no_guarantee(reason)
    try:
        solution = optimum(problem)
    except NotConvergedError as error:
        return _no_guarantee(f"No minimiser could be verified ({error}). loss_bound needs none.")
    constants = ProblemConstants(problem, expected_orders=permutations or 1)
    return guarantee_for(constants, solution, plan, per_order=per_order, permutations=permutations)


def guarantee_finite_sum(
    smoothness: ArrayLike,
    gradient_norms: ArrayLike,
    distance: float,
    *,
    epochs: int,
    scheme: SchemeLike = "rr",
    batch_size: int = 1,
    seed: int = 0,
    order: ArrayLike | None = None,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """The paper's theorem for `sgd_finite_sum` with the same arguments.

    Parameters
    ----------
    smoothness : array-like
        The L_i of each f_i.
    gradient_norms : array-like
        Each ‖∇f_i(x*)‖.
    distance : float
        ‖x_0 − x*‖.
    epochs, scheme, batch_size, seed, order, per_order, permutations
        As in `guarantee`.

    Returns
    -------
    Guarantee
    """
    constants = checks.vector("smoothness", smoothness, np.size(smoothness))
    if not constants.size or (constants <= 0).any():
        raise InputError("smoothness must hold a positive number for each f_i")
    norms = checks.vector("gradient_norms", gradient_norms, len(constants))
    distance = checks.non_negative("distance", distance)
    checks.largest_in_range("smoothness", constants)
    checks.largest_in_range("gradient_norms", norms)
    checks.largest_in_range("distance", distance)
    squares = norms**2
    at = AtOptimum(
        distance=distance,
        variance=float(squares.mean()),
        squared_dual_norm=float((squares / constants).sum()),
    )
    plan = Plan.of(len(constants), epochs, scheme, batch_size, seed, order)
    return _apply_theorem(
        _GENERAL,
        general_smoothness(constants),
        at,
        plan,
        per_order=per_order,
        permutations=_checked_count(permutations),
    )


def guarantee_for(
    constants: ProblemConstants,
    solution: Optimum,
    plan: Plan,
    *,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """`guarantee` on checked arguments."""
    if solution.x is None:
        return _no_guarantee("f has no minimiser, and every theorem needs one.")
    if not constants.problem.loss.smooth:
        family = _NONSMOOTH
    elif constants.ridge:
        family = _GENERAL
    else:
        family = _LINEAR
    return _apply_theorem(
        family,
        constants.with_ridge_as_finite_sum,
        AtOptimum.of(constants, solution),
        plan,
        per_order=per_order,
        permutations=permutations,
    )


@np.errstate(all="ignore")
def _apply_theorem(
    family: _Family,
    smoothness: Smoothness,
    at: AtOptimum,
    plan: Plan,
    *,
    per_order: bool,
    permutations: int | None,
) -> Guarantee:
    if reason := why_scheme_is_not_covered(plan):
        return _no_guarantee(reason)
    if not smoothness.l_max or (not family.smooth and not at.distance):
        return _no_guarantee("The start is already a minimiser.")
    if per_order and not family.smooth:
        raise InputError("per_order needs a smooth loss: Theorem 3 has no cap to recompute")
    case = OrderCase.of(plan, per_order)
    if case is OrderCase.UNKNOWN:
        return _no_guarantee("The paper's theorems need orders that are known in advance.")

    basis: Literal["proved", "sampled"] = "proved"
    if case is OrderCase.KNOWN:
        pairs = [pair_bounds(smoothness, plan.b, order) for order in plan.distinct_orders()]
    elif permutations is None:
        pairs = [pair_bounds(smoothness, plan.b)]
    else:
        sampled = sample(smoothness, range(permutations), plan.b, plan.seed)
        pairs = [ConstantPair(**row) for row in sampled.to_dict("records")]
        basis = "sampled"

    steps_and_bounds = _smooth_steps_and_bounds if family.smooth else _nonsmooth_steps_and_bounds
    steps, bound = steps_and_bounds(plan, at, pairs, case)
    checks.representable(bound)
    return Guarantee(
        steps=steps, bound=bound + at.excess, basis=basis, statement=_statement(family, plan, case)
    )


def _smooth_steps_and_bounds(
    plan: Plan, at: AtOptimum, pairs: list[ConstantPair], case: OrderCase
) -> tuple[np.ndarray, np.ndarray]:
    """Known orders each get their own step. For uniform ones, the mean of the pairs counts."""
    n, b, epochs = plan.n, plan.b, plan.epochs
    if case is OrderCase.UNIFORM:
        pairs = [ConstantPair.mean(pairs)]
    steps, noises = [], []
    for l_hat, l_tilde in pairs:
        if case is OrderCase.KNOWN:
            noise = formulas.noise_ordered(n, b, l_hat, l_tilde, at.variance, at.squared_dual_norm)
        else:
            noise = formulas.noise_shuffled(n, b, l_tilde, at.variance)
        balanced = formulas.step_balanced(n, b, at.distance, noise, epochs)
        steps.append(min(step_cap(n, b, l_hat, l_tilde), balanced))
        # At a computed minimiser, ḡ = ∇f is not quite zero. That adds at most ‖ḡ‖√(Σ s_j²) to √Q_π.
        tails = formulas.mean_tail_sums(n, b, variance=0.0, gradient_norm=at.gradient_norm)
        noises.append((np.sqrt(noise) + np.sqrt(l_tilde * tails / (n * b))) ** 2)
    # A single value stands for all epochs.
    each_step, each_noise = np.resize(steps, epochs), np.resize(noises, epochs)
    return each_step, formulas.bound_smooth(n, b, at.distance, each_step, each_noise)


def _nonsmooth_steps_and_bounds(
    plan: Plan, at: AtOptimum, pairs: list[ConstantPair], case: OrderCase
) -> tuple[np.ndarray, np.ndarray]:
    """Theorem 3. Its Ḡ is the largest over known orders, and the mean over uniform ones."""
    of_each_order = np.array([pair.geometric_mean for pair in pairs])
    g_bar = float(of_each_order.max() if case is OrderCase.KNOWN else of_each_order.mean())
    step = formulas.step_nonsmooth(plan.n, plan.b, at.distance, g_bar, plan.epochs)
    steps = np.full(plan.epochs, step)
    return steps, formulas.bound_nonsmooth(plan.n, plan.b, at.distance, steps, g_bar)


def _statement(family: _Family, plan: Plan, case: OrderCase) -> str:
    if case is OrderCase.UNIFORM:
        return f"Theorem {family.random_order}, in expectation over the orders."
    if plan.scheme.repeats:
        return f"Theorem {family.fixed_order}, for this run's orders."
    return f"Our bound for any sequence of orders, {case.sense(plan)}."


def _checked_count(permutations: int | None) -> int | None:
    return None if permutations is None else checks.count("permutations", permutations)


def _no_guarantee(reason: str) -> Guarantee:
    return Guarantee(steps=None, bound=None, basis="none", statement=reason)
