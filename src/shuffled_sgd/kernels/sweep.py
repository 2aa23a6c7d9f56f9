"""Products with M, where M_pq = min(β_p, β_q) · G_pq, without forming it.

Vectors run by position: position p holds row order[p] and lies in batch β_p = batch[p].
"""

import numpy as np

from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.rows import Rows, dot_then_add, look_ahead


@kernel
def start_sweep(scale: np.ndarray, order: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Move the scale of B's rows onto v, so that the sweep can read A as it is."""
    scaled = np.empty(len(v))
    for p in range(len(v)):
        scaled[p] = scale[np.uint64(order[p])] * v[p]
    return scaled


@kernel
def sweep(
    rows: Rows,
    order: np.ndarray,
    batch: np.ndarray,
    v: np.ndarray,
    running: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` the product of v with M less its diagonal, for G = AAᵀ.

    That is a_pᵀ(Σ_{q<p} β_q v_q a_q + β_p Σ_{q>p} v_q a_q): one running sum in each direction.
    """
    running[:] = 0.0
    for p in range(len(order)):
        look_ahead(rows, order, p, 1)
        out[p] += dot_then_add(rows, order[p], batch[p] * v[p], running)
    running[:] = 0.0
    for p in range(len(order) - 1, -1, -1):
        look_ahead(rows, order, p, -1)
        out[p] += batch[p] * dot_then_add(rows, order[p], v[p], running)


@kernel
def finish_sweep(
    scale: np.ndarray,
    norms: np.ndarray,
    order: np.ndarray,
    batch: np.ndarray,
    v: np.ndarray,
    out: np.ndarray,
) -> None:
    """Scale the sweep's result, and add the diagonal of M."""
    for p in range(len(v)):
        i = np.uint64(order[p])
        out[p] = scale[i] * out[p] + batch[p] * norms[i] * v[p]


@kernel
def gram_product(
    gram: np.ndarray, order: np.ndarray, batch: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """Mv from a stored G. The vectors are permuted instead of G, whose triangle is read in turn."""
    n = len(order)
    row_batch, row_v, image = np.empty(n), np.empty(n), np.zeros(n)
    for p in range(n):
        row_batch[order[p]], row_v[order[p]] = batch[p], v[p]
    for i in range(n):
        own_batch, own_v = row_batch[i], row_v[i]
        total = own_batch * gram[i, i] * own_v
        for k in range(i):
            element = min(own_batch, row_batch[k]) * gram[i, k]
            total += element * row_v[k]
            image[k] += element * own_v
        image[i] += total
    return image[order]


@kernel
def rank_one_model(
    w: np.ndarray, order: np.ndarray, batch: np.ndarray, shape: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Study M for G = wwᵀ, from a guess w·shape at its top eigenvector.

    Returns a better guess, a bound from below on its top eigenvalue, and one from above on its
    second: the squares of all eigenvalues sum to the squared Frobenius norm.
    """
    n = len(order)
    w = w[order]
    guess = np.empty(n)
    later = later_mass = frobenius = length = 0.0
    for p in range(n - 1, -1, -1):
        mass = w[p] ** 2
        frobenius += batch[p] ** 2 * mass * (mass + 2 * later_mass)
        later_mass += mass
        later += mass * shape[p]
        length += mass * shape[p] ** 2
        guess[p] = batch[p] * later
    earlier = quadratic = 0.0
    for p in range(n):
        guess[p] = w[p] * (guess[p] + earlier)
        quadratic += guess[p] * w[p] * shape[p]
        earlier += batch[p] * w[p] ** 2 * shape[p]
    top = quadratic / length
    return guess, top, np.sqrt(max(frobenius * (1 + 1e-9) - top**2, 0.0))
