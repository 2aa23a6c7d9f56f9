"""The largest eigenvalue among the diagonal batch blocks of Γ = BBᵀ."""

import numpy as np

from shuffled_sgd.kernels.jit import inline, kernel
from shuffled_sgd.kernels.lanczos import (
    MAX_STEPS,
    RISK,
    TOLERANCE,
    advance,
    is_test_due,
    lanczos_polynomial,
    normalise,
    top_ritz_value,
)
from shuffled_sgd.kernels.product import add_b_product, add_bt_product
from shuffled_sgd.kernels.rows import Rows, clear


@inline
def _clear(rows: Rows, members: np.ndarray, running: np.ndarray) -> None:
    """Zero what these rows have added to `running`, row by row or at once: whichever is less."""
    if len(running) <= 16 * len(members):
        running[:] = 0.0
    else:
        for i in members:
            clear(rows, i, running)


@inline
def _copy_block(gram: np.ndarray, members: np.ndarray, lower: np.ndarray) -> None:
    """Copy the block's lower triangle, row after row. Half a block fits the cache more often."""
    k = np.uint64(0)
    for p in range(len(members)):
        for r in range(np.uint64(p + 1)):
            lower[k + r] = gram[np.uint64(members[p]), np.uint64(members[r])]
        k += np.uint64(p + 1)


@inline
def _add_symmetric_product(lower: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    k = np.uint64(0)
    for p in range(len(v)):
        own, total = v[p], 0.0
        for r in range(np.uint64(p)):
            total += lower[k + r] * v[r]
            out[r] += lower[k + r] * own
        k += np.uint64(p + 1)
        out[p] += total + lower[k - np.uint64(1)] * own


@kernel
def top_block_eigenvalue(
    rows: Rows,
    scale: np.ndarray,
    width: int,
    gram: np.ndarray,
    squared_norms: np.ndarray,
    order: np.ndarray,
    b: int,
    noise: np.ndarray,
) -> float:
    """Run Lanczos on each block until it is shown not to beat the best so far.

    B is diag(scale)·rows, and `noise` is the random start. Blocks are copied from `gram` unless
    that is empty. Returns NaN if a run does not converge.
    """
    stored = len(gram) > 0
    alpha, beta = np.empty(MAX_STEPS), np.empty(MAX_STEPS)
    running, lower = np.zeros(width), np.empty(b * (b + 1) // 2 if stored else 0)
    vectors = np.zeros((3, b))
    best = squared_norms.max()
    for first in range(0, len(order), b):
        members = order[first : first + b]
        size = len(members)
        q, previous, image = vectors[0, :size], vectors[1, :size], vectors[2, :size]
        trace = 0.0
        for p in range(size):
            trace += squared_norms[members[p]]
            q[p] = noise[p]
        if trace <= best:  # no eigenvalue exceeds the trace
            continue
        if stored:
            _copy_block(gram, members, lower)
        normalise(q)
        for k in range(1, MAX_STEPS + 1):
            image[:] = 0.0
            if stored:
                _add_symmetric_product(lower, q, image)
            else:
                add_bt_product(rows, scale, members, q, running)
                add_b_product(rows, scale, members, running, image)
                _clear(rows, members, running)
            advance(q, previous, image, alpha, beta, k - 1)
            if is_test_due(beta, k):
                if lanczos_polynomial(alpha, beta, k, best) < 0:
                    best = top_ritz_value(alpha, beta, k)
                above_best = lanczos_polynomial(alpha, beta, k, best * (1 + TOLERANCE))
                if above_best >= np.sqrt(size) / RISK:
                    break
        else:
            return np.nan
    return best
