"""The constants of a stored dataset, one row for each order: the data of Table 2 and Figure 3."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd import limits
from shuffled_sgd.constants.sampling import sample
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.datasets import store
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.matrix import as_matrix, panels
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.orders import permutation
from shuffled_sgd.paper.experiments.chunks import FORMAT_VERSION

# A random subset of the rows is the start of the order with this number. No sample has that many
# orders, so the subset is independent of the sampled ones.
_SUBSET_ORDER = 2**32


@contextmanager
def stored_smoothness(
    path: Path, orders: int, scale: str = "none", rows: np.ndarray | None = None
) -> Iterator[Smoothness]:
    """The `Smoothness` of a stored dataset, for computing the constants of so many `orders`.

    With `rows`, only those are taken, and they are scaled as if they were the whole dataset.
    """
    with store.open_matrix(path, limits.DENSE_BYTES_IN_MEMORY) as A:
        smoothness = Smoothness(_prepared(A, scale, rows), orders=orders)
        if not smoothness.l_max:
            raise InputError(f"{path}: every entry is zero, so the constants have no ratio")
        yield smoothness


def measure(
    name: str,
    path: Path,
    numbers: range,
    seed: int,
    threads: int = 1,
    *,
    constants: Sequence[str] = ("l_hat", "l_tilde"),
    scale: str = "none",
    size: int | None = None,
    batch_size: int = 1,
) -> pd.DataFrame:
    """The constants of the random orders with these `numbers`, for L_i = 1.

    `size` takes a random subset of so many rows. The defaults are the paper's. The frame is empty
    if the dataset has too few rows for `size` or `batch_size`.
    """
    stored = store.describe(path)
    n = size or stored["n"]
    if not batch_size <= n <= stored["n"]:
        return pd.DataFrame(columns=["format_version"])
    rows = None
    if n < stored["n"]:
        rows = np.sort(permutation(stored["n"], seed, _SUBSET_ORDER)[:n])

    with stored_smoothness(path, len(numbers), scale, rows) as smoothness:
        l_max = smoothness.l_max
        if list(constants) == ["l_hat_general"]:
            # L̂ᵍ is L̂ of a column of ones, with the rows' squared lengths as the L_i.
            squared_lengths = l_max * smoothness.scaled.squared_norms
            general = Smoothness(np.ones((n, 1)), squared_lengths, orders=len(numbers))
            values = sample(general, numbers, batch_size, seed, ["l_hat"], threads=threads)
        else:
            values = sample(smoothness, numbers, batch_size, seed, constants, threads=threads)

    facts = {
        "format_version": FORMAT_VERSION,
        "dataset": name,
        "n": n,
        "d": stored["d"],
        "seed": seed,
        "order": numbers,
        "l_max": l_max,
    }
    sampled = dict(zip(constants, values.to_numpy().T, strict=True))
    return pd.DataFrame(facts | sampled)


def _prepared(A: Any, scale: str, rows: np.ndarray | None) -> Any:
    """The chosen rows of A, scaled. A streamed matrix that needs neither step stays on disk."""
    if isinstance(A, store.StreamedMatrix):
        if rows is None and scale == "none":
            return A
        A = _rows_in_memory(A, rows)
    elif rows is not None:
        A = A[rows]
    _, scaled = Preparation.fit(as_matrix(A), scale, intercept=False, all_columns=False)
    return scaled


def _rows_in_memory(A: store.StreamedMatrix, rows: np.ndarray | None) -> np.ndarray:
    """These rows of a streamed matrix, if they fit in memory as float64. All rows never do."""
    most = limits.DENSE_BYTES_IN_MEMORY // 8 // A.shape[1]
    if rows is None or len(rows) > most:
        raise InputError(f"it is read from disk, so a scale or a size needs at most {most:,} rows")
    return np.hstack([panel[rows] for panel in panels(A)])
