"""The matrix that SGD sees: its columns in use, scaled, then an intercept."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd.definitions.choices import SCALES, named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.matrix import Matrix, as_matrix, compact_columns, squared_norms, times
from shuffled_sgd.inputs.scratch import blank, row_blocks
from shuffled_sgd.messages import Option

MAX_WEIGHTS = 2**27  # 1 GiB for each copy of the iterate
MAX_DENSE = 2**27  # the entries of a sparse matrix that may be made dense: 1 GiB

_MEDIAN_ROWS = 1024
_ROUNDING = 1e-13  # a column that varies by less than this share of its median is constant


@dataclass(frozen=True, eq=False)
class Preparation:
    """Column k of the result is (column `columns[k]` − `offset[k]`) / `divisor[k]` of the input.

    An intercept comes last, and counts as the column `width`.
    """

    width: int  # of the input
    columns: np.ndarray
    offset: np.ndarray
    divisor: np.ndarray
    scale: str | None
    is_sparse: bool
    intercept: bool

    @classmethod
    def fit(
        cls,
        matrix: Any,
        scale: str | None,
        intercept: bool,
        all_columns: bool,
        weights: np.ndarray | None = None,
        ignoring: Sequence[int] = (),
    ) -> tuple[Self, Matrix]:
        """The preparation that these rows define, and its result. `matrix` has been checked.

        The scale "median" leaves out the rows of `ignoring`.
        """
        scale = "standardise" if scale == "standardize" else None if scale == "none" else scale
        if scale is not None:
            named("scale", scale, SCALES)
        width, is_sparse = matrix.shape[1], sparse.issparse(matrix)
        if all_columns:
            _check_size(width)
        matrix, columns = (matrix, np.arange(width)) if all_columns else compact_columns(matrix)
        offset, divisor = np.zeros(len(columns)), np.ones(len(columns))
        if scale == "standardise":
            offset, divisor = _mean_and_deviation(matrix := _dense(matrix), weights)
        elif scale == "median":
            offset, divisor = _median_and_size(matrix, weights, ignoring, centre=intercept)
        if intercept:
            columns = np.append(columns, width)
            offset, divisor = np.append(offset, 0.0), np.append(divisor, 1.0)
        fitted = cls(width, columns, offset, divisor, scale, is_sparse, bool(intercept))
        return fitted, fitted._apply(matrix, np.arange(len(columns)), lambda v, _, k: v[k])

    @property
    def description(self) -> str | None:
        centred = self.scale == "median" and self.intercept
        return self.scale and SCALES[self.scale] + ", after its median is subtracted" * centred

    def transform(self, A: Any) -> Matrix:
        """Any rows, scaled as the first were and with their intercept. Columns stay in place."""
        matrix: Any = as_matrix(A)
        if matrix.shape[1] != self.width:
            raise InputError(f"A must have {self.width} columns, not {matrix.shape[1]}")
        if self.scale == "standardise" and self.offset.any() and prod(matrix.shape) <= MAX_DENSE:
            matrix = _dense(matrix)
        return self._apply(matrix, self.columns, self._by_column)

    def predict(self, A: Any, x: np.ndarray) -> np.ndarray:
        """The predictions for any rows, from weights on the columns in use."""
        matrix, columns = compact_columns(self.transform(A))
        return times(matrix, self._by_column(x, 0.0, columns))

    def on_all_columns(self, x: np.ndarray) -> np.ndarray:
        """Weights on the columns in use, as weights on all."""
        _check_size(self.width * x[0].size)
        full = np.zeros((self.width + self.intercept, *x.shape[1:]))
        full[self.columns] = x
        return full

    def unscaled(self, x: np.ndarray) -> tuple[Self, np.ndarray]:
        """The same predictions from columns in their own units: a preparation, and its weights.

        The offsets go into the intercept, which is added if there is none.
        """
        x, columns = (x.T / self.divisor).T, self.columns
        intercept = self.intercept or bool(self.offset.any())
        shift = self.offset @ x
        if intercept and not self.intercept:
            x, columns = np.concatenate([x, np.zeros_like(x[:1])]), np.append(columns, self.width)
        x[-1] -= shift
        scale, ones = self.scale if self.scale == "unit-rows" else None, np.ones(len(x))
        return type(self)(self.width, columns, 0 * ones, ones, scale, self.is_sparse, intercept), x

    def _by_column(self, values: np.ndarray, otherwise: float, wanted: ArrayLike) -> np.ndarray:
        """The values of some of the input's columns, without an array as long as its width."""
        ranking = np.argsort(self.columns)
        places = ranking[np.searchsorted(self.columns, wanted, sorter=ranking) % len(ranking)]
        found = values[places]
        found[self.columns[places] != wanted] = otherwise
        return found

    def _apply(self, matrix: Any, places: np.ndarray, look_up: Any) -> Matrix:
        """`places` says where `matrix` has the columns in use.

        `look_up(values, otherwise, columns)` gives the values for these columns of `matrix`.
        """
        if not self.scale and not self.intercept:
            return matrix
        n, d = matrix.shape
        lengths = _lengths(matrix) if self.scale == "unit-rows" else np.ones(n)
        if sparse.issparse(matrix):
            if (moved := np.flatnonzero(self.offset)).size:
                row = sparse.csr_array((self.offset[moved], (0 * moved, places[moved])), (1, d))
                matrix = matrix - row[np.zeros(n, int)]
            if self.scale:
                divisors = look_up(self.divisor, 1.0, matrix.indices)
                divisors *= np.repeat(lengths, np.diff(matrix.indptr))
                parts = matrix.data / divisors, matrix.indices, matrix.indptr
                matrix = sparse.csr_array(parts, (n, d))
            ones = sparse.csr_array(np.ones((n, 1)))
            return sparse.hstack([matrix, ones], format="csr") if self.intercept else matrix
        offset = look_up(self.offset, 0.0, np.arange(d))
        divisor = look_up(self.divisor, 1.0, np.arange(d))
        result = blank((n, d + self.intercept), np.float64 if self.scale else matrix.dtype, matrix)
        for rows in row_blocks(matrix):
            block = matrix[rows]
            result[rows, :d] = (
                (block - offset) / divisor / lengths[rows, None] if self.scale else block
            )
            result[rows, d:] = 1
        return result


def _check_size(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"at most {MAX_WEIGHTS:,} columns fit in a vector of weights, not {weights:,}"
        )


def _dense(matrix: Any) -> np.ndarray:
    if not sparse.issparse(matrix):
        return matrix
    if (entries := prod(matrix.shape)) > MAX_DENSE:
        raise InputError(
            f"standardising makes sparse data dense, which is done for at most {MAX_DENSE:,}"
            f" entries, not {entries:,}: take ",
            Option("scale", "median"),
            ", which keeps it sparse",
        )
    return matrix.toarray()


@np.errstate(all="ignore")
def _mean_and_deviation(matrix: np.ndarray, weights: np.ndarray | None) -> tuple[Any, Any]:
    """As scikit-learn's StandardScaler, whose import would double a small command's time."""
    n, d = matrix.shape
    weights = np.ones(n) if weights is None else weights / weights.mean()
    mean = np.einsum("i,ij->j", weights, matrix) / n
    excess, squares = np.zeros((2, d))
    for rows in row_blocks(matrix):
        errors = matrix[rows] - mean
        excess += weights[rows] @ errors
        squares += weights[rows] @ errors**2
    variance = squares / n - (excess / n) ** 2  # `excess` is zero but for the mean's rounding
    if not np.isfinite(variance).all():
        raise InputError("the columns' variances are too large for float64: scale A down")
    constant = variance <= (n * np.finfo(float).eps * mean) ** 2
    return mean, np.sqrt(np.where(constant, 1.0, variance))


def _median_and_size(
    matrix: Any, weights: np.ndarray | None, ignoring: Sequence[int], centre: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The offset and the divisor of each column under the scale "median"."""
    n, d = matrix.shape
    if len(ignoring):
        weights = np.ones(n) if weights is None else weights.copy()
        weights[ignoring] = 0
    medians = _medians(matrix, weights) if centre else np.zeros(d)
    sizes = _root_mean_squares(matrix, medians, weights)
    if len(ignoring):  # a column that varies only in the ignored rows takes its size from them
        sizes = np.where(sizes > 0, sizes, _root_mean_squares(matrix[ignoring], medians, None))
    is_constant = sizes <= _ROUNDING * np.abs(medians)
    return medians, np.where(is_constant, np.maximum(np.abs(medians), 1.0), sizes)


def _medians(matrix: Any, weights: np.ndarray | None) -> np.ndarray:
    """The lower median of each column, over rows that are evenly spaced by their weight."""
    n, d = matrix.shape
    count = min(n, _MEDIAN_ROWS) if weights is None else _MEDIAN_ROWS
    ends = np.arange(1, n + 1) if weights is None else np.cumsum(weights)
    sample = matrix[np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])]
    medians, columns = np.zeros(d), np.arange(d)
    if sparse.issparse(sample):  # a column that is mostly zero has the median 0
        columns = np.flatnonzero(2 * np.bincount(sample.indices) >= count)
        sample = sample[:, columns].toarray()
    medians[columns] = np.sort(sample, axis=0)[(count - 1) // 2]
    return medians


@np.errstate(all="ignore")
def _root_mean_squares(matrix: Any, centres: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Of each column's differences from its centre, without those that are zero."""
    n, d = matrix.shape
    weights = np.ones(n) if weights is None else weights
    if sparse.issparse(matrix):
        errors = matrix.data - centres[matrix.indices]
        zeros, moved = np.zeros(d), np.flatnonzero(centres)
        zeros[moved] = weights @ (matrix[:, moved].toarray() == 0)
        weight = np.repeat(weights, np.diff(matrix.indptr)) * (matrix.data != 0) * (errors != 0)
        squares = np.bincount(matrix.indices, weight * errors**2, d) + zeros * centres**2
        counts = np.bincount(matrix.indices, weight, d) + zeros
    else:
        squares, counts = np.zeros((2, d))
        for rows in row_blocks(matrix):
            errors = matrix[rows] - centres
            counts += weights[rows] @ (errors != 0)
            squares += weights[rows] @ np.square(errors, out=errors)
    if not np.isfinite(squares).all() or counts[squares == 0].any():
        raise InputError("a column's squares are out of float64's range: change its unit")
    return np.where(counts > 0, np.sqrt(squares / counts), 0.0)


def _lengths(matrix: Matrix) -> np.ndarray:
    lengths = np.sqrt(squared_norms(matrix))
    if not np.isfinite(lengths).all():
        raise InputError("the squared row norms are too large for float64: scale A down")
    return np.where(lengths > 0, lengths, 1.0)
