"""What M is made of besides Γ: the matrix min(β_p, β_q) of the positions' batches."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=2)
def batch_numbers(n: int, b: int) -> np.ndarray:
    """β: the batch of each position, from 1."""
    return np.arange(n) // b + 1.0


@lru_cache(maxsize=2)
def top_shape(n: int, b: int) -> np.ndarray:
    """The top eigenvector, exactly so if b divides n."""
    batch = batch_numbers(n, b)
    return np.sin(np.pi * batch / (2 * batch[-1] + 1))
