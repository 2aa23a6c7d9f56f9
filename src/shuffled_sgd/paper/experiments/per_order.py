"""The constants of a stored dataset, one row for each order: the data of Table 2 and Figure 3."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from shuffled_sgd import limits
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.datasets import store
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.matrix import as_matrix, compact_columns

FORMAT_VERSION = 1


@contextmanager
def stored_smoothness(path: Path, orders: int) -> Iterator[Smoothness]:
    with store.open_matrix(path, limits.DENSE_BYTES_IN_MEMORY) as A:
        matrix = A if isinstance(A, store.StreamedMatrix) else compact_columns(as_matrix(A))[0]
        smoothness = Smoothness(matrix, orders=orders)
        if not smoothness.l_max:
            raise InputError(f"{path}: every entry is zero, so the constants have no ratio")
        yield smoothness


def measure(name: str, path: Path, numbers: range, seed: int, threads: int = 1) -> pd.DataFrame:
    """With b = 1 and L_i = 1, as in the paper."""
    shape = store.describe(path)
    with stored_smoothness(path, len(numbers)) as smoothness:
        values = sample(smoothness, numbers, 1, seed, threads=threads)
    return pd.DataFrame(
        {
            "format_version": FORMAT_VERSION,
            "dataset": name,
            "n": shape["n"],
            "d": shape["d"],
            "seed": seed,
            "order": numbers,
            "l_max": smoothness.l_max,
            "l_hat": values.l_hat.to_numpy(),
            "l_tilde": values.l_tilde.to_numpy(),
        }
    )


def first_orders(chunks: pd.DataFrame, permutations: int) -> pd.DataFrame:
    """The first orders of a dataset's chunks, which must leave none out."""
    frame = chunks.head(permutations)
    if (frame.format_version != FORMAT_VERSION).any():
        raise InputError("its chunks have another format version; upgrade shuffled-sgd")
    if frame.order.tolist() != list(range(permutations)):
        raise InputError("orders are missing from its folder in results/chunks; delete that")
    return frame
