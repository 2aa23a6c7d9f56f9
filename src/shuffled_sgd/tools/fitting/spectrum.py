"""The principal directions of the rows, and a change of variables that shortens the strong ones."""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.scratch import row_blocks

_DENSE_SHARE = 0.05  # with more non-zeros than this, dense products are faster than sparse ones
_BLOCK_ROWS = 4096  # leave-one-out errors are computed for so many rows at a time, to save memory


@dataclass(frozen=True, eq=False)
class SpectrumCap:
    """A change of variables after which no direction of the rows has a variance above `cap`.

    The rows are centred, and direction j is shortened by the factor √(cap/s_j). An intercept's
    column comes last, and counts as one more direction, with s = 1. A plain ridge on the weights
    of the new rows weighs direction j of the old weights s_j/cap times as much.
    """

    cap: float
    mean: np.ndarray  # of each column, but 0 for the intercept's; all 0 without an intercept
    directions: np.ndarray  # orthonormal columns: those whose variance s_j is above `cap`
    factors: np.ndarray  # the √(cap/s_j)

    def new_rows(self, matrix: Any) -> np.ndarray:
        result = np.empty(matrix.shape)
        for rows in row_blocks(matrix):
            centred = _dense(matrix[rows]) - self.mean
            result[rows] = self._stretched(centred.T, self.factors).T
        return result

    def old_weights(self, new: np.ndarray) -> np.ndarray:
        """The weights that predict from the old rows what `new` predicts from the new rows."""
        old = self._stretched(new, self.factors)
        old[-1] -= self.mean @ old
        return old

    def new_weights(self, old: np.ndarray) -> np.ndarray:
        """The inverse of `old_weights`."""
        centred = old.copy()
        centred[-1] += self.mean @ old
        return self._stretched(centred, 1 / self.factors)

    def _stretched(self, vectors: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """The vectors, with their part along each of `directions` multiplied by its factor."""
        parts = vectors.T @ self.directions
        return vectors + self.directions @ (parts * (factors - 1)).T


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The eigenvalues of the rows' weighted covariance, without those that are zero.

    Without an intercept nothing is centred, so the covariance is the matrix of second moments.
    """

    features: Any  # the rows, without an intercept's column
    shares: np.ndarray  # each row's weight; they sum to 1
    intercept: bool
    mean: np.ndarray
    variances: np.ndarray  # the eigenvalues s_j, from the largest down
    coordinates: np.ndarray  # of each centred row along each eigenvector, times √share

    @classmethod
    def of(cls, matrix: Any, shares: np.ndarray, intercept: bool) -> Self:
        """From the smaller of the two Gram matrices. An intercept is `matrix`'s last column."""
        features = matrix[:, :-1] if intercept else matrix
        n, d = features.shape
        if sparse.issparse(features) and features.nnz > _DENSE_SHARE * prod(features.shape):
            features = features.toarray()
        mean = shares @ features if intercept else np.zeros(d)
        roots = np.sqrt(shares)[:, None]
        # The products are centred afterwards, so that sparse rows stay sparse.
        if d <= n:
            second_moments = _second_moments(features, roots)
            variances, vectors = _eigenpairs(second_moments - np.outer(mean, mean))
            coordinates = features @ vectors
            coordinates -= mean @ vectors
            coordinates *= roots
        else:
            with_mean = features @ mean
            gram = _dense(features @ features.T) - with_mean - with_mean[:, None] + mean @ mean
            variances, vectors = _eigenpairs(roots * gram * roots.T)
            coordinates = vectors * np.sqrt(variances)
        return cls(features, shares, intercept, mean, variances, coordinates)

    @np.errstate(divide="ignore", invalid="ignore")
    def leave_one_out_errors(self, targets: np.ndarray, ridges: np.ndarray) -> np.ndarray:
        """For each ridge, the mean squared error of ridge regression on rows that it has not seen.

        Each row is left out in turn. That needs no new fit: the row's error is its residual in
        the fit to all rows, divided by 1 − its leverage. `targets` has a column for each output.
        """
        if self.intercept:
            targets = targets - self.shares @ targets
        targets = targets * np.sqrt(self.shares)[:, None]
        inverses = 1 / (self.variances[:, None] + ridges)  # directions × ridges
        covariances = self.coordinates.T @ targets  # directions × outputs

        errors = np.zeros(len(ridges))
        for first in range(0, len(targets), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            coordinates = self.coordinates[rows]
            leverages = coordinates**2 @ inverses  # rows × ridges
            if self.intercept:
                leverages += self.shares[rows, None]
            for target, covariance in zip(targets[rows].T, covariances.T, strict=True):
                residuals = target[:, None] - coordinates @ (covariance[:, None] * inverses)
                errors += ((residuals / (1 - leverages)) ** 2).sum(axis=0)
        return errors

    def capped(self, size: float) -> SpectrumCap:
        """The change of variables that leaves the rows a mean squared length of at most `size`."""
        cap = cap_for_total(np.r_[self.variances, [1.0] * self.intercept], size)
        variances = self.variances[self.variances > cap]
        coordinates = self.coordinates[:, : len(variances)] * np.sqrt(self.shares)[:, None]
        multiples = self.features.T @ coordinates - np.outer(self.mean, coordinates.sum(axis=0))
        directions, _ = np.linalg.qr(multiples)  # column j of `multiples` is s_j·v_j
        mean = self.mean
        if self.intercept:
            mean = np.append(mean, 0.0)
            directions = np.pad(directions, ((0, 1), (0, 1)))
            directions[-1, -1] = 1.0
            variances = np.append(variances, max(1.0, cap))
        return SpectrumCap(cap, mean, directions, factors=np.sqrt(cap / variances))


def cap_for_total(values: np.ndarray, total: float) -> float:
    """The c for which Σ min(value, c) = total; or the largest value, if all sum to less."""
    rising = np.sort(values)
    totals = np.cumsum(rising) + rising * np.arange(len(rising))[::-1]  # with c at each value
    return float(np.interp(total, np.r_[0, totals], np.r_[0, rising]))


def _eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the largest eigenvalue down, without those that are zero but for rounding."""
    values, vectors = np.linalg.eigh(gram)
    rounding_error = len(gram) * np.finfo(float).eps * max(values[-1], 1.0)
    kept = np.flatnonzero(values > rounding_error)[::-1]
    return values[kept], vectors[:, kept]


def _second_moments(features: Any, roots: np.ndarray) -> np.ndarray:
    """Σ share·aaᵀ over the rows a, where `roots` holds the square roots of the shares."""
    weighted = features * roots
    return _dense(weighted.T @ weighted)


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
