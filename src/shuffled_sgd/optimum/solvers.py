"""Candidates for the optimum: Newton's method for a smooth loss, or else a linear programme.

A candidate is a point z with duals u near ℓ′(p), where p = Az holds the predictions and t the
labels. None is trusted until `duality` has checked it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg, optimize
from scipy.sparse.linalg import LinearOperator, cg

from shuffled_sgd.optimum.linear_algebra import (
    EPS,
    Factorisation,
    accurate_product,
    blocks,
    dense,
)
from shuffled_sgd.optimum.rescaled import Objective

_INFINITIES = np.array([[-np.inf], [np.inf]])  # where a loss's derivative is least and greatest
_NEWTON_STEPS = 300
# Stop after so many steps without a gain. An outlier's curvature can cause a few in a row.
_PATIENCE = 3


def candidates(f: Objective, direct: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs (z, u), the cheapest first. Linear systems are factorised only if `direct`."""
    n, d = f.matrix.shape
    if not d or not f.losses(0.0).any():
        yield np.zeros(d), f.derivatives(0.0)
    elif f.loss.smooth:
        wide = direct and d > n and f.penalty.any()
        z = _newton_in_row_span(f) if wide else _newton_by_continuation(f, direct)
        p = accurate_product(f.matrix, z)[0]
        yield z, f.derivatives(p)
        if direct:
            yield _refined_duals(f, z, p)
    else:
        z, u = _linear_programme(f, weights=np.ones(n), start=np.zeros(d))
        yield z, u
        # Once more with rows of equal size, in case a huge row hid the others from the solver.
        yield _linear_programme(f, weights=np.median(f.row_sizes) / f.row_sizes, start=z)


def _newton_in_row_span(f: Objective) -> np.ndarray:
    """Solve in n variables: with ridge, the minimiser lies in the span of the rows."""
    unit = 1 / np.sqrt(f.penalty)
    A = dense(f.matrix) * unit
    by_size = np.argsort(-np.abs(A).max(axis=0))  # with pivoting, it keeps small columns accurate
    basis = linalg.qr(A.T[by_size], mode="economic", pivoting=True)[0][np.argsort(by_size)]
    square = replace(f, matrix=A @ basis, penalty=np.ones(len(A)))
    return unit * (basis @ _newton_by_continuation(square, direct=True))


def _newton_by_continuation(f: Objective, direct: bool) -> np.ndarray:
    """Newton's method, started from the solutions for ever larger fractions of the labels.

    Far from its labels, Huber's loss has no curvature. Shrinking them widens its quadratic part.
    """
    z, t = np.zeros(f.matrix.shape[1]), f.labels
    steepest = np.abs(f.derivatives(0.0)).max()
    if not f.loss.classification and steepest:
        for width in 10.0 ** np.arange(np.log10(np.abs(t).max() / steepest), 0, -1):
            z = width * _newton(replace(f, labels=t / width), z / width, direct)
    return _newton(f, z, direct)


def _newton(f: Objective, z: np.ndarray, direct: bool) -> np.ndarray:
    """Newton's method with a line search. Its value converges even if there is no minimiser."""
    A, t = f.matrix, f.labels
    penalty = len(t) * f.penalty  # the values and gradients here are those of n·f
    may_separate = f.may_lack_minimiser
    best, lowest, stalled_steps = z, np.inf, 0
    for _ in range(_NEWTON_STEPS):
        p = A @ z
        u, value = f.derivatives(p), f.losses(p).sum() + penalty @ z**2 / 2
        if value <= lowest * (1 + 1e-9):  # rounding can spoil a step
            best = z
        stalled_steps = 0 if value < lowest * (1 - 8 * EPS) else stalled_steps + 1
        lowest = min(value, lowest)
        if may_separate and (t * p > 0).all():
            return z
        if stalled_steps == _PATIENCE or not value > 0:
            break
        curvature = _curvature(f, p, u)
        if f.loss.classification:
            # Finite differences give curvature to a row whose loss has just become zero. That
            # would keep its margin from growing.
            curvature = curvature * (u != 0)
        gradient = u @ A + penalty * z
        if direct:
            step = -Factorisation.of(A, np.sqrt(curvature), np.sqrt(penalty)).solve(gradient)
        else:
            step = -conjugate_gradients(f, curvature, gradient, tolerance=1e-2, steps=50)
        negligible_gain = value * (1e-11 / max(f.row_sizes.max(), 1)) ** 2
        if not -gradient @ step > negligible_gain:
            break
        z = z + _line_search(f, z, p, step) * step
    return best


def _curvature(f: Objective, p: np.ndarray, u: np.ndarray) -> np.ndarray:
    """ℓ″ at the predictions p, by finite differences, with a small positive floor."""
    t = f.labels
    h = 1e-6 + 1e-10 * (np.abs(p) + np.abs(t))
    floor = 1e-12 * np.mean(np.abs(u) / (1 + np.abs(p - t))) / np.maximum(f.row_sizes, 1) ** 2
    return np.maximum((f.derivatives(p + h) - f.derivatives(p - h)) / (2 * h), floor)


def _refined_duals(f: Objective, z: np.ndarray, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's steps that update u directly: z has too few digits to fix an outlier's dual."""
    A, penalty, u = f.matrix, len(p) * f.penalty, f.derivatives(p)
    curvature = _curvature(f, p, u)
    factor = Factorisation.of(A, np.sqrt(curvature), np.sqrt(penalty))
    for _ in range(4):
        step = factor.solve(accurate_product(A, u, transposed=True)[0] + penalty * z)
        z, u = z - step, u - curvature * accurate_product(A, step)[0]
    return z, np.clip(u, *f.derivatives(_INFINITIES))


def conjugate_gradients(
    f: Objective, h: np.ndarray, g: np.ndarray, tolerance: float, steps: int
) -> np.ndarray:
    """An approximate solution of (Aᵀ·diag(h)·A + n·diag(penalty))·z = g."""
    A, penalty = f.matrix, len(h) * f.penalty
    # The system is scaled by an estimate of its diagonal, as a preconditioner.
    squares = h.mean() * sum((block**2).sum(axis=0) for _, block in blocks(A)) + penalty
    unit = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
    system = LinearOperator(
        (len(g), len(g)), lambda v: unit * ((h * (A @ (unit * v))) @ A + penalty * unit * v)
    )
    return unit * cg(system, unit * g, rtol=tolerance, maxiter=steps)[0]


def _line_search(f: Objective, z: np.ndarray, p: np.ndarray, step: np.ndarray) -> float:
    """A length at which f's derivative along the step has nearly vanished. p is Az."""
    q, penalty_step = f.matrix @ step, len(p) * f.penalty * step

    def derivative(length: float) -> float:
        return f.derivatives(p + length * q) @ q + penalty_step @ (z + length * step)

    negligible = -1e-3 * derivative(0.0)

    def derivative_or_zero(length: float) -> float:
        found = derivative(length)
        return found if abs(found) > negligible else 0.0

    if not negligible > 0:
        return 0.0
    short, long = 0.0, 1.0
    while (found := derivative_or_zero(long)) < 0:
        short, long = long, 4 * long
    if not found:
        return long
    return optimize.brentq(derivative_or_zero, short, long, xtol=1e-300, disp=False)


def _linear_programme(
    f: Objective, weights: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Solve the dual of a piecewise linear loss, whose one kink is at the label.

    The dual maximises Σ t_i·v_i subject to Aᵀv = 0, where v = −u lies in the range of −ℓ′. Its
    variables are v / weights, and its Lagrange multipliers give a minimiser of f.
    """
    A, t = f.matrix, f.labels
    factor = Factorisation.of(A, weights)
    # The columns of diag(weights)·A·root are orthogonal, which keeps the constraints well scaled.
    root = np.zeros((A.shape[1], len(factor.kept)))
    root[factor.kept] = np.sqrt(len(t)) * factor.inverse / factor.lengths[:, None]
    # On their principal axes, the solution does not depend on the order of A's columns.
    largest = dense(abs(A).max(axis=0))
    axes = (A @ root).T * weights**2 @ A / np.where(largest > 0, largest, 1.0)
    root = root @ np.linalg.svd(axes, full_matrices=False)[0]
    box = -f.derivatives(-_INFINITIES).T  # the least and the greatest v_i of each row
    p = accurate_product(A, start)[0]
    unit = f.losses(p).mean() or 1.0
    dual = optimize.linprog(
        (p - t) * weights / unit,
        A_eq=(A @ root).T * weights,
        b_eq=np.zeros(root.shape[1]),
        bounds=box / weights[:, None],
    )
    if not dual.success:
        return start, np.zeros(len(t))
    z, u = start - root @ dual.eqlin.marginals * unit, -np.clip(dual.x * weights, *box.T)
    # The programme's tolerances are coarse, so refine z: a row whose dual is strictly inside its
    # range must lie exactly on the kink.
    inside = (box / weights[:, None] - dual.x[:, None]).prod(axis=1) < 0
    on_kink = inside / f.row_sizes
    factor = Factorisation.of(A, on_kink)
    for _ in range(2):
        z = z + factor.solve(on_kink**2 * (t - accurate_product(A, z)[0]) @ A)
    return z, u
