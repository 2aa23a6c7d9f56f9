"""Bounds on inf f from both sides. They hold for any point and any duals, however inexact.

The upper bound is f(z) with its rounding error. The lower bound is weak duality. A loss is convex
and non-negative, so it lies above each of its tangents times any factor in [0, 1]. Take such a line
for each row, with the dual u_i as its slope. If u is feasible, which means Σ u_i·a_i = 0, the mean
of the lines does not depend on z, and so it is a lower bound on inf f.

A solver's duals are only nearly feasible. So they are projected towards feasible ones, and the
bound allows for the error that remains.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.matrix import compact_columns
from shuffled_sgd.kernels.compiled_losses import derivatives
from shuffled_sgd.optimum.linear_algebra import (
    ENTRY_ROUNDING,
    EPS,
    ColumnDependence,
    Factorisation,
    accurate_product,
    blocks,
)
from shuffled_sgd.optimum.rescaled import Objective
from shuffled_sgd.optimum.solvers import conjugate_gradients

_EVALUATION_ERROR = 64 * EPS  # relative, in a loss, its derivative, and NumPy's pairwise sums
_PROJECTIONS = 8
_FEW_ROWS = 500  # so many rows can be factorised, however large the whole matrix is


class LowerBound(NamedTuple):
    value: float
    dual_support: np.ndarray  # a mask of the rows whose duals are not zero


def value_at(f: Objective, z: np.ndarray) -> tuple[float, float]:
    """f(z), and a bound on its rounding error."""
    p, error = accurate_product(f.matrix, z)
    losses = f.losses([p, p - 2 * error, p + 2 * error])
    value = losses[0].mean() + (f.penalty * z * z).sum() / 2
    return float(value), float(np.ptp(losses, axis=0).mean() + _EVALUATION_ERROR * value)


def lower_bounds(f: Objective, z: np.ndarray, u: np.ndarray, direct: bool) -> Iterator[LowerBound]:
    """Lower bounds on inf f from the duals u, cheapest first. `direct` allows factorisations."""
    n = len(u)
    p, error = accurate_product(f.matrix, z)
    A, penalty = f.matrix, n * f.penalty

    def bound(u: np.ndarray, penalty_duals: np.ndarray, relative_error: float) -> float:
        """The dual value, for duals that are each within `relative_error` of feasible ones."""
        lines, factor = _tangents(f, p, error, u)
        if penalty.any():  # the tangents of the penalty
            lines = np.r_[lines, penalty_duals * z, -(penalty_duals**2) / (2 * penalty)]
        total = lines.sum() - (relative_error + _EVALUATION_ERROR) * np.abs(lines).sum()
        return float(total / (n * max(factor, 1.0) * (1 + relative_error)))

    if penalty.any():
        # With ridge, any duals are feasible: the penalty's duals cancel what is left of Σ u_i·a_i.
        residual, rounding = accurate_product(A, u, transposed=True)
        allowance = rounding @ (np.abs(z) + (np.abs(residual) + rounding) / penalty) / n
        yield LowerBound(bound(u, -residual, 0.0) - allowance, dual_support=u != 0)
        if not direct or A.shape[1] > n:
            return
        # A huge column magnifies the residual. So try again, with the penalty as d more rows.
        A = sparse.vstack([sparse.csr_array(A), sparse.eye_array(len(z))], format="csr")
    sizes = np.r_[f.row_sizes, np.ones(A.shape[0] - n)]
    duals = np.r_[u, penalty * z][: len(sizes)]
    # The tiny dual of a row that is fitted almost perfectly may have no other to cancel it.
    negligible = np.abs(duals) * np.maximum(sizes, 1) < 1e-10 * (u @ u) / np.abs(u).sum()
    starts = [np.where(negligible, 0.0, duals), duals] if negligible.any() else [duals]
    for start in starts:
        projections = _projections(A, start, sizes) if direct else _iterative_projections(f, start)
        for projected, relative_error in projections:
            if relative_error < 0.5:
                of_rows, of_penalty = projected[:n], projected[n:]
                yield LowerBound(
                    bound(of_rows, of_penalty, relative_error), dual_support=of_rows != 0
                )


def _projections(A: Any, u: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Duals ever nearer to feasible ones, each time with a bound on their relative error.

    With N = diag(u)·A, let w be the projection of a vector of ones on N's columns. Then the
    u_i·(1 − w_i) are feasible, and ‖w‖ ≤ ‖Nᵀ1‖ / σ_min(N).
    """
    rank = A.shape[1]  # at least the rank of the rows whose duals are not zero
    for _ in range(_PROJECTIONS):
        factor = Factorisation.of(A, u)
        if len(factor.kept) < rank:
            rank = len(ColumnDependence.of(A, (u != 0) / sizes).independent)
        residual, error = accurate_product(A, u, transposed=True)
        if len(factor.kept) == rank and factor.least_singular_value > 0:
            worst = (np.abs(residual) + error)[factor.kept] / factor.lengths
            yield u, float(2 * np.linalg.norm(worst) / factor.least_singular_value)
        else:  # some direction has only duals too small for the factorisation: drop them
            u = np.where(np.abs(u) * sizes > 1e-8 * (np.abs(u) * sizes).max(), u, 0.0)
            residual = accurate_product(A, u, transposed=True)[0]
        u = _shrunk(u, u * (A @ factor.solve(residual)))


def _iterative_projections(f: Objective, u: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """`_projections` by conjugate gradients, for a matrix that is too large to factorise.

    The duals that it gives are feasible for a matrix that differs from A only by rounding.
    """
    A = f.matrix
    for _ in range(_PROJECTIONS):
        used = np.flatnonzero(u)
        if 0 < len(used) <= _FEW_ROWS < len(u):  # few rows have a dual, so factorise those alone
            used_rows, _ = compact_columns(A[used])
            for duals, relative_error in _projections(used_rows, u[used], f.row_sizes[used]):
                yield np.bincount(used, duals, len(u)), relative_error
            return
        residual, error = accurate_product(A, u, transposed=True)
        terms: Any = sum(np.abs(u[rows]) @ abs(block) for rows, block in blocks(A))
        if (np.abs(residual) + error <= ENTRY_ROUNDING * terms).all():
            yield u, 0.0
        step = conjugate_gradients(f, np.abs(u), residual, tolerance=1e-8, steps=500)
        if not np.abs(step).max() < 1e13:
            # It diverged on columns that differ only by rounding. A tiny ridge prevents that.
            damped = replace(f, penalty=1e-12 * terms / len(u))
            step = conjugate_gradients(damped, np.abs(u), residual, tolerance=1e-8, steps=500)
        u = _shrunk(u, A @ step * np.sign(u))


def _shrunk(u: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """Each dual less a fraction of itself, or zero where it would change its sign."""
    return np.where(fractions < 1 - 1e-6, u - u * fractions, 0.0)


def _tangents(
    f: Objective, p: np.ndarray, error: np.ndarray, u: np.ndarray
) -> tuple[np.ndarray, float]:
    """For each row, a line below its loss with the slope u_i: a tangent times a factor.

    The tangent is taken near the prediction p_i, where the loss is at least as steep as u_i.
    Returns terms whose sum is that of the lines at p, less the effect of the `error` in p, and
    the largest factor. Only with factors up to 1 do the lines lie below the losses.
    """
    t = f.labels
    contact, pending = p.copy(), np.flatnonzero(u)
    sizes = np.abs(p) + np.abs(t) + 1e-6 * np.abs(t).mean()
    # Move each point of contact ever further from p, until the loss there is steep enough.
    for reach in np.r_[0, EPS * 4.0 ** np.arange(30)]:
        trial = p[pending] + np.sign(u[pending]) * reach * sizes[pending]
        steep = derivatives(f.loss, trial, t[pending]) / u[pending] >= 1 - 1e-10
        contact[pending[steep]] = trial[steep]
        pending = pending[~steep]
    factors = np.where(u != 0, u / f.derivatives(contact), 0.0)
    lines = np.r_[factors * f.losses(contact), u * (p - contact), -np.abs(u) * error]
    return lines, float(np.where(factors >= 0, factors, np.inf).max())
