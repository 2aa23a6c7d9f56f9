"""Operations on one row, written once for dense and sparse storage.

Only `span`, `entry` and `request` know the storage. Values keep their own type in memory and
become float64 in a register.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import inline, kernel


class Csr(NamedTuple):
    """Compressed sparse rows. Unsigned indices spare numba its checks for negative ones."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


Rows = np.ndarray | Csr

_INLINE = {"forceinline": True}
_ROWS_AHEAD = 6
_BYTES_AHEAD = 1024  # the processor follows a longer row by itself
_CACHE_LINE = 64


def span(rows: Rows, i: int) -> tuple[int, int]:
    """The range of k for which `entry(rows, i, k)` lists row i."""
    raise NotImplementedError("for compiled code only")


def entry(rows: Rows, i: int, k: int) -> tuple[int, float]:
    """A column and the value in it."""
    raise NotImplementedError("for compiled code only")


def request(rows: Rows, i: int) -> None:
    """Start loading row i into the cache."""
    raise NotImplementedError("for compiled code only")


@overload(span, jit_options=_INLINE, strict=False)
def _span(rows: Any, i: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i: (np.uint64(0), np.uint64(rows.shape[1]))
    return lambda rows, i: (rows.indptr[np.uint64(i)], rows.indptr[np.uint64(i + 1)])


@overload(entry, jit_options=_INLINE, strict=False)
def _entry(rows: Any, i: Any, k: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i, k: (k, np.float64(rows[np.uint64(i), k]))
    return lambda rows, i, k: (rows.indices[k], np.float64(rows.data[k]))


@overload(request, jit_options=_INLINE, strict=False)
def _request(rows: Any, i: Any) -> Any:
    def dense(rows: Any, i: Any) -> None:
        size = min(rows.shape[1] * rows.itemsize, _BYTES_AHEAD)
        for byte in range(0, size, _CACHE_LINE):
            prefetch(rows, i * rows.shape[1] + byte // rows.itemsize)

    def sparse(rows: Any, i: Any) -> None:
        first = np.intp(span(rows, i)[0])
        for line in range(3):
            prefetch(rows.indices, first + line * _CACHE_LINE // rows.indices.itemsize)
            prefetch(rows.data, first + line * _CACHE_LINE // rows.data.itemsize)

    return dense if isinstance(rows, types.Array) else sparse


@inline
def look_ahead(rows: Rows, order: np.ndarray, position: int, direction: int) -> None:
    """Request a row that comes soon: no processor can guess a shuffled order."""
    ahead = position + direction * _ROWS_AHEAD
    if 0 <= ahead < len(order):
        request(rows, order[ahead])


@inline
def dot(rows: Rows, i: int, x: np.ndarray) -> float:
    total = 0.0
    for k in range(*span(rows, i)):
        j, a = entry(rows, i, k)
        total += a * x[j]
    return total


@inline
def add(rows: Rows, i: int, factor: float, x: np.ndarray) -> None:
    """x += factor * (row i)."""
    for k in range(*span(rows, i)):
        j, a = entry(rows, i, k)
        x[j] += factor * a


@inline
def dot_then_add(rows: Rows, i: int, factor: float, x: np.ndarray) -> float:
    """`dot` and then `add`, in one reading of the row."""
    total = 0.0
    for k in range(*span(rows, i)):
        j, a = entry(rows, i, k)
        before = x[j]
        total += a * before
        x[j] = before + factor * a
    return total


@inline
def clear(rows: Rows, i: int, x: np.ndarray) -> None:
    """Zero x in the columns of row i."""
    for k in range(*span(rows, i)):
        x[entry(rows, i, k)[0]] = 0.0


@kernel
def sums_of_squares(rows: Rows, out: np.ndarray) -> None:
    """out[i] += ‖row i‖²."""
    for i in range(len(out)):
        total = 0.0
        for k in range(*span(rows, i)):
            total += entry(rows, i, k)[1] ** 2
        out[i] += total
