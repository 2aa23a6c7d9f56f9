"""The constants of a stored dataset, one row for each order: the data of Table 2 and its like."""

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

_SUBSET = 2**32  # the number of the order that picks the rows, which no sample reaches


@contextmanager
def stored_smoothness(
    path: Path, orders: int, scale: str = "none", rows: np.ndarray | None = None
) -> Iterator[Smoothness]:
    """Of some rows or of all, scaled as if they were the whole dataset."""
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
    """With L_i = 1. The defaults are the paper's. The frame is empty if there are too few rows."""
    shape = store.describe(path)
    if not batch_size <= (n := size or shape["n"]) <= shape["n"]:
        return pd.DataFrame(columns=["format_version"])
    rows = np.sort(permutation(shape["n"], seed, _SUBSET)[:n]) if n < shape["n"] else None
    with stored_smoothness(path, len(numbers), scale, rows) as smoothness:
        source, names, l_max = smoothness, constants, smoothness.l_max
        if list(constants) == ["l_hat_general"]:  # L̂ of the column of the rows' lengths
            squares = l_max * smoothness.scaled.squared_norms
            source, names = Smoothness(np.ones((n, 1)), squares, len(numbers)), ["l_hat"]
        values = sample(source, numbers, batch_size, seed, names, threads=threads)
    facts = {"format_version": FORMAT_VERSION, "dataset": name, "n": n, "d": shape["d"]}
    sampled = dict(zip(constants, values.to_numpy().T, strict=True))
    return pd.DataFrame(facts | {"seed": seed, "order": numbers, "l_max": l_max} | sampled)


def _prepared(A: Any, scale: str, rows: np.ndarray | None) -> Any:
    if not isinstance(A, store.StreamedMatrix):
        A = A if rows is None else A[rows]
    elif rows is not None and len(rows) * A.shape[1] <= limits.DENSE_BYTES_IN_MEMORY // 8:
        A = np.hstack([panel[rows] for panel in panels(A)])
    elif rows is None and scale == "none":
        return A
    else:
        most = limits.DENSE_BYTES_IN_MEMORY // 8 // A.shape[1]
        raise InputError(f"it is read from disk, so a scale or a size needs at most {most:,} rows")
    return Preparation.fit(as_matrix(A), scale, intercept=False, all_columns=False)[1]
