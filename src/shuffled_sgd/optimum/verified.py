"""inf f and a point that attains it. Each is verified, or else NotConvergedError is raised."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.limits import FACTORISED_ENTRIES
from shuffled_sgd.optimum.duality import LowerBound, lower_bounds, value_at
from shuffled_sgd.optimum.lbfgs import minimise_by_lbfgs
from shuffled_sgd.optimum.linear_algebra import EPS, ColumnDependence, accurate_product
from shuffled_sgd.optimum.rescaled import Coordinates, Objective
from shuffled_sgd.optimum.solvers import candidates
from shuffled_sgd.solver.problem import Problem

_FACTORISED_OPERATIONS = 4e10  # beyond so many, `infimum` solves its systems iteratively
_TOLERANCE = 1e-6  # the error allowed, relative to the value


@dataclass(frozen=True)
class Optimum:
    """inf f and a minimiser, verified.

    Attributes
    ----------
    value : float
        inf f.
    x : ndarray or None
        None where no point attains the infimum.
    error : float
        inf f, f(x) and `value` differ by no more than this.
    """

    value: float
    x: np.ndarray | None
    error: float


class Infimum(NamedTuple):
    """inf f differs from `value` by no more than `error`."""

    value: float
    error: float


class _Solution(NamedTuple):
    """A point in the rescaled coordinates, and a value within `error` of inf f."""

    z: np.ndarray
    value: float
    error: float
    dual_support: np.ndarray  # the rows whose duals are not zero in the lower bound


def reference_optimum(
    A: Any, y: ArrayLike, loss: str, *, ridge: float = 0.0, intercept: bool = False
) -> Optimum:
    """Find inf f and a minimiser, and verify both by a duality gap.

    Parameters
    ----------
    A : array or sparse matrix of shape (n, d)
        With n·d at most 50 million.
    y : array of shape (n,)
    loss : str
    ridge : float
        For a smooth loss only.
    intercept : bool
        Whether A gets a last column of ones.

    Returns
    -------
    Optimum
        `value` is inf f to within `error`. `x` attains it, and is None if no point does. Where
        rounding allows, it lies in the span of the rows, so for squared loss it is the minimiser
        nearest zero.

    Raises
    ------
    NotConvergedError
        Where float64 is too coarse to find the answer or to verify it.
    """
    return optimum(Problem.of(A, y, loss, ridge, intercept, all_columns=True))


@np.errstate(all="ignore")  # overflow is harmless: such a bound fails its check
def optimum(problem: Problem) -> Optimum:
    """`reference_optimum` for a problem that is already checked."""
    n, d = problem.matrix.shape
    if n * d > FACTORISED_ENTRIES:
        raise InputError(
            f"a minimiser is found for n·d up to {FACTORISED_ENTRIES:,}, not {n * d:,}"
        )
    coordinates = Coordinates.of(_supported(problem))
    f = coordinates.objective(problem)
    dependence = None if problem.ridge else ColumnDependence.of(f.matrix, 1 / f.row_sizes)
    f, columns = _without_dependent_columns(f, dependence if problem.loss.smooth else None)
    found = _solve(f, direct=True)
    if f.may_lack_minimiser and _has_no_minimiser(f, found):
        return Optimum(value=found.value, x=None, error=found.error)

    z = np.zeros(d)
    z[columns] = found.z
    for x in _minimisers(z, coordinates, dependence):
        value, rounding = value_at(Objective.as_given(problem), x)
        error = max(value - (found.value - found.error), 0.0) + rounding
        if error <= _tolerance(f, found.value):
            return Optimum(value=value, x=x, error=error)
    raise _unverified(f"inf f is {found.value:.7g}, but rounding its minimiser gives {value:.7g}")


def infimum(problem: Problem) -> float:
    """inf f alone, which for a smooth loss has no limit on the size."""
    return infimum_with_error(problem).value


@np.errstate(all="ignore")
def infimum_with_error(problem: Problem) -> Infimum:
    n, d = problem.matrix.shape
    if not problem.loss.smooth:
        best = optimum(problem)
        return Infimum(best.value, best.error)
    if problem.outputs > 1 and problem.ridge:
        return _infimum_by_strong_convexity(problem)
    direct = n * d <= FACTORISED_ENTRIES and n * d * min(n, d) <= _FACTORISED_OPERATIONS
    f = Coordinates.of(_supported(problem)).objective(problem)
    if direct and not problem.ridge:
        f, _ = _without_dependent_columns(f, ColumnDependence.of(f.matrix, 1 / f.row_sizes))
    found = _solve(f, direct)
    return Infimum(found.value, found.error)


def _infimum_by_strong_convexity(problem: Problem) -> Infimum:
    """With ridge, f(x) − inf f is at most ‖∇f(x)‖² / (2·ridge)."""
    gtol = np.sqrt(1e-9 * problem.ridge / np.prod(problem.shape))
    x = minimise_by_lbfgs(problem, ftol=0, gtol=gtol, maxiter=5000)
    value, gradient, _ = problem.evaluate(x)
    squares = problem.norms.mean()
    rounding = EPS * sum(problem.matrix.shape) * (squares**0.5 + squares * np.linalg.norm(x))
    error = (np.linalg.norm(gradient) + rounding) ** 2 / (2 * problem.ridge)
    if not error <= _TOLERANCE * problem.at_zero:
        raise _unverified(f"inf f may lie {error:.3g} below {value:.7g}")
    return Infimum(value, float(error))


def _supported(problem: Problem) -> Problem:
    """The problem itself, unless it is of a kind that the solvers do not handle."""
    refusal = f"there is no reference solve for {problem.loss.name} loss"
    if problem.outputs > 1:
        raise InputError(f"{refusal}, other than of inf f with ridge")
    if problem.ridge and not problem.loss.smooth:
        raise InputError(f"{refusal} with ridge")
    if problem.weights is not None:
        raise InputError(f"{refusal} with sample weights")
    return problem


def _without_dependent_columns(
    f: Objective, dependence: ColumnDependence | None
) -> tuple[Objective, np.ndarray]:
    """f on its independent columns alone, and their numbers."""
    if dependence is None or not len(dependence.dependent):
        return f, np.arange(len(f.penalty))
    columns = np.sort(dependence.independent)
    return replace(f, matrix=f.matrix[:, columns], penalty=f.penalty[columns]), columns


def _solve(f: Objective, direct: bool) -> _Solution:
    """The first solution that is accurate enough. `direct` allows factorisations."""
    n, d = f.matrix.shape
    best = _Solution(z=np.zeros(d), value=np.inf, error=np.inf, dual_support=np.zeros(n, bool))
    for found in _solutions(f, direct):
        if found.error < best.error:
            best = found
        if best.error <= _tolerance(f, best.value, exact_fit=1e-12):
            break
    if not best.error <= _tolerance(f, best.value) < np.inf:
        lower = np.fmax(best.value - best.error, 0.0)
        raise _unverified(f"inf f is only known to lie between {lower:.7g} and {best.value:.7g}")
    return best


def _solutions(f: Objective, direct: bool) -> Iterator[_Solution]:
    """Each candidate with each of its lower bounds, of which the first is 0."""
    no_rows = np.zeros(len(f.labels), bool)
    never_negative = LowerBound(0.0, dual_support=no_rows)
    for z, u in candidates(f, direct):
        if f.may_lack_minimiser:
            p, error = accurate_product(f.matrix, z)
            if (f.labels * p > error).all():  # z separates the classes, so inf f is 0
                yield _Solution(z=z, value=0.0, error=0.0, dual_support=no_rows)
        value, rounding = value_at(f, z)
        for bound in chain([never_negative], lower_bounds(f, z, u, direct)):
            gap = max(value - bound.value, 0.0)
            yield _Solution(z=z, value=value, error=gap + rounding, dual_support=bound.dual_support)


def _tolerance(f: Objective, value: float, exact_fit: float = _TOLERANCE) -> float:
    """The error allowed in the value: the largest of three.

    They are a fraction of the value; a fraction `exact_fit` of f(0), for values near zero; and the
    change that rounding the labels can cause.
    """
    t = f.labels
    typical = t + np.sqrt(value)
    label_rounding = np.abs(f.losses(typical + 1e-13 * np.abs(t)) - f.losses(typical)).mean()
    return max(_TOLERANCE * value, exact_fit * min(f.losses(0.0).mean(), 1.0), label_rounding)


def _has_no_minimiser(f: Objective, found: _Solution) -> bool:
    """Whether some direction lowers no margin and raises one, so that f keeps falling.

    Such a direction cannot change the margin of a row whose feasible dual is not zero (Stiemke's
    lemma). So the question is asked again of the other rows, in the null space of these.
    """
    if not found.value and not found.error:  # the classes are separable
        return True
    if found.dual_support.all():
        return False
    dependence = ColumnDependence.of(f.matrix, found.dual_support / f.row_sizes)
    # The residuals of the other rows are their coordinates in that null space.
    parts = list(dependence.residuals(f.matrix, ~found.dual_support))
    free = np.vstack([residuals for residuals, _ in parts])
    terms = np.vstack([sizes for _, sizes in parts])
    if not free.any():
        return False
    near_rounding = (free != 0) & (np.abs(free) < 1e-10 * terms)
    if not found.dual_support.any() or near_rounding.any():
        raise _unverified("rounding decides whether there is a minimiser")
    moved = free.any(axis=1)
    free = free[moved] / np.abs(free[moved]).max(axis=1, keepdims=True)
    rest = Problem.of(free, f.labels[~found.dual_support][moved], f.loss.name)
    return optimum(rest).x is None


def _minimisers(
    z: np.ndarray, coordinates: Coordinates, dependence: ColumnDependence | None
) -> list[np.ndarray]:
    """Points with the predictions of z, in the user's coordinates. The least in norm is first."""
    x = coordinates.to_user(z)
    if dependence is None or not dependence.coefficients.size:
        return [x]
    kept = dependence.independent
    # Build the W for which A is the rescaled matrix's independent columns times W. Then x has the
    # predictions of z if W·x is the target.
    W = np.zeros((len(kept), len(z)))
    W[np.arange(len(kept)), kept] = 1
    W[:, dependence.dependent] = dependence.coefficients
    target = W @ z
    W *= coordinates.unit
    W += np.outer(W @ coordinates.constant, coordinates.shift)
    return [_nearest_zero(W, target), x]


def _nearest_zero(W: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The least-norm solution of W·x = z. Sorting and pivoting keep small columns accurate."""
    by_size = np.argsort(-np.abs(W).max(axis=0))
    q, r, pivots = linalg.qr(W.T[by_size], mode="economic", pivoting=True)
    x = np.zeros(W.shape[1])
    for _ in range(2):
        x[by_size] += q @ linalg.solve_triangular(r, (z - W @ x)[pivots], trans="T")
    return x


def _unverified(what: str) -> NotConvergedError:
    return NotConvergedError(
        f"the optimum could not be verified: {what}. It may help to centre and scale the columns,"
        " to drop one that nearly repeats others, or to remove rows with extreme entries"
    )
