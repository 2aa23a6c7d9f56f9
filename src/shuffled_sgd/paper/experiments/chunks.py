"""The stored format of per-order results. A chunk holds the orders that one job computed.

This is apart from `per_order`, so that jobs which only read the results do not load numba.
"""

import pandas as pd

from shuffled_sgd.errors import InputError

FORMAT_VERSION = 1


def first_orders(chunks: pd.DataFrame, permutations: int) -> pd.DataFrame:
    """The first `permutations` rows of a dataset's joined chunks. No order may be missing."""
    frame = chunks.head(permutations)
    if (frame.format_version != FORMAT_VERSION).any():
        raise InputError("its chunks have another format version; upgrade shuffled-sgd")
    if frame.order.tolist() != list(range(permutations)):
        raise InputError("orders are missing from its folder in results/chunks; delete that")
    return frame
