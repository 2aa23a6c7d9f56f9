"""The reference optimum: inf f and a point that attains it, each verified or else refused."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize

from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.limits import FACTORISED_ENTRIES
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.reference.duality import lower_bounds, value_at
from shuffled_sgd.solver.reference.factor import Dependence
from shuffled_sgd.solver.reference.scaled import EPS, Coordinates, Scaled, product
from shuffled_sgd.solver.reference.solvers import proposals

_QUICK_FACTORISATION = 4e10  # operations
_TOLERANCE = 1e-6  # of the value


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


class _Solution(NamedTuple):
    z: np.ndarray
    value: float
    error: float
    balanced: np.ndarray  # the rows that the lower bound rests on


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


@np.errstate(all="ignore")  # no bound that overflows passes its check
def optimum(problem: Problem) -> Optimum:
    n, d = problem.matrix.shape
    if n * d > FACTORISED_ENTRIES:
        raise InputError(
            f"a minimiser is found for n·d up to {FACTORISED_ENTRIES:,}, not {n * d:,}"
        )
    coordinates = Coordinates.of(_supported(problem))
    f = coordinates.scaled(problem)
    dependence = None if problem.ridge else Dependence.of(f.matrix, 1 / f.row_sizes)
    f, columns = _independent(f, dependence if problem.loss.smooth else None)
    found = _solve(f, direct=True)
    if f.may_escape and _recedes(f, found):
        return Optimum(found.value, None, found.error)

    z = np.zeros(d)
    z[columns] = found.z
    for x in _minimisers(z, coordinates, dependence):
        value, rounding = value_at(Scaled.as_given(problem), x)
        error = max(value - (found.value - found.error), 0.0) + rounding
        if error <= _tolerance(f, found.value):
            return Optimum(value, x, error)
    raise _unverified(f"inf f is {found.value:.7g}, but rounding its minimiser gives {value:.7g}")


@np.errstate(all="ignore")
def infimum(problem: Problem) -> float:
    """inf f alone, which for a smooth loss has no limit on the size."""
    n, d = problem.matrix.shape
    if not problem.loss.smooth:
        return optimum(problem).value
    if problem.outputs > 1 and problem.ridge:
        return _by_strong_convexity(problem)
    quick = n * d <= FACTORISED_ENTRIES and n * d * min(n, d) <= _QUICK_FACTORISATION
    f = Coordinates.of(_supported(problem)).scaled(problem)
    if quick and not problem.ridge:
        f, _ = _independent(f, Dependence.of(f.matrix, 1 / f.row_sizes))
    return _solve(f, quick).value


def _by_strong_convexity(problem: Problem) -> float:
    """With ridge, f(x) − inf f is at most ‖∇f(x)‖² / (2·ridge)."""

    def slope(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = problem.slope(x.reshape(problem.shape))
        return value, gradient.ravel()

    size = np.prod(problem.shape)
    options = {"ftol": 0, "gtol": np.sqrt(1e-9 * problem.ridge / size), "maxiter": 5000}
    found = optimize.minimize(slope, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    squares = problem.norms.mean()
    rounding = EPS * sum(problem.matrix.shape) * (squares**0.5 + squares * np.linalg.norm(found.x))
    error = (np.linalg.norm(found.jac) + rounding) ** 2 / (2 * problem.ridge)
    if not error <= _TOLERANCE * problem.at_zero:
        raise _unverified(f"inf f may lie {error:.3g} below {found.fun:.7g}")
    return float(found.fun)


def _supported(problem: Problem) -> Problem:
    for unsupported, what in (
        (problem.outputs > 1, ", other than of inf f with ridge"),
        (problem.ridge and not problem.loss.smooth, " with ridge"),
        (problem.weights is not None, " with sample weights"),
    ):
        if unsupported:
            raise InputError(f"there is no reference solve for {problem.loss.name} loss{what}")
    return problem


def _independent(f: Scaled, dependence: Dependence | None) -> tuple[Scaled, np.ndarray]:
    if dependence is None or not len(dependence.dependent):
        return f, np.arange(len(f.penalty))
    columns = np.sort(dependence.independent)
    return replace(f, matrix=f.matrix[:, columns], penalty=f.penalty[columns]), columns


def _solve(f: Scaled, direct: bool) -> _Solution:
    n, d = f.matrix.shape
    best = _Solution(np.zeros(d), np.inf, np.inf, np.zeros(n, bool))
    for found in _attempts(f, direct):
        best = found if found.error < best.error else best
        if best.error <= _tolerance(f, best.value, exact_fit=1e-12):
            break
    if not best.error <= _tolerance(f, best.value) < np.inf:
        lower = np.fmax(best.value - best.error, 0.0)
        raise _unverified(f"inf f is only known to lie between {lower:.7g} and {best.value:.7g}")
    return best


def _attempts(f: Scaled, direct: bool) -> Iterator[_Solution]:
    none = np.zeros(len(f.labels), bool)
    for z, u in proposals(f, direct):
        if f.may_escape:
            p, error = product(f.matrix, z)
            if (f.labels * p > error).all():  # then f vanishes along z
                yield _Solution(z, 0.0, 0.0, none)
        value, rounding = value_at(f, z)
        for bound, balanced in chain([(0.0, none)], lower_bounds(f, z, u, direct)):
            yield _Solution(z, value, max(value - bound, 0.0) + rounding, balanced)


def _tolerance(f: Scaled, value: float, exact_fit: float = _TOLERANCE) -> float:
    """A share of the value, a little for an exact fit, and what the labels' last digits can do."""
    t = f.labels
    typical = t + np.sqrt(value)
    blur = np.abs(f.losses(typical + 1e-13 * np.abs(t)) - f.losses(typical)).mean()
    return max(_TOLERANCE * value, exact_fit * min(f.losses(0.0).mean(), 1.0), blur)


def _recedes(f: Scaled, found: _Solution) -> bool:
    """Whether some direction lowers no margin and raises one, so that f falls for ever.

    It cannot move rows whose slopes balance (Stiemke's lemma). What freedom they leave makes a
    smaller problem of the other rows, with the same answer.
    """
    if not found.value and not found.error:
        return True
    if found.balanced.all():
        return False
    dependence = Dependence.of(f.matrix, found.balanced / f.row_sizes)
    parts = zip(*dependence.leftovers(f.matrix, ~found.balanced), strict=True)
    free, terms = map(np.vstack, parts)
    if not free.any():
        return False
    if not found.balanced.any() or ((free != 0) & (np.abs(free) < 1e-10 * terms)).any():
        raise _unverified("rounding decides whether there is a minimiser")
    moved = free.any(axis=1)
    free = free[moved] / np.abs(free[moved]).max(axis=1, keepdims=True)
    rest = Problem.of(free, f.labels[~found.balanced][moved], f.loss.name)
    return optimum(rest).x is None


def _minimisers(
    z: np.ndarray, coordinates: Coordinates, dependence: Dependence | None
) -> list[np.ndarray]:
    """The point with the predictions of z in the span of the rows, and one that needs no solve."""
    x = coordinates.to_user(z)
    if dependence is None or not dependence.coefficients.size:
        return [x]
    kept = dependence.independent
    # A = (the scaled matrix's independent columns) @ W.
    W = np.zeros((len(kept), len(z)))
    W[np.arange(len(kept)), kept], W[:, dependence.dependent] = 1, dependence.coefficients
    target = W @ z
    W *= coordinates.unit
    W += np.outer(W @ coordinates.constant, coordinates.shift)
    return [_nearest_zero(W, target), x]


def _nearest_zero(W: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Among the solutions of W·x = z. Sorting and pivoting keep small columns accurate."""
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
