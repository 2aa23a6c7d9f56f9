"""An upper bound on ‖Γ‖_F, from which `certificate` bounds L△ for every order.

It is the norm itself where that is cheap, and otherwise comes from Γ's leading directions.
docs/constants.md explains both. The choice depends on the matrix alone, and never on a clock.
"""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shuffled_sgd import limits
from shuffled_sgd.constants.directions import LeadingDirections, shares_above_the_rest
from shuffled_sgd.constants.eigen import remainder_bound
from shuffled_sgd.constants.gram import gram_matrix
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.inputs.matrix import panels

# Costs are in units of one entry of A that a product with a vector reads: about a nanosecond.
_DENSE_TERM = 1 / 40  # a multiplication and addition in a product of dense matrices
_SPARSE_TERM = 8  # the same for sparse matrices
_DENSE_RESULT = 10  # storing and summing one entry of a dense product
# The norm itself is taken if it costs at most a second, or at most so many products with Γ.
_ONE_SECOND, _MOST_PRODUCTS = 1e9, 200

_SPARSE_BLOCK_TERMS = 2**23  # limits the memory of one block of a sparse product
_DENSE_BLOCK_ROWS = 2048
_DIRECTIONS, _LANCZOS_STEPS = 32, 80
_REMAINDER_SLACK = 0.02  # how far s may lie above its least value, as a share of that


class _ExactMethod(NamedTuple):
    cost: float
    squared_norm: Callable[[], float]


def frobenius_bound(B: ScaledMatrix) -> float:
    """At least ‖Γ‖_F, in units of L_max."""
    budget = max(_ONE_SECOND, _MOST_PRODUCTS * 2 * B.entries)
    if affordable := [method for method in _exact_methods(B) if method.cost <= budget]:
        norm = sqrt(min(affordable, key=lambda method: method.cost).squared_norm())
    else:
        norm = sqrt(_from_leading_directions(B))
    # No sum has over n + d terms, and the sizes of the terms make a matrix of norm at most tr Γ.
    rounding_error = (B.n + B.width + 16) * np.finfo(float).eps * B.squared_norms.sum()
    return float(norm + rounding_error)


def _exact_methods(B: ScaledMatrix) -> Iterator[_ExactMethod]:
    """The ways to compute ‖Γ‖_F². BᵀB has the same norm, and is smaller if B is tall."""
    n, d = B.n, B.width
    if B.uses_gram:
        yield _ExactMethod(0, lambda: _sum_of_squares(B.gram))
    if d <= limits.GRAM_ROWS:
        yield _ExactMethod(_dense_cost(size=d, terms=n), lambda: _from_dense_columns(B))
    if sparse.issparse(B.matrix):
        scaled = sparse.csr_array(sparse.diags_array(B.scale) @ B.matrix)
        yield _sparse_method(scaled)
        yield _sparse_method(scaled.T)
    elif n <= limits.GRAM_ROWS:
        cost = _dense_cost(size=n, terms=d)
        yield _ExactMethod(cost, lambda: _sum_of_squares(gram_matrix(B.matrix, B.scale)))


def _dense_cost(size: int, terms: int) -> float:
    """Of a size × size product whose entries are sums of so many terms."""
    return size**2 * (_DENSE_TERM * terms + _DENSE_RESULT)


def _from_dense_columns(B: ScaledMatrix) -> float:
    """‖BᵀB‖_F². For a streamed matrix, BᵀB has a block for each pair of panels."""
    if not B.on_disk:
        return _sum_of_squares(_column_products(B.scale, B.matrix, B.matrix))
    total = 0.0
    for count, left in enumerate(panels(B.matrix)):
        total += _sum_of_squares(_column_products(B.scale, left, left))
        for right in islice(panels(B.matrix), count):
            total += 2 * _sum_of_squares(_column_products(B.scale, left, right))
    return total


def _column_products(scale: np.ndarray, left: Any, right: Any) -> np.ndarray:
    """leftᵀ·diag(scale)²·right, with only a few rows at a time in float64."""

    def scaled(matrix: Any, rows: slice) -> np.ndarray:
        block = matrix[rows]
        return scale[rows, None] * (block.toarray() if sparse.issparse(block) else block)

    products = np.zeros((left.shape[1], right.shape[1]))
    for first in range(0, len(scale), _DENSE_BLOCK_ROWS):
        rows = slice(first, first + _DENSE_BLOCK_ROWS)
        block = scaled(left, rows)
        # NumPy does half the work where both factors are one array.
        products += block.T @ (block if right is left else scaled(right, rows))
    return products


def _sparse_method(X: Any) -> _ExactMethod:
    """‖XXᵀ‖_F², whose terms are the pairs of entries that share a column."""
    column_counts = X.count_nonzero(axis=0).astype(float)
    terms = float(column_counts @ column_counts) / 2
    return _ExactMethod(_SPARSE_TERM * terms, lambda: _from_sparse_rows(X.tocsr(), column_counts))


def _from_sparse_rows(X: Any, column_counts: np.ndarray) -> float:
    """‖XXᵀ‖_F², from blocks of its lower half: the whole of it may not fit into memory."""
    terms_of_row = (X != 0) @ column_counts
    block_of_row = np.cumsum(terms_of_row) // max(_SPARSE_BLOCK_TERMS, 4 * X.nnz)
    starts = np.unique(block_of_row, return_index=True)[1]
    total = 0.0
    for first, end in pairwise([*starts, X.shape[0]]):
        transposed = X[first:end].T.tocsr()
        on_diagonal, below = X[first:end] @ transposed, X[end:] @ transposed
        total += np.square(on_diagonal.data).sum() + 2 * np.square(below.data).sum()
    return float(total)


def _sum_of_squares(matrix: np.ndarray) -> float:
    return float(np.einsum("ij,ij->i", matrix, matrix).sum())


def _from_leading_directions(B: ScaledMatrix) -> float:
    """At least ‖Γ‖_F² = tr(Γ·Γ): if Γ ⪯ WWᵀ + sI, that is at most tr(WᵀΓW) + s·tr Γ.

    This holds for any W, since s is proved for the W at hand. Inexact directions only raise it.
    """
    W, spectrum = LeadingDirections(B.gram_product, B.n, _LANCZOS_STEPS).after(
        _LANCZOS_STEPS, rank=_DIRECTIONS
    )
    W = W * np.sqrt(shares_above_the_rest(spectrum, _DIRECTIONS))
    trace = float(B.squared_norms.sum())
    # Where the other eigenvalues are all near zero, the slack need only keep s·tr Γ small.
    slack = _REMAINDER_SLACK * max(spectrum[_DIRECTIONS], 0.01 * spectrum[0] ** 2 / trace)
    s = remainder_bound(B.gram_product, W, slack, seed=20250101)
    return float(sum(w @ B.gram_product(w) for w in np.ascontiguousarray(W.T))) + s * trace
