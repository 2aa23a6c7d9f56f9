"""The triangle constant L△ of a stored dataset, sampled and bounded. Beyond the paper."""

from pathlib import Path

import pandas as pd

from shuffled_sgd.constants.certificate import bounds_for_all_orders, triangle_for_all_orders
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.paper.experiments.per_order import stored_smoothness

# Announcing so many orders makes a streamed matrix store its Gram matrix, if that fits. The bounds
# then read the matrix once for it, and not hundreds of times.
_ORDERS_THAT_STORE_GRAM = 200


def measure_triangle(path: Path, *, permutations: int, seed: int, threads: int = 1) -> pd.DataFrame:
    """A row for each random order, with b = 1 and L_i = 1. The bounds hold for every order."""
    with stored_smoothness(path, max(permutations, _ORDERS_THAT_STORE_GRAM)) as smoothness:
        per_order = sample(
            smoothness, range(permutations), 1, seed, ["l_triangle"], threads=threads
        )
        return per_order.reset_index().assign(
            l_max=smoothness.l_max,
            l_hat_bound=bounds_for_all_orders(smoothness, 1).l_hat,
            l_triangle_bound=triangle_for_all_orders(smoothness, 1),
        )
