"""A proved lower bound on the loss, from a run's duals. docs/bounds.md has the proof.

Any duals y_i in the domains of the conjugates ℓ_i* give a linear function below the mean loss:
f(x) ≥ c + wᵀx + (ridge/2)‖x‖², with c = −(1/n) Σ ℓ_i*(y_i) and w = (1/n) Σ y_i a_i.
Points are in the kernels' layout, whose padding is zero.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.kernels.duals import ascend, dual_sums, mix
from shuffled_sgd.kernels.gradients import mean_loss
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem, inner, length

MAX_DUALS = 2**27  # rows times outputs. Two arrays of that size take 2 GiB.

_EPSILON = float(np.finfo(float).eps)  # twice the relative rounding of one operation
_UNDERFLOW = 1e-150  # added to a length, to cover the squares that underflow to zero


class Proof(NamedTuple):
    """No x with ‖x‖ ≤ radius has a loss below lower_bound; the model's is at most gap above it."""

    lower_bound: float
    gap: float
    radius: float
    dual: np.ndarray


class GapParts(NamedTuple):
    """What the mean duals say of a point x. With ridge, its gap is noise + residual²/(2·ridge)."""

    loss: float  # f(x)
    noise: float  # the mean of ℓ_i(z_i) + ℓ_i*(y_i) − y_i z_i, which grows with the step
    residual: float  # ‖w + ridge·x‖, which shrinks with the step
    length: float  # ‖x‖


def check_provable(problem: Problem, plan: Plan) -> None:
    """Refuse a proof or a tolerance that this problem cannot have."""
    if plan.tol is not None and not problem.ridge:
        raise InputError(
            "tol needs ridge: without it, a run cannot prove how far it is from the optimum."
            f" A usual ridge is one over the number of rows, here {1 / problem.n:.2g}"
        )
    if plan.certify and (duals := problem.n * problem.outputs) > MAX_DUALS:
        raise InputError(
            f"a proved gap, which the step 'auto' and tol need too, takes 16 bytes for each row and"
            f" class: rows times classes must be at most {MAX_DUALS:,}, not {duals:,}"
        )


class DualBound:
    """The mean of a run's duals, which the epochs update, and the best duals found so far."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.mean, self._mean_w = np.zeros((problem.n, problem.outputs)), problem.packed_zeros()
        # Zero duals give the bound 0, since no loss is negative.
        self._best, self._c, self._w = np.zeros_like(self.mean), 0.0, problem.packed_zeros()

    @property
    def estimate(self) -> float:
        """The best duals' bound with ridge, without its rounding errors."""
        return self._c - inner(self._w, self._w) / (2 * self._problem.ridge)

    def measure(self, x: np.ndarray, duals_at_x: bool = False) -> GapParts:
        """Split the gap between x and the mean duals, and improve the best duals with those.

        `duals_at_x` overwrites the mean with ℓ′ at x first, and so is for the end of a run.
        """
        ridge, w = self._problem.ridge, self._mean_w
        loss, c = self._sums(x, self.mean, w, duals_at_x)
        xx, wx, ww = inner(x, x), inner(w, x), inner(w, w)
        # c is concave in the duals and w is linear, so mixing both underestimates the new bound.
        share = self._best_share(c, ww, radius=2 * np.sqrt(xx))
        if share > 0:  # false for NaN, which a run that diverged gives
            mix(self._best.ravel(), self.mean.ravel(), share)
            mix(self._w.ravel(), w.ravel(), share)
            self._c += share * (c - self._c)
        residual = np.sqrt(max(ww + ridge * (2 * wx + ridge * xx), 0.0))
        return GapParts(
            loss=loss + ridge / 2 * xx, noise=loss - c - wx, residual=residual, length=np.sqrt(xx)
        )

    def prove(self, x: np.ndarray) -> Proof:
        """Tighten the best duals, and work out their bound afresh, less all rounding errors."""
        problem, ridge = self._problem, self._problem.ridge
        if ridge:
            convexity = 1 / problem.loss.constant if problem.loss.smooth else 0.0
            self._w /= -ridge
            ascend(
                rows=problem.rows,
                targets=problem.targets,
                norms=problem.norms,
                ridge=ridge,
                convexity=convexity,
                duals=self._best,
                x=self._w,
            )
        loss, self._c = self._sums(x, self._best, self._w)
        c_error, w_error = _dual_rounding(problem, self._best)
        slope = (length(self._w) + w_error) * (1 + _rounding(problem, x.size))
        radius = np.inf if ridge else 2 * length(x)
        # The most by which wᵀx + (ridge/2)‖x‖² can be negative within the radius.
        descent = slope * (slope / (2 * ridge)) if ridge else slope * radius
        lower = self._c - c_error - descent
        if not lower > 0:  # then zero duals give a better bound, also in place of NaN
            self._best[:] = self._w[:] = 0.0
            self._c = lower = 0.0
        gap = _rounded_up(problem, loss, length(x)) - lower
        dual = self._best if problem.outputs > 1 else self._best[:, 0]
        return Proof(lower_bound=float(lower), gap=float(gap), radius=float(radius), dual=dual)

    def _sums(
        self, x: np.ndarray, duals: np.ndarray, w: np.ndarray, at_x: bool = False
    ) -> tuple[float, float]:
        """The mean loss at x without ridge, and the duals' c. Their w is written in place."""
        problem = self._problem
        w[:] = 0.0
        sums = dual_sums(problem.rows, problem.targets, x, duals, at_x, w)
        w /= problem.n
        return sums

    def _best_share(self, c: float, ww: float, radius: float) -> float:
        """How far the best duals should move towards the mean, which has this c and ‖w‖²."""
        ridge, own = self._problem.ridge, inner(self._w, self._w)
        if not ridge:
            return float(c - radius * np.sqrt(ww) > self._c - radius * np.sqrt(own))
        shared = inner(self._w, self._mean_w)
        rise, curvature = ridge * (c - self._c) + own - shared, ww - 2 * shared + own
        return 1.0 if rise > max(curvature, 0.0) else max(rise, 0.0) / curvature


@np.errstate(all="ignore")
def loss_at_most(problem: Problem, x: np.ndarray) -> float:
    """An upper bound on f at a point in the user's layout, with all rounding errors added."""
    packed = problem.packed(x)
    no_duals = np.empty((0, packed[0].size))
    (loss,) = mean_loss(problem.rows, problem.targets, 1, packed, no_duals, packed)
    return float(_rounded_up(problem, loss, length(x)))


def _rounding(problem: Problem, terms: int) -> float:
    """The error of a sum of so many terms in any order, relative to the sum of their sizes.

    The extra terms cover the few operations, exponentials and logarithms within each.
    """
    return (terms + 64 * problem.outputs) * _EPSILON


def _root_mean(values: np.ndarray) -> float:
    return np.sqrt(values.mean()) + _UNDERFLOW


def _label_sizes(problem: Problem) -> np.ndarray | float:
    """The size of what a loss adds to a_iᵀx: a label, or for classes an offset and at most 1."""
    if problem.loss.classification:
        return 1 + np.abs(problem.targets.offsets).sum()
    return np.abs(problem.labels)


def _dual_rounding(problem: Problem, duals: np.ndarray) -> tuple[float, float]:
    """Bounds on the errors of c and of ‖w‖, by Cauchy and Schwarz over the rows."""
    weights = checks.weights(problem.weights, problem.n)
    squares = np.einsum("ij,ij->i", duals, duals) + _UNDERFLOW**2
    dual = _root_mean(np.divide(squares, weights, out=np.zeros(problem.n), where=weights > 0))
    label = _root_mean(weights * _label_sizes(problem) ** 2)
    # A conjugate is a sum of terms like y², t·y and q·log q, which adds up to log(classes).
    logarithms = problem.loss.classification * (1 + np.log(problem.outputs)) * weights.mean()
    share = _rounding(problem, problem.n * problem.outputs)
    c_error = share * (dual * (dual + label) + logarithms) + _UNDERFLOW**2
    return c_error, share * dual * _root_mean(weights * problem.norms) + _UNDERFLOW


def _rounded_up(problem: Problem, loss: float, x_length: float) -> float:
    """An upper bound on f(x), from the computed mean loss and ‖x‖."""
    matrix: Any = problem.matrix
    x_length += _UNDERFLOW
    longest = np.diff(matrix.indptr).max() if sparse.issparse(matrix) else matrix.shape[1]
    sizes = (np.sqrt(problem.norms) + _UNDERFLOW) * x_length + _label_sizes(problem)
    # A prediction that is off by e moves a Lipschitz loss by G·e, and a smooth one by at most
    # √(2Lℓ)·e + L·e²/2.
    error = _root_mean(problem.row_constants * (_rounding(problem, longest) * sizes) ** 2)
    if problem.loss.smooth:
        error *= np.sqrt(2 * abs(loss)) + error
    share = _rounding(problem, problem.n + matrix.shape[1] * problem.outputs)
    logarithms = problem.loss.likelihood * _rounding(problem, 0)  # log(1 + tiny) may round to 0
    total = (loss + error + logarithms + problem.ridge / 2 * x_length * x_length) * (1 + share)
    return np.inf if np.isnan(total) else total  # ‖x‖² may overflow
