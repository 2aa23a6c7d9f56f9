"""Products with Γ = BBᵀ and with M, where M_pq = min(β_p, β_q) · Γ_pq, without forming M.

B is diag(scale)·rows. Vectors are indexed by position: position p holds row order[p] and lies in
batch β_p = batch[p].
"""

import numpy as np

from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.rows import Rows, add, dot, look_ahead

_TILE_ROWS, _TILE_COLUMNS = 32, 1024


@kernel
def add_m_product(
    rows: Rows,
    scale: np.ndarray,
    order: np.ndarray,
    batch: np.ndarray,
    v: np.ndarray,
    row_sum: np.ndarray,
    out: np.ndarray,
) -> None:
    """out += Mv, in one pass forwards and one backwards. With c_p the row of B at position p,

        (Mv)_p = c_pᵀ Σ_{q≤p} β_q v_q c_q  +  β_p c_pᵀ Σ_{q>p} v_q c_q

    `row_sum` holds each of the two sums in turn. It starts and ends at zero.
    """
    for p in range(len(order)):
        look_ahead(rows, scale, order, p, 1)
        row_scale = scale[np.uint64(order[p])]
        out[p] += row_scale * add(rows, order[p], row_scale * batch[p] * v[p], row_sum)[1]
    row_sum[:] = 0.0
    for p in range(len(order) - 1, -1, -1):
        look_ahead(rows, scale, order, p, -1)
        row_scale = scale[np.uint64(order[p])]
        out[p] += row_scale * batch[p] * add(rows, order[p], row_scale * v[p], row_sum)[0]
    row_sum[:] = 0.0


@kernel
def add_bt_product(
    rows: Rows, scale: np.ndarray, members: np.ndarray, v: np.ndarray, total: np.ndarray
) -> None:
    """total += Bᵀv for these rows of B: the first half of a product with Γ."""
    for p, i in enumerate(members):
        add(rows, i, scale[i] * v[p], total)


@kernel
def add_b_product(
    rows: Rows, scale: np.ndarray, members: np.ndarray, x: np.ndarray, out: np.ndarray
) -> None:
    """out += Bx for these rows of B: the second half."""
    for p, i in enumerate(members):
        out[p] += scale[i] * dot(rows, i, x)


@kernel
def stored_products(gram: np.ndarray, batch: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """out[k] += Mv[k] from a stored Γ, for the batches batch[k]. Vectors are indexed by row of Γ.

    Reading memory is the bottleneck, so the triangle is read once, in tiles that serve every k from
    the cache.
    """
    n = len(gram)
    for top in range(0, n, _TILE_ROWS):
        for left in range(0, min(top + _TILE_ROWS, n), _TILE_COLUMNS):
            for k in range(len(v)):
                for i in range(top, min(top + _TILE_ROWS, n)):
                    batch_i, v_i, total = batch[k, i], v[k, i], 0.0
                    for j in range(np.uint64(left), np.uint64(min(left + _TILE_COLUMNS, i))):
                        element = min(batch_i, batch[k, j]) * gram[i, j]
                        total += element * v[k, j]
                        out[k, j] += element * v_i
                    out[k, i] += total
    for k in range(len(v)):
        for i in range(n):
            out[k, i] += batch[k, i] * gram[i, i] * v[k, i]
