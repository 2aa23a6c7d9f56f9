"""Work on a dense matrix that may be memory-mapped, and larger than the memory."""

from collections.abc import Iterator
from mmap import mmap
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

_BLOCK_ENTRIES = 2**20


def row_blocks(matrix: Any) -> Iterator[slice]:
    """The rows in blocks of a few megabytes, for work that must not copy the whole matrix."""
    n, d = matrix.shape
    size = max(_BLOCK_ENTRIES // d, 1)
    return (slice(first, min(first + size, n)) for first in range(0, n, size))


def empty_matrix(shape: tuple[int, ...], dtype: DTypeLike, like: np.ndarray) -> np.ndarray:
    """A matrix for the caller to fill. If `like` is memory-mapped, it is in a scratch file."""
    source: Any = like
    while isinstance(source, np.ndarray):
        source = source.base
    if not isinstance(source, mmap):
        return np.empty(shape, dtype)
    with TemporaryFile() as scratch:
        # The zeros are written out, so that a full disk raises an error now and not a crash later.
        for rows in row_blocks(np.broadcast_to(0, shape)):
            scratch.write(np.zeros((rows.stop - rows.start, shape[1]), dtype).data)
        return np.asarray(np.memmap(scratch, dtype, "r+", shape=shape))


def take_rows(matrix: Any, chosen: np.ndarray) -> Any:
    """matrix[chosen], in a scratch file if the matrix is memory-mapped."""
    if not isinstance(matrix, np.ndarray):
        return matrix[chosen]
    taken = empty_matrix((len(chosen), matrix.shape[1]), matrix.dtype, like=matrix)
    for rows in row_blocks(taken):
        taken[rows] = matrix[chosen[rows]]
    return taken
