"""The paper's experiments on standard Gaussian data."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shuffled_sgd.constants.sampling import sample_constants
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.orders import permutation

_MATRICES = 12  # to tell how much Figure 2's exponents vary from one matrix to another


def gaussian(n: int, d: int, seed: int, draw: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, n, d, draw]).standard_normal((n, d))


def divisors(n: int) -> list[int]:
    return [b for b in range(1, n + 1) if n % b == 0]


def batch_sweep(A: np.ndarray, permutations: int, seed: int) -> pd.DataFrame:
    """L̃_π for each order and each batch size that divides n: the data of Figure 2."""
    n, d = A.shape
    smoothness = Smoothness(A, orders=permutations)
    orders = [permutation(n, seed, k) for k in range(permutations)]
    rows = [
        (n, d, b, k, smoothness.l_max, smoothness.l_tilde(order, b))
        for b in divisors(n)
        for k, order in enumerate(orders)
    ]
    return pd.DataFrame(rows, columns=["n", "d", "batch_size", "order", "l_max", "l_tilde"])


def gaussian_batches(n: int, d: int, permutations: int, seed: int) -> pd.DataFrame:
    """`batch_sweep` of several matrices. Figure 2 shows matrix 0; the others get one order each."""
    counts = [permutations] + [1] * (_MATRICES - 1)
    return pd.concat(
        batch_sweep(gaussian(n, d, seed, draw), count, seed).assign(matrix=draw)
        for draw, count in enumerate(counts)
    )


def square_growth(sizes: Iterable[int], permutations: int, seed: int) -> pd.DataFrame:
    """L̂_π for each order of n × n matrices: the data of Section 4's claim."""
    frames = (
        sample_constants(gaussian(n, n, seed), permutations, seed=seed).assign(n=n) for n in sizes
    )
    # With b = 1, L̃_π is L_max.
    return pd.concat(frames).reset_index().rename(columns={"l_tilde": "l_max"})
