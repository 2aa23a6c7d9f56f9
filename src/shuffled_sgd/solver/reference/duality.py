"""Bounds on inf f from both sides, whatever the point and the duals that they start from.

A loss is convex and non-negative, so it lies above each tangent times any share in [0, 1]. If the
slopes u_i of such lines balance, Σ u_i·a_i = 0, their mean is a constant that lies below f.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.matrix import compact_columns
from shuffled_sgd.solver.losses import derivatives
from shuffled_sgd.solver.reference.factor import ROUNDING, Dependence, Factor
from shuffled_sgd.solver.reference.scaled import EPS, Scaled, blocks, product
from shuffled_sgd.solver.reference.solvers import conjugate_gradients

_EVALUATION = 64 * EPS  # the relative rounding of a loss, a slope, and NumPy's pairwise sums
_REPAIRS = 8
_FEW_ROWS = 500


def value_at(f: Scaled, z: np.ndarray) -> tuple[float, float]:
    """f(z), and a bound on its rounding."""
    p, error = product(f.matrix, z)
    losses = f.losses([p, p - 2 * error, p + 2 * error])
    value = losses[0].mean() + (f.penalty * z * z).sum() / 2
    return float(value), float(np.ptp(losses, axis=0).mean() + _EVALUATION * value)


def lower_bounds(
    f: Scaled, z: np.ndarray, u: np.ndarray, direct: bool
) -> Iterator[tuple[float, np.ndarray]]:
    """Ever more laborious lower bounds on inf f, each with the rows whose slopes balance in it."""
    n = len(u)
    p, error = product(f.matrix, z)
    A, penalty = f.matrix, n * f.penalty

    def bound(u: np.ndarray, pull: np.ndarray, doubt: float) -> float:
        """Given that the slopes balance once each is changed by a share of at most `doubt`."""
        lines, share = _tangents(f, p, error, u)
        if penalty.any():  # its own tangents, with the slopes `pull`
            lines = np.r_[lines, pull * z, -(pull**2) / (2 * penalty)]
        total = lines.sum() - (doubt + _EVALUATION) * np.abs(lines).sum()
        return float(total / (n * max(share, 1.0) * (1 + doubt)))

    if penalty.any():
        imbalance, slack = product(A, u, transposed=True)
        slack = slack @ (np.abs(z) + (np.abs(imbalance) + slack) / penalty) / n
        yield bound(u, -imbalance, 0.0) - slack, u != 0
        if not direct or A.shape[1] > n:
            return
        # A huge column magnifies the imbalance. Then the penalty is taken as d more rows.
        A = sparse.vstack([sparse.csr_array(A), sparse.eye_array(len(z))], format="csr")
    sizes = np.r_[f.row_sizes, np.ones(A.shape[0] - n)]
    slopes = np.r_[u, penalty * z][: len(sizes)]
    # A row that is fitted all but perfectly may have nothing to balance it.
    slight = np.abs(slopes) * np.maximum(sizes, 1) < 1e-10 * (u @ u) / np.abs(u).sum()
    for start in [np.where(slight, 0.0, slopes), slopes][: 1 + slight.any()]:
        for balanced, doubt in _repairs(A, start, sizes) if direct else _rough_repairs(f, start):
            if doubt < 0.5:
                yield bound(balanced[:n], balanced[n:], doubt), balanced[:n] != 0


def _repairs(A: Any, u: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Slopes that balance ever better, and by what share each is wrong at most.

    With N = diag(u)·A, let w be the projection of a vector of ones on N's columns. Then the
    u_i·(1 − w_i) balance exactly, and ‖w‖ ≤ ‖Nᵀ1‖ / σ_min(N).
    """
    rank = A.shape[1]  # at least that of the rows in use, which only ever get fewer
    for _ in range(_REPAIRS):
        factor = Factor.of(A, u)
        if len(factor.kept) < rank:
            rank = len(Dependence.of(A, (u != 0) / sizes).independent)
        imbalance, error = product(A, u, transposed=True)
        if len(factor.kept) == rank and factor.least > 0:
            worst = (np.abs(imbalance) + error)[factor.kept] / factor.lengths
            yield u, float(2 * np.linalg.norm(worst) / factor.least)
        else:  # some direction is held by rows too light to be seen
            u = np.where(np.abs(u) * sizes > 1e-8 * (np.abs(u) * sizes).max(), u, 0.0)
            imbalance = product(A, u, transposed=True)[0]
        u = _shrunk(u, u * (A @ factor.solve(imbalance)))


def _rough_repairs(f: Scaled, u: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """With no factorisation: slopes that balance for a matrix within rounding of this one."""
    A = f.matrix
    for _ in range(_REPAIRS):
        if 0 < len(used := np.flatnonzero(u)) <= _FEW_ROWS < len(u):  # the rest are separated
            for slopes, doubt in _repairs(compact_columns(A[used])[0], u[used], f.row_sizes[used]):
                yield np.bincount(used, slopes, len(u)), doubt
            return
        imbalance, error = product(A, u, transposed=True)
        terms: Any = sum(np.abs(u[rows]) @ abs(block) for rows, block in blocks(A))
        if (np.abs(imbalance) + error <= ROUNDING * terms).all():
            yield u, 0.0
        for trial in (f, replace(f, penalty=1e-12 * terms / len(u))):
            step = conjugate_gradients(trial, np.abs(u), imbalance, 1e-8, steps=500)
            if np.abs(step).max() < 1e13:  # else it ran off along columns that only rounding parts
                break
        u = _shrunk(u, A @ step * np.sign(u))


def _shrunk(u: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.where(shares < 1 - 1e-6, u - u * shares, 0.0)


def _tangents(
    f: Scaled, p: np.ndarray, error: np.ndarray, u: np.ndarray
) -> tuple[np.ndarray, float]:
    """The heights at p ± error of tangents scaled to the slopes u, and the largest scale.

    Each is taken near p, where the loss is at least as steep as u.
    """
    t = f.labels
    touch, pending = p.copy(), np.flatnonzero(u)
    sizes = np.abs(p) + np.abs(t) + 1e-6 * np.abs(t).mean()
    for reach in np.r_[0, EPS * 4.0 ** np.arange(30)]:
        trial = p[pending] + np.sign(u[pending]) * reach * sizes[pending]
        steep = derivatives(f.loss, trial, t[pending]) / u[pending] >= 1 - 1e-10
        touch[pending[steep]] = trial[steep]
        pending = pending[~steep]
    shares = np.where(u != 0, u / f.slopes(touch), 0.0)
    lines = np.r_[shares * f.losses(touch), u * (p - touch), -np.abs(u) * error]
    return lines, float(np.where(shares >= 0, shares, np.inf).max())
