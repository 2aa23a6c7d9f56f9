"""Operations on one row, written once for dense and sparse storage.

Only `span`, `entry` and `prefetch_row` know the storage. Values keep their own type in memory and
become float64 in a register.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from shuffled_sgd.kernels.intrinsics import prefetch, prefetch_l2
from shuffled_sgd.kernels.jit import INLINE, inline, kernel


class Csr(NamedTuple):
    """Compressed sparse rows. Unsigned indices spare numba its checks for negative ones."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray | None  # None if all are 1


Rows = np.ndarray | Csr

_ROWS_AHEAD = 4
_LINES_AHEAD = 32  # the processor's own prefetcher loads the rest of a longer row
_CACHE_LINE = 64
_U1, _U2, _U3, _U4 = map(np.uint64, range(1, 5))  # unsigned, so that k plus one stays unsigned
# If it may reorder a sparse sum, the compiler uses gather instructions, which are slower.
_IN_ORDER = INLINE | {"fastmath": {"contract"}}


def span(rows: Rows, i: int) -> tuple[int, int]:
    """The range of k for which `entry(rows, i, k)` lists row i."""
    raise NotImplementedError("for compiled code only")


def entry(rows: Rows, i: int, k: int) -> tuple[int, float]:
    """A column and the value in it."""
    raise NotImplementedError("for compiled code only")


def prefetch_row(rows: Rows, i: int, later: int) -> None:
    """Start loading row i into the cache, and the offset at which row `later` begins."""
    raise NotImplementedError("for compiled code only")


def dot(rows: Rows, i: int, x: np.ndarray) -> float:
    """(row i)ᵀx."""
    raise NotImplementedError("for compiled code only")


def add(rows: Rows, i: int, factor: float, x: np.ndarray) -> tuple[float, float]:
    """x += factor·(row i). Returns (row i)ᵀx before and after. The compiler drops an unused one."""
    raise NotImplementedError("for compiled code only")


def _all_ones(rows: Any) -> bool:
    """Whether the numba type `rows` is of sparse rows whose values are all 1, and so not stored."""
    return not isinstance(rows, types.Array) and _field(rows, "data") == types.none


def _field(rows: Any, name: str) -> Any:
    return rows[Csr._fields.index(name)]


@overload(span, jit_options=INLINE, strict=False)
def _span(rows: Any, i: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i: (np.uint64(0), np.uint64(rows.shape[1]))
    return lambda rows, i: (rows.indptr[np.uint64(i)], rows.indptr[np.uint64(i + 1)])


@overload(entry, jit_options=INLINE, strict=False)
def _entry(rows: Any, i: Any, k: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i, k: (k, np.float64(rows[np.uint64(i), k]))
    if _all_ones(rows):
        return lambda rows, i, k: (rows.indices[k], 1.0)
    return lambda rows, i, k: (rows.indices[k], np.float64(rows.data[k]))


@overload(prefetch_row, jit_options=INLINE, strict=False)
def _prefetch_row(rows: Any, i: Any, later: Any) -> Any:
    is_dense, ones = isinstance(rows, types.Array), _all_ones(rows)
    values = rows if is_dense else _field(rows, "indices" if ones else "data")
    per_line = 8 * _CACHE_LINE // values.dtype.bitwidth

    def dense(rows: Any, i: Any, later: Any) -> None:
        width = rows.shape[1]
        for line in range(min(width // per_line + 1, _LINES_AHEAD)):
            prefetch(rows, i * width + line * per_line)

    def sparse(rows: Any, i: Any, later: Any) -> None:
        prefetch(rows.indptr, later)
        start, stop = span(rows, i)
        first, last = np.intp(start), np.intp(stop)
        if last - first <= 2 * per_line:  # no loop, since the processor mispredicts a short one
            prefetch(rows.indices, first)
            prefetch(rows.indices, last)
            if not ones:
                prefetch(rows.data, first)
                prefetch(rows.data, first + per_line)
                prefetch(rows.data, last)
            return
        for k in range(first, min(last, first + _LINES_AHEAD * per_line) + per_line - 1, per_line):
            prefetch_l2(rows.indices, k)
            if not ones:
                prefetch_l2(rows.data, k)

    return dense if is_dense else sparse


@inline
def look_ahead(
    rows: Rows, per_row: np.ndarray, order: np.ndarray, position: int, direction: int
) -> None:
    """Prefetch a row that the order visits soon, and its entry in `per_row`."""
    soon, later = position + direction * _ROWS_AHEAD, position + 2 * direction * _ROWS_AHEAD
    if 0 <= later < len(order):
        prefetch_row(rows, order[np.uint64(soon)], order[np.uint64(later)])
        prefetch(per_row, order[np.uint64(soon)])


@overload(dot, jit_options=INLINE, strict=False)
def _dense_dot(rows: Any, i: Any, x: Any) -> Any:
    def dense(rows: Any, i: Any, x: Any) -> float:
        total = 0.0
        for k in range(*span(rows, i)):
            total += _term(rows, i, k, x)
        return total

    return dense if isinstance(rows, types.Array) else None


@overload(dot, jit_options=_IN_ORDER, strict=False)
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


@overload(add, jit_options=INLINE, strict=False)
def _dense_add(rows: Any, i: Any, factor: Any, x: Any) -> Any:
    def dense(rows: Any, i: Any, factor: Any, x: Any) -> tuple[float, float]:
        return _add_entries(rows, i, factor, x, *span(rows, i))

    return dense if isinstance(rows, types.Array) else None


# A row has no column twice, so four loads may precede four stores. The compiler cannot know that.
@overload(add, jit_options=_IN_ORDER, strict=False)
def _sparse_add(rows: Any, i: Any, factor: Any, x: Any) -> Any:
    def sparse(rows: Any, i: Any, factor: Any, x: Any) -> tuple[float, float]:
        k: Any
        k, stop = span(rows, i)
        before = after = 0.0
        while k + _U4 <= stop:
            (p, a), (q, b) = entry(rows, i, k), entry(rows, i, k + _U1)
            (r, c), (s, d) = entry(rows, i, k + _U2), entry(rows, i, k + _U3)
            old = x[p], x[q], x[r], x[s]
            new = old[0] + factor * a, old[1] + factor * b, old[2] + factor * c, old[3] + factor * d
            x[p], x[q], x[r], x[s] = new
            before += a * old[0] + b * old[1] + c * old[2] + d * old[3]
            after += a * new[0] + b * new[1] + c * new[2] + d * new[3]
            k += _U4
        rest = _add_entries(rows, i, factor, x, k, stop)
        return before + rest[0], after + rest[1]

    return None if isinstance(rows, types.Array) else sparse


@inline
def _add_entries(
    rows: Rows, i: int, factor: float, x: np.ndarray, first: int, stop: int
) -> tuple[float, float]:
    before = after = 0.0
    for k in range(first, stop):
        j, a = entry(rows, i, k)
        old = x[j]
        x[j] = new = old + factor * a
        before += a * old
        after += a * new
    return before, after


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
