"""One value far from all others in its column, such as 999999 written for a missing number."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.scratch import row_blocks

TIMES_AS_FAR = 100
_MANY_VALUES = 10  # fewer, such as 0, 1 and 500, do not show what is usual in a column
_SAMPLE_ROWS = 256
# A column with a wild value has a range of about TIMES_AS_FAR / 2 times its inner range, or more.
# The inner range is the range without the lowest and the highest value.
_RANGE_RATIO = 0.4 * TIMES_AS_FAR


@dataclass(frozen=True)
class WildValue:
    row: int  # the first row that holds the value, from 0
    column: int  # from 0
    value: float


@np.errstate(over="ignore", invalid="ignore")
def wild_value(column: np.ndarray) -> float | None:
    """The value that is over 100 times as far from the median as any other, if there is one.

    It may occur in several rows. NaN and infinity are ignored.
    """
    values = column[np.isfinite(column)].astype(np.float64)
    distinct = np.unique(values)
    if len(distinct) < _MANY_VALUES:
        return None
    distances = np.abs(distinct - np.median(values))
    second, farthest = np.argsort(distances)[-2:]
    is_wild = distances[farthest] > TIMES_AS_FAR * distances[second]
    return float(distinct[farthest]) if is_wild else None


def wild_values(matrix: Any) -> list[WildValue]:
    """The wild value of each column that has one, in a dense or sparse matrix."""
    suspects = _sparse_suspects if sparse.issparse(matrix) else _dense_suspects
    found = []
    with np.errstate(over="ignore", invalid="ignore"):
        for k, column in suspects(matrix):
            if (value := wild_value(column)) is not None:
                found.append(WildValue(row=int((column == value).argmax()), column=k, value=value))
    return sorted(found, key=lambda each: each.column)


def _dense_suspects(matrix: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The columns that may hold a wild value. Sorting all columns would take far longer."""
    low, high = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    span = np.subtract(high, low, dtype=np.float64)

    def inner_range(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        inner_low, inner_high = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
        for part in row_blocks(rows):
            block = rows[part][:, columns]
            is_inner = (low[columns] < block) & (block < high[columns])
            inner_low = np.minimum(inner_low, np.where(is_inner, block, np.inf).min(axis=0))
            inner_high = np.maximum(inner_high, np.where(is_inner, block, -np.inf).max(axis=0))
        return inner_high - inner_low

    # A sample's inner range is no larger than its column's, so it rules out most columns.
    sample = matrix[:: max(len(matrix) // _SAMPLE_ROWS, 1)]
    columns = np.flatnonzero(span > _RANGE_RATIO * inner_range(sample, np.arange(len(span))))
    if len(columns):
        inner = inner_range(matrix, columns)
        for k in columns[(inner > 0) & (span[columns] > _RANGE_RATIO * inner)]:
            yield int(k), matrix[:, k]


def _sparse_suspects(matrix: Any) -> Iterator[tuple[int, np.ndarray]]:
    """As `_dense_suspects`, in memory that grows with the non-zeros."""
    if not matrix.nnz or matrix.data.min() == matrix.data.max():
        return
    from shuffled_sgd.inputs.matrix import compact_columns  # it loads numba, unlike the readers

    compact, numbers = compact_columns(sparse.csr_array(matrix))
    by_column = sparse.csc_array(compact)
    values, counts = by_column.data.astype(np.float64, copy=False), np.diff(by_column.indptr)
    columns = np.flatnonzero(counts)
    starts, counts = by_column.indptr[columns], counts[columns]

    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    has_zero = counts < matrix.shape[0]
    low[has_zero], high[has_zero] = np.minimum(low[has_zero], 0), np.maximum(high[has_zero], 0)
    is_inner = (np.repeat(low, counts) < values) & (values < np.repeat(high, counts))
    inner_low = np.minimum.reduceat(np.where(is_inner, values, np.inf), starts)
    inner = np.maximum.reduceat(np.where(is_inner, values, -np.inf), starts) - inner_low
    is_suspect = (counts >= _MANY_VALUES - 1) & (inner > 0) & (high - low > _RANGE_RATIO * inner)
    for k in columns[is_suspect]:
        yield int(numbers[k]), by_column[:, [k]].toarray().ravel()
