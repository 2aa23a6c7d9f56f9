"""What every reader returns."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Dataset:
    """A finite matrix with one row per sample, and its labels as the file gives them."""

    matrix: np.ndarray | csr_array
    # float64, or str for words and for multilabel sets such as "1,2,5"; None without labels.
    labels: np.ndarray | None = None
    # What the reader decided or left out, in sentences for the user.
    notes: tuple[str, ...] = ()
