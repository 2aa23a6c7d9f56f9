"""The constants of many random orders."""

from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.orders import permutation
from shuffled_sgd.progress import with_progress


def sample_constants(
    A: Any,
    permutations: int = 1000,
    batch_size: int = 1,
    weights: ArrayLike | None = None,
    seed: int = 0,
    *,
    first: int = 0,
    threads: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """`l_hat` and `l_tilde` of the random orders first, first + 1, …, one row for each.

    Order k depends on the seed and k alone, and `threads` changes no digit.
    """
    permutations = checks.whole_number("permutations", permutations, 1)
    smoothness = Smoothness.of(A, weights, orders=permutations)
    first = checks.whole_number("first", first, 0)
    numbers = range(first, first + permutations)
    return sample(smoothness, numbers, batch_size, seed, threads=threads, progress=progress)


def sample(
    smoothness: Smoothness,
    numbers: range,
    batch_size: int,
    seed: int,
    *,
    threads: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """`sample_constants` for a matrix that is already set up."""
    b = checks.batch_size(batch_size, smoothness.n)
    seed = checks.whole_number("seed", seed, 0)
    threads = checks.whole_number("threads", threads, 1)
    size = smoothness.matrix.orders_at_once
    groups = [numbers[start : start + size] for start in range(0, len(numbers), size)]

    def measure(group: range) -> list[tuple[float, float]]:
        orders = [permutation(smoothness.n, seed, k) for k in group]
        l_tildes = [smoothness.l_tilde(order, b) for order in orders]
        return list(zip(smoothness.l_hats(orders, b), l_tildes, strict=True))

    if threads > 1:
        measure(numbers[:1])  # fills the caches that the threads then share
    pool = ThreadPoolExecutor(threads)
    try:
        values = chain.from_iterable((pool.map if threads > 1 else map)(measure, groups))
        rows = list(with_progress(values, "orders", len(numbers), progress))
    finally:
        pool.shutdown(cancel_futures=True)
    return pd.DataFrame(rows, pd.Index(numbers, name="order"), ["l_hat", "l_tilde"])
