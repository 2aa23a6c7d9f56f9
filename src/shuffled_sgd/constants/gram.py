"""G = BBᵀ for B = diag(scale)·A, with no second n × n array where A is dense."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.matrix import panels

_BLOCK = 512  # rows of G at a time
# So many products of two numbers in [−128, 127] add up to at most 2²⁴, which float32 holds exactly.
_EXACT_COLUMNS = 1024


def gram_matrix(matrix: Any, scale: np.ndarray) -> np.ndarray:
    if sparse.issparse(matrix):
        scaled = sparse.diags_array(scale) @ matrix
        return np.ascontiguousarray((scaled @ scaled.T).toarray())
    if matrix.dtype != np.uint8:
        return _sum_of_products(len(scale), (scale[:, None] * panel for panel in panels(matrix)))
    gram = _of_bytes(matrix)
    gram *= scale
    gram *= scale[:, None]
    return gram


def _of_bytes(matrix: Any) -> np.ndarray:
    """AAᵀ without rounding, from products in float32, which are twice as fast."""
    n, d = matrix.shape
    sums = np.zeros(n)

    def centred() -> Iterator[np.ndarray]:
        for panel in panels(matrix, _EXACT_COLUMNS):
            sums[:] += panel.sum(axis=1)
            yield panel - np.float32(128)

    gram = _sum_of_products(n, centred())
    # aᵀb = (a − 128)ᵀ(b − 128) + 128·Σa + 128·Σb − 128²·d
    shift = 128 * sums - 128**2 * d / 2
    gram += shift
    gram += shift[:, None]
    return gram


def _sum_of_products(n: int, factors: Iterable[np.ndarray]) -> np.ndarray:
    """Σ PPᵀ in float64. The lower triangle is computed, and then mirrored."""
    gram = np.zeros((n, n))
    blocks = [slice(first, first + _BLOCK) for first in range(0, n, _BLOCK)]
    for factor in factors:
        for rows in blocks:
            gram[rows, : rows.stop] += factor[rows] @ factor[: rows.stop].T
    for rows in blocks:
        gram[rows, rows.stop :] = gram[rows.stop :, rows].T
    return gram
