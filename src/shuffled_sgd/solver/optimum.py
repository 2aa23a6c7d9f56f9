"""A reference solve by SciPy: inf f, and a point that attains it if there is one."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize, sparse

from shuffled_sgd.errors import InputError, NotConvergedError
from shuffled_sgd.limits import FACTORISED_ENTRIES
from shuffled_sgd.solver.losses import derivatives, values
from shuffled_sgd.solver.problem import Problem

_QUICK_FACTORISATION = 4e10  # operations
_GRADIENT = 1e-6  # the gradient that may be left, relative to the losses' slopes at zero
_NEWTON_STEPS = 300


@dataclass(frozen=True)
class Optimum:
    value: float  # inf f
    x: np.ndarray | None  # None where the infimum is not attained


class _Basis(NamedTuple):
    """Coordinates z with x = to_x @ z, A x = matrix @ z and, with ridge, ‖x‖ = ‖lengths · z‖."""

    matrix: Any
    to_x: Any
    lengths: np.ndarray


def reference_optimum(
    A: Any, y: ArrayLike, loss: str, *, ridge: float = 0.0, intercept: bool = False
) -> Optimum:
    """inf f and a minimiser in the span of the rows: for squared loss, the one nearest zero."""
    return optimum(Problem.of(A, y, loss, ridge, intercept, all_columns=True))


def optimum(problem: Problem) -> Optimum:
    n, d = problem.matrix.shape
    if n * d > FACTORISED_ENTRIES:
        raise InputError(
            f"a minimiser is found for n·d up to {FACTORISED_ENTRIES:,}, not {n * d:,}"
        )
    basis = _whitened(problem)
    value, z = _solve(problem, basis)
    escapes = _may_escape(problem) and (value == 0 or _recedes(problem))
    return Optimum(value, None if escapes else basis.to_x @ z)


def infimum(problem: Problem) -> float:
    """inf f alone, which for a smooth loss has no limit on the size."""
    n, d = problem.matrix.shape
    if not problem.loss.smooth:
        return optimum(problem).value
    quick = n * d <= FACTORISED_ENTRIES and n * d * min(n, d) <= _QUICK_FACTORISATION
    return _solve(problem, (_whitened if quick else _unit_columns)(problem))[0]


def _may_escape(problem: Problem) -> bool:
    """The other losses are piecewise quadratic, and so attain their infimum."""
    return problem.loss.name == "logistic" and not problem.ridge


def _whitened(problem: Problem) -> _Basis:
    """A basis of the rows' span in which least squares has the identity for its Hessian."""
    A: Any = problem.matrix
    dense = (A.toarray() if sparse.issparse(A) else A).astype(np.float64)
    # The rank is decided on columns of equal size, or a timestamp would hide all the others.
    sizes = np.abs(dense).max(axis=0)
    dense /= np.where(sizes > 0, sizes, 1.0)
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    kept = values > values[0] * max(dense.shape) * np.finfo(float).eps
    root_n = np.sqrt(len(dense))
    matrix = left[:, kept] * root_n
    if not kept.any():
        return _Basis(matrix, right[kept].T, values[kept])
    to_x = _right_inverse(right[kept] * sizes) * (root_n / values[kept])
    if not problem.ridge:
        return _Basis(matrix, to_x, np.zeros(kept.sum()))
    _, lengths, rotation = np.linalg.svd(to_x, full_matrices=False)
    shrink = 1 / np.sqrt(1 + problem.ridge * lengths**2)
    return _Basis(matrix @ rotation.T * shrink, to_x @ rotation.T * shrink, lengths * shrink)


def _right_inverse(W: np.ndarray) -> np.ndarray:
    """The pseudo-inverse for independent rows. Sorting and pivoting keep small columns accurate."""
    by_size = np.argsort(-np.abs(W).max(axis=0))
    q, r, pivots = linalg.qr(W.T[by_size], mode="economic", pivoting=True)
    inverse = np.empty(q.shape)
    inverse[np.ix_(by_size, pivots)] = linalg.solve_triangular(r, q.T).T
    return inverse


def _unit_columns(problem: Problem) -> _Basis:
    A = sparse.csr_array(problem.matrix, dtype=np.float64)
    squares = A.power(2).mean(axis=0) + problem.ridge
    lengths = 1 / np.sqrt(np.where(squares > 0, squares, 1.0))
    to_x = sparse.diags_array(lengths)
    return _Basis(A @ to_x, to_x, lengths)


def _solve(problem: Problem, basis: _Basis) -> tuple[float, np.ndarray]:
    if not len(basis.lengths) or not problem.at_zero:
        return problem.at_zero, np.zeros(len(basis.lengths))
    if not problem.loss.smooth:
        return _linear_programme(problem, basis)
    z = np.zeros(len(basis.lengths))
    if problem.loss.name == "huber":
        # Far from its labels it has no curvature. Smaller labels stand for a wider δ.
        for width in 10.0 ** np.arange(np.ceil(np.log10(np.abs(problem.labels).max())), 0, -0.5):
            wider = replace(problem, labels=problem.labels / width)
            z = width * _newton(wider, basis, z / width)[1]
    return _newton(problem, basis, z)


def _newton(problem: Problem, basis: _Basis, start: np.ndarray) -> tuple[float, np.ndarray]:
    """Newton's method in a trust region. It also converges in value where z runs off."""
    M, t, loss = basis.matrix, problem.labels, problem.loss
    penalty, scale = (
        problem.ridge * basis.lengths**2,
        np.sqrt(np.mean(derivatives(loss, 0.0, t) ** 2)),
    )
    curvature = np.empty(len(t))
    curved_at = np.full(len(penalty), np.nan)

    def value_and_gradient(z: np.ndarray) -> tuple[float, np.ndarray]:
        p = M @ z
        value = values(loss, p, t).mean() + penalty @ z**2 / 2
        return value, derivatives(loss, p, t) @ M / len(t) + penalty * z

    def hessian_times(z: np.ndarray, v: np.ndarray) -> np.ndarray:
        if not np.array_equal(z, curved_at):
            curved_at[:], p = z, M @ z
            h = 1e-6 + 1e-10 * (np.abs(p) + np.abs(t))
            curvature[:] = (derivatives(loss, p + h, t) - derivatives(loss, p - h, t)) / (2 * h)
        return (curvature * (M @ v)) @ M / len(t) + penalty * v

    def separates(z: np.ndarray) -> bool:
        """Then f vanishes along z."""
        return _may_escape(problem) and bool((t * (M @ z) > 0).all())

    def stop_if_separated(z: np.ndarray) -> None:
        if separates(z):
            raise StopIteration

    options = {"gtol": 1e-11 * scale, "maxiter": _NEWTON_STEPS}
    options |= {"initial_trust_radius": scale, "max_trust_radius": 1e12 * scale}
    found = optimize.minimize(
        value_and_gradient,
        start,
        jac=True,
        hessp=hessian_times,
        method="trust-ncg",
        callback=stop_if_separated,
        options=options,
    )
    if separates(found.x):
        return 0.0, found.x
    # Once f is large, its rounding hides further progress before the gradient is that small.
    if not np.linalg.norm(found.jac) <= _GRADIENT * max(scale, np.sqrt(found.fun)):
        raise NotConvergedError(f"the reference solve did not converge: {found.message}")
    return float(found.fun), found.x


def _linear_programme(problem: Problem, basis: _Basis) -> tuple[float, np.ndarray]:
    """The dual: maximise the mean of t_i·u_i over Aᵀu = 0. Its multipliers are a minimiser."""
    if problem.ridge:
        raise InputError(f"there is no reference solve for {problem.loss.name} loss with ridge")
    M, t = basis.matrix, problem.labels
    box = np.sort(np.c_[0 * t, t]) if problem.loss.classification else (-1, 1)
    unit = problem.at_zero
    dual = optimize.linprog(-t / unit, A_eq=M.T, b_eq=np.zeros(M.shape[1]), bounds=box)
    if dual.success:
        z = -dual.eqlin.marginals * unit
        value = float(values(problem.loss, M @ z, t).mean())
        if abs(value / unit + dual.fun / len(t)) <= 1e-8:
            return value, z
    raise NotConvergedError(f"the linear programme left a duality gap: {dual.message}")


def _recedes(problem: Problem) -> bool:
    """Whether some direction lowers no margin and raises one, so that logistic loss falls for ever.

    By Stiemke's lemma there is none exactly if positive weights make the t_i·a_i sum to zero.
    """
    signed = sparse.csr_array(problem.matrix, dtype=np.float64).T.multiply(problem.labels).tocsr()
    largest = abs(signed).max(axis=1).toarray().ravel()
    signed = sparse.diags_array(1 / np.where(largest > 0, largest, 1.0)) @ signed
    d, n = signed.shape
    found = optimize.linprog(np.ones(n), A_eq=signed, b_eq=np.zeros(d), bounds=(1, None))
    if found.status not in (0, 2):  # neither solved nor infeasible
        raise NotConvergedError(f"could not tell whether a minimiser exists: {found.message}")
    return found.status == 2
