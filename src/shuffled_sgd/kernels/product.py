"""Products with G = BBᵀ and with M, where M_pq = min(β_p, β_q) · G_pq, without forming M.

B is diag(scale)·rows. Vectors run by position: position p holds row order[p] and lies in batch
β_p = batch[p]. `running` is room for one row, and is zero before and after.
"""

import numpy as np

from shuffled_sgd.kernels.jit import kernel
from shuffled_sgd.kernels.rows import Rows, add, add_then_dot, clear, dot, dot_then_add, look_ahead


@kernel
def add_m_product(
    rows: Rows,
    scale: np.ndarray,
    order: np.ndarray,
    batch: np.ndarray,
    v: np.ndarray,
    running: np.ndarray,
    out: np.ndarray,
) -> None:
    """out += Mv, by one running sum of rows in each direction."""
    for p in range(len(order)):
        look_ahead(rows, order, p, 1)
        own = scale[np.uint64(order[p])]
        out[p] += own * add_then_dot(rows, order[p], own * batch[p] * v[p], running)
    running[:] = 0.0
    for p in range(len(order) - 1, -1, -1):
        look_ahead(rows, order, p, -1)
        own = scale[np.uint64(order[p])]
        out[p] += own * batch[p] * dot_then_add(rows, order[p], own * v[p], running)
    running[:] = 0.0


@kernel
def add_g_product(
    rows: Rows,
    scale: np.ndarray,
    members: np.ndarray,
    v: np.ndarray,
    running: np.ndarray,
    out: np.ndarray,
) -> None:
    """out += (the block of G that these rows make)·v."""
    for p, i in enumerate(members):
        add(rows, i, scale[i] * v[p], running)
    for p, i in enumerate(members):
        out[p] += scale[i] * dot(rows, i, running)
    if len(running) <= 16 * len(members):
        running[:] = 0.0
    else:
        for i in members:
            clear(rows, i, running)


@kernel
def stored_m_product(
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
