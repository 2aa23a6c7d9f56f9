"""Operations on one row, written once for dense and sparse storage.

Only `span`, `entry` and `request` know the storage. Values keep their own type in memory and
become float64 in a register.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from shuffled_sgd.kernels.intrinsics import prefetch
from shuffled_sgd.kernels.jit import INLINE, inline, kernel


class Csr(NamedTuple):
    """Compressed sparse rows. Unsigned indices spare numba its checks for negative ones."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


Rows = np.ndarray | Csr

ROWS_AHEAD = 4
_LINES_AHEAD = 32  # the processor follows a longer row by itself
_CACHE_LINE = 64
_U1, _U2, _U3, _U4 = map(np.uint64, range(1, 5))


def span(rows: Rows, i: int) -> tuple[int, int]:
    """The range of k for which `entry(rows, i, k)` lists row i."""
    raise NotImplementedError("for compiled code only")


def entry(rows: Rows, i: int, k: int) -> tuple[int, float]:
    """A column and the value in it."""
    raise NotImplementedError("for compiled code only")


def request(rows: Rows, i: int, later: int) -> None:
    """Start loading row i into the cache, and where row `later` begins."""
    raise NotImplementedError("for compiled code only")


def dot(rows: Rows, i: int, x: np.ndarray) -> float:
    """(row i)ᵀx."""
    raise NotImplementedError("for compiled code only")


@overload(span, jit_options=INLINE, strict=False)
def _span(rows: Any, i: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i: (np.uint64(0), np.uint64(rows.shape[1]))
    return lambda rows, i: (rows.indptr[np.uint64(i)], rows.indptr[np.uint64(i + 1)])


@overload(entry, jit_options=INLINE, strict=False)
def _entry(rows: Any, i: Any, k: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i, k: (k, np.float64(rows[np.uint64(i), k]))
    return lambda rows, i, k: (rows.indices[k], np.float64(rows.data[k]))


@overload(request, jit_options=INLINE, strict=False)
def _request(rows: Any, i: Any, later: Any) -> Any:
    is_dense = isinstance(rows, types.Array)
    per_line = 8 * _CACHE_LINE // (rows if is_dense else rows[2]).dtype.bitwidth

    def dense(rows: Any, i: Any, later: Any) -> None:
        width = rows.shape[1]
        for line in range(min(width // per_line + 1, _LINES_AHEAD)):
            prefetch(rows, i * width + line * per_line)

    def sparse(rows: Any, i: Any, later: Any) -> None:
        prefetch(rows.indptr, later)
        start, stop = span(rows, i)
        first, last = np.intp(start), np.intp(stop)
        # A short row takes no branch, which would be mispredicted.
        prefetch(rows.indices, first)
        prefetch(rows.indices, last)
        prefetch(rows.data, first)
        prefetch(rows.data, first + per_line)
        prefetch(rows.data, last)
        for k in range(first + 2 * per_line, min(last, first + _LINES_AHEAD * per_line), per_line):
            prefetch(rows.indices, k)
            prefetch(rows.data, k)

    return dense if is_dense else sparse


@inline
def look_ahead(rows: Rows, order: np.ndarray, position: int, direction: int) -> None:
    """Request a row that comes soon: no processor can guess a shuffled order."""
    soon, later = position + direction * ROWS_AHEAD, position + 2 * direction * ROWS_AHEAD
    if 0 <= later < len(order):
        request(rows, order[np.uint64(soon)], order[np.uint64(later)])


@overload(dot, jit_options=INLINE, strict=False)
def _dense_dot(rows: Any, i: Any, x: Any) -> Any:
    def dense(rows: Any, i: Any, x: Any) -> float:
        total = 0.0
        for k in range(*span(rows, i)):
            total += _term(rows, i, k, x)
        return total

    return dense if isinstance(rows, types.Array) else None


# Four sums that may not be reordered: the gathers that the compiler would make of them are slower.
@overload(dot, jit_options=INLINE | {"fastmath": {"contract"}}, strict=False)
def _sparse_dot(rows: Any, i: Any, x: Any) -> Any:
    def sparse(rows: Any, i: Any, x: Any) -> float:
        k: Any
        k, stop = span(rows, i)
        first = second = third = fourth = 0.0
        while k + _U4 <= stop:
            first += _term(rows, i, k, x)
            second += _term(rows, i, k + _U1, x)
            third += _term(rows, i, k + _U2, x)
            fourth += _term(rows, i, k + _U3, x)
            k += _U4
        for rest in range(k, stop):
            first += _term(rows, i, rest, x)
        return (first + second) + (third + fourth)

    return None if isinstance(rows, types.Array) else sparse


@inline
def _term(rows: Rows, i: int, k: int, x: np.ndarray) -> float:
    j, a = entry(rows, i, k)
    return a * x[j]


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
def add_then_dot(rows: Rows, i: int, factor: float, x: np.ndarray) -> float:
    """`add` and then `dot`, in one reading of the row."""
    total = 0.0
    for k in range(*span(rows, i)):
        j, a = entry(rows, i, k)
        after = x[j] + factor * a
        total += a * after
        x[j] = after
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
