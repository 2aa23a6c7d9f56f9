"""What every reader returns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from shuffled_sgd.messages import Note


@dataclass(frozen=True)
class Dataset:
    """A finite matrix with one row per sample, and its labels as the file gives them."""

    matrix: np.ndarray | csr_array
    # Numbers are float64. Words, codes such as "007" and sets such as "1,2,5" are str.
    labels: np.ndarray | None = None
    notes: tuple[Note, ...] = ()  # what the reader decided or left out
    # The name of each column, if the format has names. A one-hot column is "name=category".
    columns: tuple[str, ...] | None = None
    index_base: int | None = None  # the index of a LIBSVM file's first column
    image: str | None = None  # the size, colour mode and depth of the images that the rows hold
    transposed: bool = False  # the file has a column for each sample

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
