"""The paper's theorems as it states them: steps for K epochs, and a bound against a minimiser."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.definitions.schemes import Theorems
from shuffled_sgd.definitions.step_rules import step_cap
from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.inputs import checks
from shuffled_sgd.optimum import Optimum, optimum
from shuffled_sgd.orders import SchemeLike
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.loss_bound import why_no_theorem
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


# The paper's theorems for each kind of problem, by number: for random orders, and for a fixed one.
_LINEAR, _GENERAL, _NONSMOOTH = (2, 6), (4, 5), (3, 3)


class AtOptimum(NamedTuple):
    """What the paper's theorems need to know about a minimiser x*."""

    distance: float  # D = ‖x_0 − x*‖
    variance: float  # σ² = (1/n) Σ ‖∇f_i(x*)‖²
    squared_dual_norm: float  # Σ y*_i² / L_i, with ‖∇f_i(x*)‖² for y*_i² in a general finite sum
    # A computed minimiser is only a comparator. These two say how far it may be from a true one.
    excess: float = 0.0  # f there, less inf f
    gradient_norm: float = 0.0

    @classmethod
    def of(cls, constants: ProblemConstants, solution: Optimum) -> "AtOptimum":
        assert solution.x is not None
        at = TermsAtPoint(constants.problem, solution.x)
        squares = at.squared_gradient_norms
        squared_dual_norm = (
            (squares / constants.row_smoothness).sum() if constants.ridge else at.squared_dual_norm
        )
        variance = float(squares.mean())
        return cls(at.distance, variance, squared_dual_norm, solution.error, at.gradient_norm)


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
        For uniform orders, take the mean over so many in place of the certificate.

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
    constants = ProblemConstants(problem, permutations or 1)
    return guarantee_for(constants, solution, plan, per_order, permutations)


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
    at = AtOptimum(distance, float(squares.mean()), float((squares / constants).sum()))
    plan = Plan.of(len(constants), epochs, scheme, batch_size, seed, order)
    count = _checked_count(permutations)
    return _apply_theorem(_GENERAL, general_smoothness(constants), at, plan, per_order, count)


def guarantee_for(
    constants: ProblemConstants,
    solution: Optimum,
    plan: Plan,
    per_order: bool = False,
    permutations: int | None = None,
) -> Guarantee:
    """`guarantee` on checked arguments."""
    if solution.x is None:
        return _no_guarantee("f has no minimiser, and every theorem needs one.")
    smooth = constants.problem.loss.smooth
    family = _GENERAL if constants.ridge else _LINEAR if smooth else _NONSMOOTH
    at, smoothness = AtOptimum.of(constants, solution), constants.with_ridge_as_finite_sum
    return _apply_theorem(family, smoothness, at, plan, per_order, permutations)


@np.errstate(all="ignore")
def _apply_theorem(
    family: tuple[int, int],
    smoothness: Smoothness,
    at: AtOptimum,
    plan: Plan,
    per_order: bool,
    permutations: int | None,
) -> Guarantee:
    n, b, scheme, smooth = plan.n, plan.b, plan.scheme, family is not _NONSMOOTH
    for_random_orders, for_fixed_order = family
    if Theorems.ANY_ORDERS not in scheme.theorems:
        return _no_guarantee(f"No theorem covers {scheme.label}.")
    if not smoothness.l_max or not (smooth or at.distance):
        return _no_guarantee("The start is already a minimiser.")
    if per_order and not smooth:
        raise InputError("per_order needs a smooth loss: Theorem 3 has no cap to recompute")

    ordered = per_order or Theorems.UNIFORM not in scheme.theorems
    basis: Literal["proved", "sampled"] = "proved"
    if ordered:
        if not plan.orders_known_in_advance():
            return _no_guarantee("The paper's theorems need orders that are known in advance.")
        pairs = np.array([pair_bounds(smoothness, b, o) for o in plan.distinct_orders()])
    elif permutations is None:
        pairs = np.array([pair_bounds(smoothness, b)])
    else:
        pairs, basis = sample(smoothness, range(permutations), b, plan.seed).to_numpy(), "sampled"

    if smooth:
        steps, bound = _smooth_steps_and_bounds(plan, at, pairs, ordered)
    else:
        g_bars = np.sqrt(pairs).prod(axis=1)
        g_bar = float(g_bars.max() if ordered else g_bars.mean())
        steps = np.full(plan.epochs, formulas.step_nonsmooth(n, b, at.distance, g_bar, plan.epochs))
        bound = formulas.bound_nonsmooth(n, b, at.distance, steps, g_bar)
    checks.representable(bound)
    if not ordered:
        statement = f"Theorem {for_random_orders}, in expectation over the orders."
    elif scheme.repeats:
        statement = f"Theorem {for_fixed_order}, for this run's orders."
    else:
        statement = f"Our bound for any sequence of orders, {plan.known_orders_sense}."
    return Guarantee(steps, bound + at.excess, basis, statement)


def _smooth_steps_and_bounds(
    plan: Plan, at: AtOptimum, pairs: np.ndarray, ordered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`pairs` has a row (L̂, L̃) for each order. Unless they are the run's own, their mean counts."""
    n, b, epochs = plan.n, plan.b, plan.epochs
    steps, noises = [], []
    for l_hat, l_tilde in pairs if ordered else [pairs.mean(axis=0)]:
        if ordered:
            noise = formulas.noise_ordered(n, b, l_hat, l_tilde, at.variance, at.squared_dual_norm)
        else:
            noise = formulas.noise_shuffled(n, b, l_tilde, at.variance)
        balanced = formulas.step_balanced(n, b, at.distance, noise, epochs)
        steps.append(min(step_cap(n, b, l_hat, l_tilde), balanced))
        # A computed minimiser's gradient is not quite zero. Its tail sums bound its effect on √Q_π.
        residual = l_tilde * formulas.mean_tail_sums(n, b, 0.0, at.gradient_norm) / (n * b)
        noises.append((np.sqrt(noise) + np.sqrt(residual)) ** 2)
    each = np.resize(steps, epochs)
    return each, formulas.bound_smooth(n, b, at.distance, each, np.resize(noises, epochs))


def _checked_count(permutations: int | None) -> int | None:
    return None if permutations is None else checks.count("permutations", permutations)


def _no_guarantee(reason: str) -> Guarantee:
    return Guarantee(None, None, "none", reason)
