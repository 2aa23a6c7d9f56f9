"""What every reader returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from shuffled_sgd.messages import Note


@dataclass(frozen=True)
class Dataset:
    """A finite matrix with one row per sample, and its labels as the file gives them."""

    matrix: np.ndarray | csr_array
    # float64, or str for words, codes such as "007" and sets such as "1,2,5"; None without labels.
    labels: np.ndarray | None = None
    notes: tuple[Note, ...] = ()  # what the reader decided or left out
    # The features: names that `drop` takes, or "name=category". None if the format has none.
    columns: tuple[str, ...] | None = None
    # How the file became the matrix, fit for JSON: enough to read a test file in the same way.
    encoding: dict[str, Any] = field(default_factory=dict)
    # For each row of a table, whether the matrix has it. None if the format leaves out no rows.
    kept: np.ndarray | None = None
    index_base: int | None = None  # the index of a LIBSVM file's first column
    image: str | None = None  # the size, colour mode and depth of the images that the rows hold

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape


@dataclass(frozen=True)
class RowStream:
    """A dense matrix that may not fit in memory, to be read once."""

    shape: tuple[int, int]
    dtype: np.dtype
    rows: Iterator[np.ndarray]
    labels: np.ndarray | None = None
    notes: tuple[Note, ...] = ()
    image: str | None = None
