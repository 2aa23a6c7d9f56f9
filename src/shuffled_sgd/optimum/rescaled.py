"""The problem in coordinates that suit float64. The change is exact, so inf f stays the same."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.kernels.compiled_losses import derivatives, values
from shuffled_sgd.lazy import lazy
from shuffled_sgd.optimum.linear_algebra import blocks, dense, entries
from shuffled_sgd.solver.problem import Problem


@dataclass(frozen=True)
class Objective:
    """f(z) = (1/n) Σ ℓ(a_iᵀz, t_i) + ½ Σ penalty_j z_j², with a ridge penalty for each column."""

    matrix: Any
    labels: np.ndarray
    loss: Loss
    penalty: np.ndarray

    @classmethod
    def as_given(cls, problem: Problem) -> Self:
        """In the user's coordinates."""
        penalty = np.full(problem.matrix.shape[1], problem.ridge)
        return cls(problem.matrix, problem.labels, problem.loss, penalty)

    def losses(self, predictions: ArrayLike) -> np.ndarray:
        return values(self.loss, predictions, self.labels)

    def derivatives(self, predictions: ArrayLike) -> np.ndarray:
        return derivatives(self.loss, predictions, self.labels)

    @property
    def may_lack_minimiser(self) -> bool:
        """Whether inf f may be unattained: there is no ridge, and the loss never reaches zero."""
        decays = self.loss.classification and values(self.loss, 100.0, 1.0) > 0
        return bool(decays and not self.penalty.any())

    @lazy
    def row_sizes(self) -> np.ndarray:
        """Each row's largest entry, or 1 for an empty row."""
        if not self.matrix.shape[1]:
            return np.ones(len(self.labels))
        sizes = np.concatenate([dense(abs(block).max(axis=1)) for _, block in blocks(self.matrix)])
        return np.where(sizes > 0, sizes, 1.0)


@dataclass(frozen=True)
class Coordinates:
    """The change from A to (A − shift) / unit, whose typical entries are near 1.

    Columns are shifted only if A has a constant column, whose weight then makes up for the shift.
    """

    unit: np.ndarray  # powers of two
    shift: np.ndarray
    constant: np.ndarray  # A @ constant is a column of ones, unless the shift is zero

    @classmethod
    def of(cls, problem: Problem) -> Self:
        A: Any = problem.matrix
        low, high = dense(A.min(axis=0)).astype(float), dense(A.max(axis=0)).astype(float)
        shift, constant = np.zeros((2, len(low)))
        flat = np.flatnonzero((low == high) & (low != 0))  # the constant columns
        if not problem.ridge and len(flat):
            # Shift columns that barely vary, such as timestamps. Their entries subtract exactly.
            shift = np.where((low < high) & (high - low < 1e-4 * np.abs(low)), low, 0.0)
            constant[flat[-1]] = 1 / low[flat[-1]]
        # A column's unit comes from the mean binary exponent of its entries. Unlike a norm, that
        # is not decided by one outlier.
        exponents, counts = np.zeros((2, len(low)))
        for _, columns, data in entries(A):
            data = data - shift[columns]
            exponents += np.bincount(columns, np.frexp(data)[1], len(low))
            counts += np.bincount(columns, data != 0, len(low))
        # No entry may end up above about 2¹⁰⁰, so that its square stays in range.
        largest = np.frexp(np.maximum(high - shift, shift - low) + np.sqrt(problem.ridge))[1]
        exponents = np.maximum(exponents // np.maximum(counts, 1), largest - 100)
        return cls(unit=2 ** (exponents - 1), shift=shift, constant=constant)

    def objective(self, problem: Problem) -> Objective:
        A: Any = problem.matrix.astype(np.float64)
        data, columns = (A.data, A.indices) if sparse.issparse(A) else (A, slice(None))
        data -= self.shift[columns]
        data /= self.unit[columns]
        return Objective(
            matrix=A,
            labels=problem.labels,
            loss=problem.loss,
            penalty=problem.ridge / self.unit / self.unit,
        )

    def to_user(self, z: np.ndarray) -> np.ndarray:
        """The point x for which Ax is the rescaled matrix times z."""
        x = z / self.unit
        return x - self.shift @ x * self.constant
