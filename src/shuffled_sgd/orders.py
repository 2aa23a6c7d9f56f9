"""Random orders of the rows. Order k depends on the seed, k and the number of rows alone."""

from collections.abc import Iterator
from itertools import count, repeat

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd import checks
from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.shuffle import with_replacement, without_replacement

SCHEMES = ("rr", "so", "ig", "iid")


def _bits(n: int, seed: int, k: int) -> np.ndarray:
    # NumPy keeps the raw stream of PCG64 fixed across versions, but not Generator.permutation.
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(k,))).random_raw(n)


def permutation(n: int, seed: int, k: int) -> np.ndarray:
    return without_replacement(_bits(n, seed, k))


def epoch_orders(
    n: int, scheme: str, seed: int, order: ArrayLike | None = None
) -> Iterator[np.ndarray]:
    """The rows that each epoch visits, without end. `order` is the fixed order of IG."""
    if scheme not in SCHEMES:
        raise InputError(f"scheme must be one of {', '.join(SCHEMES)}, not {scheme!r}")
    seed = checks.whole_number("seed", seed, 0)
    if scheme == "ig":
        return repeat(checks.order(order, n))
    if order is not None:
        raise InputError(f"an order is for the scheme 'ig': {scheme!r} draws its own")
    if scheme == "so":
        return repeat(permutation(n, seed, 0))
    draw = without_replacement if scheme == "rr" else with_replacement
    return (draw(_bits(n, seed, k)) for k in count())
