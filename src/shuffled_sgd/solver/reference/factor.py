"""Factorisations of a matrix with weighted rows, made a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import linalg

from shuffled_sgd.solver.reference.scaled import EPS, dense

ROUNDING = 16 * EPS  # the relative change in the entries that makes columns dependent, at most
_NEGLIGIBLE_PIVOT = 1e-13


def weighted_blocks(A: Any, weights: np.ndarray) -> Iterator[np.ndarray]:
    used = np.flatnonzero(weights)
    size = max(4 * A.shape[1], 2048)
    for rows in np.split(used, range(size, len(used), size)):
        block = dense(A[rows])
        block *= weights[rows, None]
        yield block


@dataclass(frozen=True)
class Factor:
    """N[:, kept] / lengths = Q·R, for N = diag(weights)·A above diag(diagonal).

    The other columns look like combinations of these.
    """

    kept: np.ndarray
    lengths: np.ndarray
    inverse: np.ndarray  # of R
    least: float  # at most the least singular value of Q·R, allowing for rounding

    @classmethod
    def of(cls, A: Any, weights: np.ndarray, diagonal: np.ndarray | None = None) -> Self:
        n, d = A.shape
        below = [np.diag(diagonal)] if diagonal is not None and diagonal.any() else []
        if n >= d or below:  # Cholesky is several times as fast, if it is accurate enough
            gram: Any = sum(block.T @ block for block in chain(below, weighted_blocks(A, weights)))
            kept = np.flatnonzero(np.diag(gram))
            lengths = np.sqrt(np.diag(gram)[kept])
            R, failed = linalg.lapack.dpotrf(gram[np.ix_(kept, kept)] / lengths / lengths[:, None])
            if not failed and (found := cls._of(kept, lengths, R, np.sqrt(n * d * EPS))).least > 0:
                return found
        R = below[0] if below else np.zeros((0, d))
        for block in weighted_blocks(A, weights):
            R = np.linalg.qr(np.vstack([R, block]), mode="r")
        lengths = np.linalg.norm(R, axis=0)
        R /= np.where(lengths > 0, lengths, 1.0)
        R, order = linalg.qr(R, mode="r", pivoting=True, check_finite=False)
        kept = order[: np.count_nonzero(np.abs(np.diag(R)) > _NEGLIGIBLE_PIVOT)]
        R = R[: len(kept), : len(kept)]
        return cls._of(kept, lengths[kept], R, np.sqrt(n * len(kept)) * ROUNDING)

    @classmethod
    def _of(cls, kept: np.ndarray, lengths: np.ndarray, R: np.ndarray, noise: float) -> Self:
        inverse = linalg.solve_triangular(R, np.eye(len(R)), check_finite=False)
        return cls(kept, lengths, inverse, float(1 / np.linalg.norm(inverse) - noise))

    def solve(self, g: np.ndarray) -> np.ndarray:
        """A solution of NᵀN·z = g that uses the kept columns alone."""
        root = self.inverse / self.lengths[:, None]
        z = np.zeros(g.shape)
        z[self.kept] = root @ (root.T @ g[self.kept])
        return z


@dataclass(frozen=True)
class Dependence:
    """A[:, dependent] = A[:, independent] @ coefficients, checked in each entry of some rows."""

    independent: np.ndarray
    dependent: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def of(cls, A: Any, weights: np.ndarray) -> Self:
        """For the rows that have a weight. It should make them alike in size."""
        factor = Factor.of(A, weights)
        kept = factor.kept
        rest = np.setdiff1d(np.arange(A.shape[1]), kept)
        root = factor.inverse / factor.lengths[:, None]
        C = np.zeros((len(kept), len(rest)))
        if not len(rest):
            return cls(kept, rest, C)
        for _ in range(2):  # least squares, refined once
            parts = ((block[:, kept], block[:, rest]) for block in weighted_blocks(A, weights))
            C += root @ sum((left @ root).T @ (right - left @ C) for left, right in parts)
        # Noise in place of a zero would tie a small column to a huge one.
        shares = np.abs(C) * factor.lengths[:, None]
        noise = ROUNDING * np.linalg.norm(factor.inverse, axis=1)[:, None] * shares.sum(axis=0)
        C[shares < np.minimum(noise, 1e-9 * shares.sum(axis=0))] = 0
        leftovers = cls(kept, rest, C).leftovers(A, weights != 0)
        holds = ~np.any([leftover.any(axis=0) for leftover, _ in leftovers], axis=0)
        unused = np.zeros(((~holds).sum(), holds.sum()))
        return cls(np.r_[kept, rest[~holds]], rest[holds], np.vstack([C[:, holds], unused]))

    def leftovers(self, A: Any, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """What the equation leaves in these rows beyond rounding, and the size of its terms."""
        C = self.coefficients
        for block in weighted_blocks(A, rows):
            left, right = block[:, self.independent], block[:, self.dependent]
            leftover, terms = right - left @ C, np.abs(right) + np.abs(left) @ np.abs(C)
            # Centring leaves an entry near zero with the rounding of a typical one, which is 1.
            typical = np.minimum(1 + np.abs(C).sum(axis=0), 1e4 * terms)
            leftover[np.abs(leftover) <= ROUNDING * (terms + typical)] = 0
            yield leftover, terms
