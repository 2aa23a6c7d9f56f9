"""Data frames of pandas, polars or Arrow, read column by column. Every column is a feature."""

from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks


def is_frame(A: Any) -> bool:
    return hasattr(A, "columns")


def column_names(frame: Any) -> list[Any]:
    return list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)


def split_labels(A: Any, y: Any) -> tuple[Any, Any]:
    """If y names a column of A, return the other columns and that one. Otherwise, A and y."""
    if not isinstance(y, str):
        return A, y
    if not is_frame(A) or y not in column_names(A):
        raise InputError(f"y names no column of A: {y!r}")
    return (A.drop(columns=y) if _is_pandas(A) else A.drop([y])), A[y]


def frame_values(frame: Any) -> np.ndarray | sparse.sparray:
    """The numbers: sparse if any column is, and otherwise in the columns' common type."""
    names = column_names(frame)
    if not names:
        return np.empty((len(frame), 0))
    if not _is_pandas(frame):
        return np.column_stack([_numbers(name, frame[name]) for name in names])
    if any(hasattr(kind, "fill_value") for kind in frame.dtypes):
        return _sparse(frame)
    if len(set(frame.dtypes)) == 1:
        whole = frame.to_numpy()  # with one type, this needs no copy
        if whole.dtype.kind in "biuf" and not np.isnan(whole.max(initial=0)):
            return whole
    return np.column_stack([_numbers(name, column) for name, column in frame.items()])


def _is_pandas(frame: Any) -> bool:
    return hasattr(type(frame), "iloc")


def _numbers(name: object, column: Any) -> np.ndarray:
    missing = InputError(f"column {name!r} has a missing value")
    try:
        numbers = checks.real_array("it", column)
    except InputError:
        import pandas as pd

        if pd.isna(np.asarray(column)).any():
            raise missing from None
        kind = getattr(column, "dtype", "text")
        raise InputError(f"column {name!r} holds {kind}, not numbers") from None
    if np.isnan(numbers).any():
        raise missing
    return numbers


def _sparse(frame: Any) -> sparse.csc_array:
    places, values = [], []
    for name, column in frame.items():
        if getattr(column.dtype, "fill_value", None) == 0:
            places.append(column.array.sp_index.indices)
            values.append(_numbers(name, column.array.sp_values))
        else:
            numbers = _numbers(name, column)
            places.append(np.flatnonzero(numbers))
            values.append(numbers[places[-1]])
    starts = np.cumsum([0, *map(len, places)])
    parts = np.concatenate(values, dtype=np.float64), np.concatenate(places), starts
    return sparse.csc_array(parts, frame.shape)
