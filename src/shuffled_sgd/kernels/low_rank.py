"""Operations on M where Γ has a low rank: Γ = W·diag(diagonal)·Wᵀ + sI.

`diagonal` is a tuple, so that its length is known when compiling and a row of W fits in vector
registers. docs/constants.md has the proofs.
"""

import numpy as np

from shuffled_sgd.kernels.intrinsics import (
    add_scaled,
    dot_lanes,
    lanes_of,
    load_like,
    multiply_lanes,
    store_lanes,
)
from shuffled_sgd.kernels.jit import kernel

_SMALLEST_PIVOT = 1e-8  # relative; dividing by a smaller one would cost too many digits


@kernel
def few_eigenvalues_above(
    allowed: int,
    level: float,
    W: np.ndarray,
    diagonal: tuple[float, ...],
    s: float,
    batch: np.ndarray,
) -> bool:
    """Whether it is certain that at most `allowed` eigenvalues of M lie above `level`.

    Their number is that of the negative pivots in the elimination of level·I − M (Sylvester's law
    of inertia). W has a row for each position.
    """
    rank, D = len(diagonal), lanes_of(diagonal)
    Q, stored_g = np.zeros((rank, rank)), np.zeros((1, rank))
    zero = g = load_like(Q, 0, D)
    inverse = 0.0
    for p in range(len(W)):
        # Each g is added to Q one row late, so that no row waits for the previous division.
        w = load_like(W, p, D)
        h = add_scaled(zero, batch[p], multiply_lanes(D, w))
        for k in range(rank):
            row = load_like(Q, k, D)
            h = add_scaled(h, W[p, k], row)
            store_lanes(Q, k, add_scaled(row, stored_g[0, k] * inverse, g))
        overlap = dot_lanes(g, w)
        g = add_scaled(h, overlap * inverse, g)
        store_lanes(stored_g, 0, g)
        pivot = level - s * batch[p] - dot_lanes(h, w) - overlap**2 * inverse
        allowed -= pivot < 0
        if allowed < 0 or not abs(pivot) > _SMALLEST_PIVOT * level:
            return False
        inverse = 1 / pivot
    return True


@kernel
def shifted_power_step(
    v: np.ndarray, shift: float, W: np.ndarray, diagonal: tuple[float, ...], batch: np.ndarray
) -> float:
    """Replace v by (M − shift·I)v for Γ = WWᵀ, and return the Rayleigh quotient that v had."""
    earlier = later = load_like(np.zeros((1, len(diagonal))), 0, lanes_of(diagonal))
    for p in range(len(v)):
        later = add_scaled(later, v[p], load_like(W, p, later))
    quadratic = squares = 0.0
    for p in range(len(v)):
        w, own = load_like(W, p, later), v[p]
        image = dot_lanes(w, add_scaled(earlier, batch[p], later))
        earlier, later = add_scaled(earlier, batch[p] * own, w), add_scaled(later, -own, w)
        quadratic += own * image
        squares += own**2
        v[p] = image - shift * own
    return quadratic / squares
