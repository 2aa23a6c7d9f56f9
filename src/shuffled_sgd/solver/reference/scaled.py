"""The problem in coordinates that suit float64. The change is exact, so inf f stays the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.inputs.scratch import row_blocks
from shuffled_sgd.kernels.compensated import accumulate
from shuffled_sgd.lazy import lazy
from shuffled_sgd.solver.losses import derivatives, values
from shuffled_sgd.solver.problem import Problem

EPS = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Scaled:
    """f(z) = (1/n) Σ ℓ(a_iᵀz, t_i) + ½ Σ penalty_j z_j², with typical entries near 1."""

    matrix: Any
    labels: np.ndarray
    loss: Loss
    penalty: np.ndarray

    @classmethod
    def as_given(cls, problem: Problem) -> Self:
        penalty = np.full(problem.matrix.shape[1], problem.ridge)
        return cls(problem.matrix, problem.labels, problem.loss, penalty)

    def losses(self, predictions: ArrayLike) -> np.ndarray:
        return values(self.loss, predictions, self.labels)

    def slopes(self, predictions: ArrayLike) -> np.ndarray:
        return derivatives(self.loss, predictions, self.labels)

    @property
    def may_escape(self) -> bool:
        """Whether f may fall for ever. With ridge, or losses that reach zero, it cannot."""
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
    """The scaled matrix is (A − shift) / unit, where the constant column takes up the shift."""

    unit: np.ndarray  # powers of two
    shift: np.ndarray
    constant: np.ndarray  # A @ constant is a column of ones, unless the shift is zero

    @classmethod
    def of(cls, problem: Problem) -> Self:
        A: Any = problem.matrix
        low, high = dense(A.min(axis=0)).astype(float), dense(A.max(axis=0)).astype(float)
        shift, constant = np.zeros((2, len(low)))
        if not problem.ridge and len(flat := np.flatnonzero((low == high) & (low != 0))):
            # Timestamps, say. Numbers this close subtract exactly.
            shift = np.where((low < high) & (high - low < 1e-4 * np.abs(low)), low, 0.0)
            constant[flat[-1]] = 1 / low[flat[-1]]
        # The mean exponent, since one outlier would decide a norm.
        exponents, counts = np.zeros((2, len(low)))
        for _, columns, data in entries(A):
            data = data - shift[columns]
            exponents += np.bincount(columns, np.frexp(data)[1], len(low))
            counts += np.bincount(columns, data != 0, len(low))
        largest = np.frexp(np.maximum(high - shift, shift - low) + np.sqrt(problem.ridge))[1]
        exponents = np.maximum(exponents // np.maximum(counts, 1), largest - 100)
        return cls(2 ** (exponents - 1), shift, constant)

    def scaled(self, problem: Problem) -> Scaled:
        A: Any = problem.matrix.astype(np.float64)
        data, columns = (A.data, A.indices) if sparse.issparse(A) else (A, slice(None))
        data -= self.shift[columns]
        data /= self.unit[columns]
        return Scaled(A, problem.labels, problem.loss, problem.ridge / self.unit / self.unit)

    def to_user(self, z: np.ndarray) -> np.ndarray:
        x = z / self.unit
        return x - self.shift @ x * self.constant


def dense(A: Any) -> np.ndarray:
    return A.toarray() if sparse.issparse(A) else A


def blocks(A: Any) -> Iterator[tuple[slice, Any]]:
    if sparse.issparse(A) or not A.size:
        yield slice(0, None), A
    else:
        yield from ((rows, A[rows]) for rows in row_blocks(A))


def entries(A: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows, columns and values, a block at a time."""
    for rows, block in blocks(A):
        if sparse.issparse(A):
            counts, columns, data = np.diff(A.indptr), A.indices.astype(np.int64), A.data
        else:
            counts = np.full(len(block), A.shape[1])
            columns, data = np.tile(np.arange(A.shape[1]), len(block)), block.ravel()
        yield np.repeat(rows.start + np.arange(len(counts)), counts), columns, data.astype(float)


def product(A: Any, v: np.ndarray, transposed: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A @ v or v @ A, right to the last bit unless 20 digits cancel, and bounds on the errors."""
    sums = np.zeros((A.shape[transposed], 3))
    for rows, columns, data in entries(A):
        targets, sources = (columns, rows) if transposed else (rows, columns)
        accumulate(targets, data, v[sources], sums)
    total = sums[:, 0] + sums[:, 1]
    return total, EPS * np.abs(total) + (len(v) * EPS) ** 2 * sums[:, 2]
