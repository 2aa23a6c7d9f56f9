"""Accurate products and factorisations, which copy only a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from shuffled_sgd.inputs.scratch import row_blocks
from shuffled_sgd.kernels.compensated import accumulate

EPS = float(np.finfo(float).eps)
# Columns count as dependent if a relative change of this size in their entries makes them so.
ENTRY_ROUNDING = 16 * EPS
_NEGLIGIBLE_PIVOT = 1e-13


def dense(A: Any) -> np.ndarray:
    return A.toarray() if sparse.issparse(A) else A


def blocks(A: Any) -> Iterator[tuple[slice, Any]]:
    """Slices of rows, each with its part of A. A sparse matrix is one block."""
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


def accurate_product(
    A: Any, v: np.ndarray, transposed: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A @ v or v @ A, right to the last bit unless 20 digits cancel, and bounds on the errors."""
    # For each entry of the result: its sum, the sum's rounding errors, and its terms' total size.
    sums = np.zeros((A.shape[1] if transposed else A.shape[0], 3))
    for rows, columns, data in entries(A):
        targets, sources = (columns, rows) if transposed else (rows, columns)
        accumulate(targets, data, v[sources], sums)
    total = sums[:, 0] + sums[:, 1]
    return total, EPS * np.abs(total) + (len(v) * EPS) ** 2 * sums[:, 2]


def weighted_blocks(A: Any, weights: np.ndarray) -> Iterator[np.ndarray]:
    """diag(weights)·A in dense blocks, without the rows whose weight is zero."""
    used = np.flatnonzero(weights)
    size = max(4 * A.shape[1], 2048)
    for rows in np.split(used, range(size, len(used), size)):
        block = dense(A[rows])
        block *= weights[rows, None]
        yield block


@dataclass(frozen=True)
class Factorisation:
    """The QR factorisation N[:, kept] / lengths = Q·R, of which only R's inverse is stored.

    N is diag(weights)·A, with the rows of diag(diagonal) below it. The columns that are not kept
    appear to be combinations of the kept ones. `ColumnDependence` checks that.
    """

    kept: np.ndarray
    lengths: np.ndarray  # the norms of the kept columns
    inverse: np.ndarray  # of R
    least_singular_value: float  # of Q·R: a lower bound that allows for rounding

    @classmethod
    def of(cls, A: Any, weights: np.ndarray, diagonal: np.ndarray | None = None) -> Self:
        n, d = A.shape
        below = [np.diag(diagonal)] if diagonal is not None and diagonal.any() else []
        if n >= d or below:  # Cholesky is several times as fast, if it is accurate enough
            gram: Any = sum(block.T @ block for block in chain(below, weighted_blocks(A, weights)))
            kept = np.flatnonzero(np.diag(gram))
            lengths = np.sqrt(np.diag(gram)[kept])
            R, failed = linalg.lapack.dpotrf(gram[np.ix_(kept, kept)] / lengths / lengths[:, None])
            if not failed:
                found = cls._from_triangle(kept, lengths, R, np.sqrt(n * d * EPS))
                if found.least_singular_value > 0:
                    return found
        R = below[0] if below else np.zeros((0, d))
        for block in weighted_blocks(A, weights):
            R = np.linalg.qr(np.vstack([R, block]), mode="r")
        lengths = np.linalg.norm(R, axis=0)
        R /= np.where(lengths > 0, lengths, 1.0)
        R, order = linalg.qr(R, mode="r", pivoting=True, check_finite=False)
        kept = order[: np.count_nonzero(np.abs(np.diag(R)) > _NEGLIGIBLE_PIVOT)]
        R = R[: len(kept), : len(kept)]
        return cls._from_triangle(kept, lengths[kept], R, np.sqrt(n * len(kept)) * ENTRY_ROUNDING)

    @classmethod
    def _from_triangle(
        cls, kept: np.ndarray, lengths: np.ndarray, R: np.ndarray, rounding_error: float
    ) -> Self:
        inverse = linalg.solve_triangular(R, np.eye(len(R)), check_finite=False)
        least = float(1 / np.linalg.norm(inverse) - rounding_error)
        return cls(kept=kept, lengths=lengths, inverse=inverse, least_singular_value=least)

    def solve(self, g: np.ndarray) -> np.ndarray:
        """A solution of NᵀN·z = g that uses the kept columns alone."""
        root = self.inverse / self.lengths[:, None]
        z = np.zeros(g.shape)
        z[self.kept] = root @ (root.T @ g[self.kept])
        return z


@dataclass(frozen=True)
class ColumnDependence:
    """A[:, dependent] = A[:, independent] @ coefficients, verified entry by entry."""

    independent: np.ndarray
    dependent: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def of(cls, A: Any, weights: np.ndarray) -> Self:
        """Among the rows whose weight is not zero. The weights should make them alike in size."""
        factor = Factorisation.of(A, weights)
        kept = factor.kept
        rest = np.setdiff1d(np.arange(A.shape[1]), kept)
        root = factor.inverse / factor.lengths[:, None]
        C = np.zeros((len(kept), len(rest)))
        if not len(rest):
            return cls(kept, rest, C)
        for _ in range(2):  # solve for the coefficients, and refine them once
            parts = ((block[:, kept], block[:, rest]) for block in weighted_blocks(A, weights))
            C += root @ sum((left @ root).T @ (right - left @ C) for left, right in parts)
        # A coefficient that is only rounding error becomes zero. Otherwise a small column would
        # seem to depend on a huge one.
        contributions = np.abs(C) * factor.lengths[:, None]
        rounding_error = (
            ENTRY_ROUNDING
            * np.linalg.norm(factor.inverse, axis=1)[:, None]
            * contributions.sum(axis=0)
        )
        C[contributions < np.minimum(rounding_error, 1e-9 * contributions.sum(axis=0))] = 0
        # A column for which the equation fails counts as independent after all.
        residuals = cls(kept, rest, C).residuals(A, weights != 0)
        holds = ~np.any([residual.any(axis=0) for residual, _ in residuals], axis=0)
        unused = np.zeros(((~holds).sum(), holds.sum()))
        return cls(
            independent=np.r_[kept, rest[~holds]],
            dependent=rest[holds],
            coefficients=np.vstack([C[:, holds], unused]),
        )

    def residuals(self, A: Any, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each block of the chosen rows: the equation's residuals, and the sizes of its terms.

        A residual that rounding can explain is set to zero.
        """
        C = self.coefficients
        for block in weighted_blocks(A, rows):
            left, right = block[:, self.independent], block[:, self.dependent]
            residual, terms = right - left @ C, np.abs(right) + np.abs(left) @ np.abs(C)
            # In a centred column, an entry near zero still has the rounding error of a typical
            # entry, whose size is 1.
            typical = np.minimum(1 + np.abs(C).sum(axis=0), 1e4 * terms)
            residual[np.abs(residual) <= ENTRY_ROUNDING * (terms + typical)] = 0
            yield residual, terms
