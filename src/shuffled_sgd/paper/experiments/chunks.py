"""The stored format of per-order results. The jobs that only read them need no compiled code."""

import pandas as pd

from shuffled_sgd.errors import InputError

FORMAT_VERSION = 1


def first_orders(chunks: pd.DataFrame, permutations: int) -> pd.DataFrame:
    """The first orders of a dataset's chunks, which must leave none out."""
    frame = chunks.head(permutations)
    if (frame.format_version != FORMAT_VERSION).any():
        raise InputError("its chunks have another format version; upgrade shuffled-sgd")
    if frame.order.tolist() != list(range(permutations)):
        raise InputError("orders are missing from its folder in results/chunks; delete that")
    return frame
