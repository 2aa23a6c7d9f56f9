"""Each solver proposes a point z, and duals u near ℓ′(Az). Nothing that they return is trusted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg, optimize
from scipy.sparse.linalg import LinearOperator, cg

from shuffled_sgd.solver.reference.factor import Factor
from shuffled_sgd.solver.reference.scaled import EPS, Scaled, blocks, dense, product

_ENDS = np.array([[-np.inf], [np.inf]])  # where the slopes are least and greatest
_NEWTON_STEPS = 300
_PATIENCE = 3  # steps that gain nothing: an outlier's curvature can hold the others back so long


def proposals(f: Scaled, direct: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Unless `direct`, nothing is factorised."""
    n, d = f.matrix.shape
    if not d or not f.losses(0.0).any():
        yield np.zeros(d), f.slopes(0.0)
    elif f.loss.smooth:
        wide = direct and d > n and f.penalty.any()
        z = _in_row_span(f) if wide else _newton_from_afar(f, direct)
        p = product(f.matrix, z)[0]
        yield z, f.slopes(p)
        if direct:
            yield _refined(f, z, p)
    else:
        z, u = _linear_programme(f, np.ones(n), np.zeros(d))
        yield z, u
        yield _linear_programme(f, np.median(f.row_sizes) / f.row_sizes, z)


def _in_row_span(f: Scaled) -> np.ndarray:
    """With ridge the minimiser lies there. Sorting and pivoting keep small columns accurate."""
    unit = 1 / np.sqrt(f.penalty)
    A = dense(f.matrix) * unit
    by_size = np.argsort(-np.abs(A).max(axis=0))
    basis = linalg.qr(A.T[by_size], mode="economic", pivoting=True)[0][np.argsort(by_size)]
    square = replace(f, matrix=A @ basis, penalty=np.ones(len(A)))
    return unit * (basis @ _newton_from_afar(square, direct=True))


def _newton_from_afar(f: Scaled, direct: bool) -> np.ndarray:
    """Far from its labels, Huber's loss has no curvature. Smaller labels stand for a wider δ."""
    z, t = np.zeros(f.matrix.shape[1]), f.labels
    if not f.loss.classification and (slope := np.abs(f.slopes(0.0)).max()):
        for width in 10.0 ** np.arange(np.log10(np.abs(t).max() / slope), 0, -1):
            z = width * _newton(replace(f, labels=t / width), z / width, direct)
    return _newton(f, z, direct)


def _newton(f: Scaled, z: np.ndarray, direct: bool) -> np.ndarray:
    """With a line search, so that it also converges in value where z runs off."""
    A, t, loss, penalty = f.matrix, f.labels, f.loss, len(f.labels) * f.penalty
    may_separate, lowest, idle = f.may_escape, np.inf, 0
    best = z
    for _ in range(_NEWTON_STEPS):
        p = A @ z
        u, value = f.slopes(p), f.losses(p).sum() + penalty @ z**2 / 2
        if value <= lowest * (1 + 1e-9):  # rounding can spoil a step
            best = z
        idle = 0 if value < lowest * (1 - 8 * EPS) else idle + 1
        lowest = min(value, lowest)
        if may_separate and (t * p > 0).all():
            return z
        if idle == _PATIENCE or not value > 0:
            break
        # An outlier that has just left its loss behind must not be held to the edge.
        curvature = _curvature(f, p, u) * (u != 0 if loss.classification else 1)
        gradient = u @ A + penalty * z
        if direct:
            step = -Factor.of(A, np.sqrt(curvature), np.sqrt(penalty)).solve(gradient)
        else:
            step = -conjugate_gradients(f, curvature, gradient, 1e-2, steps=50)
        if not -gradient @ step > value * (1e-11 / max(f.row_sizes.max(), 1)) ** 2:
            break
        z = z + _line_search(f, z, p, step) * step
    return best


def _curvature(f: Scaled, p: np.ndarray, u: np.ndarray) -> np.ndarray:
    """ℓ″ by differences, and a little more where there is none."""
    t = f.labels
    h = 1e-6 + 1e-10 * (np.abs(p) + np.abs(t))
    floor = 1e-12 * np.mean(np.abs(u) / (1 + np.abs(p - t))) / np.maximum(f.row_sizes, 1) ** 2
    return np.maximum((f.slopes(p + h) - f.slopes(p - h)) / (2 * h), floor)


def _refined(f: Scaled, z: np.ndarray, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's steps applied to the duals themselves: an outlier's is finer than z can resolve."""
    A, penalty, u = f.matrix, len(p) * f.penalty, f.slopes(p)
    curvature = _curvature(f, p, u)
    factor = Factor.of(A, np.sqrt(curvature), np.sqrt(penalty))
    for _ in range(4):
        step = factor.solve(product(A, u, transposed=True)[0] + penalty * z)
        z, u = z - step, u - curvature * product(A, step)[0]
    return z, np.clip(u, *f.slopes(_ENDS))


def conjugate_gradients(
    f: Scaled, h: np.ndarray, g: np.ndarray, tolerance: float, steps: int
) -> np.ndarray:
    """Roughly, the solution of (Aᵀ·diag(h)·A + n·diag(penalty))·z = g."""
    A, penalty = f.matrix, len(h) * f.penalty
    squares = h.mean() * sum((block**2).sum(axis=0) for _, block in blocks(A)) + penalty
    unit = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
    system = LinearOperator(
        (len(g), len(g)), lambda v: unit * ((h * (A @ (unit * v))) @ A + penalty * unit * v)
    )
    return unit * cg(system, unit * g, rtol=tolerance, maxiter=steps)[0]


def _line_search(f: Scaled, z: np.ndarray, p: np.ndarray, step: np.ndarray) -> float:
    """A length at which f has lost nearly all of its slope along the step. p is Az."""
    q, pull = f.matrix @ step, len(p) * f.penalty * step

    def slope(length: float) -> float:
        return f.slopes(p + length * q) @ q + pull @ (z + length * step)

    flat = -1e-3 * slope(0.0)

    def snapped(length: float) -> float:
        return found if abs(found := slope(length)) > flat else 0.0

    if not flat > 0:
        return 0.0
    short, long = 0.0, 1.0
    while (found := snapped(long)) < 0:
        short, long = long, 4 * long
    return optimize.brentq(snapped, short, long, xtol=1e-300, disp=False) if found else long


def _linear_programme(
    f: Scaled, weights: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The dual: maximise Σ t_i·v_i over Aᵀv = 0, where v = −u, in the variables v / weights.

    The loss has one kink, at the label. The multipliers are a minimiser.
    """
    A, t = f.matrix, f.labels
    factor = Factor.of(A, weights)
    root = np.zeros((A.shape[1], len(factor.kept)))
    root[factor.kept] = np.sqrt(len(t)) * factor.inverse / factor.lengths[:, None]
    # On the principal axes, the vertex that is found does not depend on the columns' order.
    largest = dense(abs(A).max(axis=0))
    axes = (A @ root).T * weights**2 @ A / np.where(largest > 0, largest, 1.0)
    root = root @ np.linalg.svd(axes, full_matrices=False)[0]
    box = -f.slopes(-_ENDS).T
    p = product(A, start)[0]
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
    # The programme's tolerances are coarse. A row whose dual is inside the box lies on the kink.
    on_kink = ((box / weights[:, None] - dual.x[:, None]).prod(axis=1) < 0) / f.row_sizes
    factor = Factor.of(A, on_kink)
    for _ in range(2):
        z = z + factor.solve(on_kink**2 * (t - product(A, z)[0]) @ A)
    return z, u
