"""The Gram matrix Γ = BBᵀ of B = diag(scale)·A. A dense A needs no second n × n array."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info

from shuffled_sgd.inputs.matrix import panels
from shuffled_sgd.kernels import byte_products
from shuffled_sgd.kernels.byte_products import BLOCK, LINE

_BLOCK = 512  # rows of Γ at a time
# So many products of two numbers in [−128, 127] add up to at most 2²⁴, which float32 holds exactly.
_EXACT_COLUMNS = 1024
_INTEGER_COLUMNS = 4096  # a few rows this long fill the first-level cache


def gram_matrix(matrix: Any, scale: np.ndarray) -> np.ndarray:
    if sparse.issparse(matrix):
        scaled = sparse.diags_array(scale) @ matrix
        return np.ascontiguousarray((scaled @ scaled.T).toarray())
    if matrix.dtype != np.uint8:
        return _sum_of_products(len(scale), (scale[:, None] * panel for panel in panels(matrix)))
    gram = _bytes_as_integers(matrix) if byte_products.supported() else _bytes_as_floats(matrix)
    gram *= scale
    gram *= scale[:, None]
    return gram


def _bytes_as_integers(matrix: Any) -> np.ndarray:
    """AAᵀ of bytes, exactly, by integer instructions. It takes as many threads as BLAS may."""
    n, d = matrix.shape
    gram, sums = np.zeros((n, n)), np.zeros(n)
    # Rows get an odd number of cache lines, or they would compete for the same cache sets.
    lines_in_row = ceil(min(d, _INTEGER_COLUMNS) / LINE) | 1
    padded = _aligned(rows=ceil(n / BLOCK) * BLOCK, width=lines_in_row * LINE)

    def add_block(first: int) -> None:
        centred = _aligned(BLOCK, padded.shape[1])
        np.subtract(padded[first : first + BLOCK], 128, out=centred)
        byte_products.add_block(padded, centred.view(np.int8), first, gram)

    blas = (pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
    with ThreadPoolExecutor(min(blas, default=1)) as threads:
        for panel in panels(matrix, _INTEGER_COLUMNS):
            padded[:n, : panel.shape[1]] = panel
            padded[:, panel.shape[1] :] = 0
            sums += panel.sum(axis=1, dtype=np.uint32)
            list(threads.map(add_block, range(0, n, BLOCK)))
    gram += 128 * sums  # aᵀb = (a − 128)ᵀb + 128·Σb
    return _mirrored(gram.T).T


def _aligned(rows: int, width: int) -> np.ndarray:
    """A matrix of zero bytes that starts on a cache line."""
    buffer = np.zeros(rows * width + LINE, np.uint8)
    start = -buffer.ctypes.data % LINE
    return buffer[start : start + rows * width].reshape(rows, width)


def _bytes_as_floats(matrix: Any) -> np.ndarray:
    """AAᵀ of bytes, exactly, from products in float32, which are twice as fast as in float64."""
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
    """Σ PPᵀ over the factors P, in float64."""
    gram = np.zeros((n, n))
    for factor in factors:
        for rows in _blocks(n):
            gram[rows, : rows.stop] += factor[rows] @ factor[: rows.stop].T
    return _mirrored(gram)


def _mirrored(lower: np.ndarray) -> np.ndarray:
    """The symmetric matrix with this lower triangle, in place."""
    for rows in _blocks(len(lower)):
        lower[rows, rows] = np.tril(lower[rows, rows]) + np.tril(lower[rows, rows], -1).T
        lower[rows, rows.stop :] = lower[rows.stop :, rows].T
    return lower


def _blocks(n: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, n, _BLOCK)]
