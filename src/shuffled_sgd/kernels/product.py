"""Products with Γ = BBᵀ, with M_pq = min(β_p, β_q)·Γ_pq, and with U, which is Γ where β_p ≤ β_q.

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
        _, with_own_term = add(rows, order[p], row_scale * batch[p] * v[p], row_sum)
        out[p] += row_scale * with_own_term
    row_sum[:] = 0.0
    for p in range(len(order) - 1, -1, -1):
        look_ahead(rows, scale, order, p, -1)
        row_scale = scale[np.uint64(order[p])]
        without_own_term, _ = add(rows, order[p], row_scale * v[p], row_sum)
        out[p] += row_scale * batch[p] * without_own_term
    row_sum[:] = 0.0


@kernel
def add_u_product(
    rows: Rows,
    scale: np.ndarray,
    order: np.ndarray,
    batch: np.ndarray,
    v: np.ndarray,
    row_sum: np.ndarray,
    out: np.ndarray,
) -> None:
    """out += Uv, in one pass: (Uv)_p = c_pᵀ Σ v_q c_q over β_q ≥ β_p. Pass −batch to get Uᵀv."""
    n = len(order)
    first, stop, direction = (n - 1, -1, -1) if batch[0] > 0 else (0, n, 1)
    waiting = first  # positions from here to p wait until their whole batch is in the sum
    for p in range(first, stop, direction):
        look_ahead(rows, scale, order, p, direction)
        row_scale = scale[np.uint64(order[p])]
        _, product = add(rows, order[p], row_scale * v[p], row_sum)
        if p + direction == stop or batch[p + direction] != batch[p]:
            out[p] += row_scale * product
            while waiting != p:  # not a `range`, which costs a division for every row
                out[waiting] += scale[order[waiting]] * dot(rows, order[waiting], row_sum)
                waiting += direction
            waiting += direction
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
    """out += Bx for these rows of B: the second half of a product with Γ."""
    for p, i in enumerate(members):
        out[p] += scale[i] * dot(rows, i, x)


@kernel
def stored_u_products(gram: np.ndarray, batch: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """out[k] = Uv[k] from a stored Γ, for the batches batch[k]. Vectors are indexed by row of Γ."""
    for i in range(len(gram)):
        for k in range(len(v)):
            total = 0.0
            for j in range(len(gram)):
                total += gram[i, j] * v[k, j] * (batch[k, j] >= batch[k, i])
            out[k, i] = total


@kernel
def stored_m_products(gram: np.ndarray, batch: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """out[k] += Mv[k], with the arguments of `stored_u_products`.

    The lower triangle is read once, in tiles that serve every k from the cache. Four rows at a time
    share their loads and stores of the vectors.
    """
    n = len(gram)
    grouped = n - n % 4
    for top in range(0, grouped, _TILE_ROWS):
        for left in range(0, top + _TILE_ROWS, _TILE_COLUMNS):
            for k in range(len(v)):
                for i in range(top, min(top + _TILE_ROWS, grouped), 4):
                    b0, b1, b2, b3 = batch[k, i], batch[k, i + 1], batch[k, i + 2], batch[k, i + 3]
                    v0, v1, v2, v3 = v[k, i], v[k, i + 1], v[k, i + 2], v[k, i + 3]
                    sum0 = sum1 = sum2 = sum3 = 0.0
                    for j in range(np.uint64(left), np.uint64(min(left + _TILE_COLUMNS, i))):
                        b, x = batch[k, j], v[k, j]
                        m0, m1 = min(b0, b) * gram[i, j], min(b1, b) * gram[i + 1, j]
                        m2, m3 = min(b2, b) * gram[i + 2, j], min(b3, b) * gram[i + 3, j]
                        sum0, sum1 = sum0 + m0 * x, sum1 + m1 * x
                        sum2, sum3 = sum2 + m2 * x, sum3 + m3 * x
                        out[k, j] += m0 * v0 + m1 * v1 + m2 * v2 + m3 * v3
                    for row, total in enumerate((sum0, sum1, sum2, sum3)):
                        out[k, i + row] += total
    # What is left: the blocks of four on the diagonal, and the last n % 4 rows.
    for i in range(n):
        for k in range(len(v)):
            out[k, i] += batch[k, i] * gram[i, i] * v[k, i]
            for j in range(i - i % 4 if i < grouped else 0, i):
                element = min(batch[k, i], batch[k, j]) * gram[i, j]
                out[k, i] += element * v[k, j]
                out[k, j] += element * v[k, i]
