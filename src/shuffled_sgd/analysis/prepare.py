"""The user's features and labels, as the constants and the solver take them."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.data.columns import INDEX_NAME
from shuffled_sgd.data.labels import binary_labels, real_labels
from shuffled_sgd.errors import InputError
from shuffled_sgd.matrix import Matrix, as_matrix, compact_columns, squared_norms, with_intercept
from shuffled_sgd.solver.losses import Loss


@dataclass(frozen=True)
class Features:
    """Column k of `matrix` is (column `columns[k]` − `offset[k]`) / `divisor[k]` of the input.

    An intercept follows them.
    """

    matrix: Matrix
    width: int  # of the input
    columns: np.ndarray
    offset: np.ndarray
    divisor: np.ndarray
    scaling: str | None  # in words


def features(A: Any, scale: str | None, intercept: bool) -> Features:
    matrix: Any = as_matrix(_numbers(A) if isinstance(A, pd.DataFrame) else A)
    width, centred = matrix.shape[1], not sparse.issparse(matrix)
    matrix, columns = compact_columns(matrix)
    offset, divisor, scaling = np.zeros(len(columns)), np.ones(len(columns)), None
    if scale in ("standardise", "standardize"):
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler(with_mean=centred)
        matrix, divisor = scaler.fit_transform(matrix.astype(np.float64)), scaler.scale_
        offset = scaler.mean_ if centred else offset
        scaling = "columns have unit variance, and "
        scaling += "mean zero" if centred else "are not centred because the data is sparse"
    elif scale == "unit-rows":
        lengths = np.sqrt(squared_norms(matrix))
        if not np.isfinite(lengths).all():
            raise InputError("the squared row norms are too large for float64: scale A down")
        matrix = sparse.diags_array(1 / np.where(lengths > 0, lengths, 1.0)) @ matrix
        scaling = "rows have unit length"
    elif scale is not None:
        raise InputError(f"scale must be 'standardise' or 'unit-rows', not {scale!r}")
    matrix = with_intercept(matrix) if intercept else as_matrix(matrix)
    return Features(matrix, width, columns, offset, divisor, scaling)


def targets(y: Any, loss: Loss, positive: object) -> np.ndarray:
    """±1 for classification or with a positive class; otherwise the numbers themselves."""
    if y is not None:
        if np.ndim(y) != 1:
            raise InputError(f"y must hold one label for each row; its shape is {np.shape(y)}")
        if (missing := np.asarray(pd.isna(y)) | np.ma.getmask(y)).any():
            raise InputError(f"row {missing.argmax() + 1} has no label")
        y = np.array(np.asarray(y).tolist())
    if loss.classification or positive is not None:
        named = int(positive) if isinstance(positive, bool | np.bool_) else positive
        return binary_labels(y, None if named is None else str(named))
    return real_labels(y)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    if index := [name for name in frame if INDEX_NAME.fullmatch(str(name))]:
        warnings.warn(f"left out {index} as a row index", stacklevel=4)
        frame = frame.drop(columns=index)
    for name, column in frame.items():
        if column.dtype.kind not in "biuf":
            raise InputError(f"column {name!r} holds {column.dtype}, not numbers")
        if column.isna().any():
            raise InputError(f"column {name!r} has a missing value")
    return frame.to_numpy(np.float64)
