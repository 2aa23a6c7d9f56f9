"""The matrix that SGD sees: its columns in use, scaled, then an intercept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd.definitions.choices import SCALES, named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.matrix import Matrix, as_matrix, compact_columns, squared_norms, times
from shuffled_sgd.inputs.scratch import empty_matrix, row_blocks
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
        scale = _checked_scale(scale)
        width, is_sparse = matrix.shape[1], sparse.issparse(matrix)
        if all_columns:
            _check_size(width)
            columns = np.arange(width)
        else:
            matrix, columns = compact_columns(matrix)
        offset, divisor = np.zeros(len(columns)), np.ones(len(columns))
        if scale == "standardise":
            matrix = _dense(matrix)
            offset, divisor = _mean_and_deviation(matrix, weights)
        elif scale == "median":
            offset, divisor = _median_and_size(matrix, weights, ignoring, centre=intercept)
        if intercept:
            columns = np.append(columns, width)
            offset, divisor = np.append(offset, 0.0), np.append(divisor, 1.0)
        fitted = cls(
            width=width,
            columns=columns,
            offset=offset,
            divisor=divisor,
            scale=scale,
            is_sparse=is_sparse,
            intercept=bool(intercept),
        )
        return fitted, fitted._apply(matrix, is_compact=True)

    @property
    def description(self) -> str | None:
        if self.scale is None:
            return None
        if self.scale == "median" and self.intercept:
            return f"{SCALES[self.scale]}, after its median is subtracted"
        return SCALES[self.scale]

    def transform(self, A: Any) -> Matrix:
        """New rows, scaled as the training rows were. No column moves; an intercept is added."""
        matrix: Any = as_matrix(A)
        if matrix.shape[1] != self.width:
            raise InputError(f"A must have {self.width} columns, not {matrix.shape[1]}")
        if self.scale == "standardise" and self.offset.any() and prod(matrix.shape) <= MAX_DENSE:
            matrix = _dense(matrix)
        return self._apply(matrix, is_compact=False)

    def predict(self, A: Any, x: np.ndarray) -> np.ndarray:
        """The predictions for any rows, from weights on the columns in use."""
        matrix, columns = compact_columns(self.transform(A))
        return times(matrix, self._by_column(x, 0.0, columns))

    def on_all_columns(self, x: np.ndarray) -> np.ndarray:
        """A weight for every column of the input: zero for those that are not in use."""
        _check_size(self.width * x[0].size)
        full = np.zeros((self.width + self.intercept, *x.shape[1:]))
        full[self.columns] = x
        return full

    def unscaled(self, x: np.ndarray) -> tuple[Self, np.ndarray]:
        """The same predictions from columns in their own units: a preparation, and its weights.

        The offsets go into the intercept, which is added if there is none.
        """
        x = (x.T / self.divisor).T
        shift = self.offset @ x
        columns, intercept = self.columns, self.intercept
        if self.offset.any() and not intercept:
            x = np.concatenate([x, np.zeros_like(x[:1])])
            columns, intercept = np.append(columns, self.width), True
        x[-1] -= shift
        unscaled = replace(
            self,
            columns=columns,
            offset=np.zeros(len(x)),
            divisor=np.ones(len(x)),
            scale=self.scale if self.scale == "unit-rows" else None,  # weights cannot absorb it
            intercept=intercept,
        )
        return unscaled, x

    def _by_column(self, values: np.ndarray, otherwise: float, wanted: ArrayLike) -> np.ndarray:
        """The entry of `values` for each wanted column, or `otherwise` if it is not in use.

        A binary search finds them, since a sparse input may be too wide for a look-up table.
        """
        ranking = np.argsort(self.columns)
        places = ranking[np.searchsorted(self.columns, wanted, sorter=ranking) % len(ranking)]
        found = values[places]
        found[self.columns[places] != wanted] = otherwise
        return found

    def _apply(self, matrix: Any, is_compact: bool) -> Matrix:
        """Scale the rows and add the intercept. A compact matrix has only the columns in use."""
        if not self.scale and not self.intercept:
            return matrix
        lengths = _lengths(matrix) if self.scale == "unit-rows" else np.ones(matrix.shape[0])
        if sparse.issparse(matrix):
            return self._apply_to_sparse(matrix, is_compact, lengths)
        return self._apply_to_dense(matrix, is_compact, lengths)

    def _apply_to_sparse(self, matrix: Any, is_compact: bool, lengths: np.ndarray) -> Matrix:
        n, d = matrix.shape
        shifted = np.flatnonzero(self.offset)
        if shifted.size:
            places = shifted if is_compact else self.columns[shifted]
            row = sparse.csr_array((self.offset[shifted], places, [0, len(places)]), (1, d))
            matrix = matrix - row.sorted_indices()[np.zeros(n, int)]
        if self.scale:
            if is_compact:
                divisors = self.divisor[matrix.indices]
            else:
                divisors = self._by_column(self.divisor, 1.0, matrix.indices)
            divisors *= np.repeat(lengths, np.diff(matrix.indptr))
            parts = matrix.data / divisors, matrix.indices, matrix.indptr
            matrix = sparse.csr_array(parts, (n, d))
        if self.intercept:
            matrix = sparse.hstack([matrix, sparse.csr_array(np.ones((n, 1)))], format="csr")
        return matrix

    def _apply_to_dense(self, matrix: Any, is_compact: bool, lengths: np.ndarray) -> Matrix:
        n, d = matrix.shape
        if is_compact:
            offset, divisor = self.offset[:d], self.divisor[:d]
        else:
            offset = self._by_column(self.offset, 0.0, np.arange(d))
            divisor = self._by_column(self.divisor, 1.0, np.arange(d))
        dtype = np.float64 if self.scale else matrix.dtype
        result = empty_matrix((n, d + self.intercept), dtype, like=matrix)
        for rows in row_blocks(matrix):
            block = matrix[rows]
            if self.scale:
                block = (block - offset) / divisor / lengths[rows, None]
            result[rows, :d] = block
            result[rows, d:] = 1
        return result


def _checked_scale(scale: str | None) -> str | None:
    if scale is None or scale == "none":
        return None
    if scale == "standardize":
        return "standardise"
    named("scale", scale, SCALES)
    return scale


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
    """For each column, the root mean square of its non-zero differences from its centre."""
    n, d = matrix.shape
    weights = np.ones(n) if weights is None else weights
    if sparse.issparse(matrix):
        errors = matrix.data - centres[matrix.indices]
        is_counted = (matrix.data != 0) & (errors != 0)
        entry_weights = np.repeat(weights, np.diff(matrix.indptr)) * is_counted
        # Where the centre is not zero, the entries that are zero differ from it too.
        off_centre = np.flatnonzero(centres)
        weight_of_zeros = np.zeros(d)
        weight_of_zeros[off_centre] = weights @ (matrix[:, off_centre].toarray() == 0)
        squares = np.bincount(matrix.indices, entry_weights * errors**2, d)
        squares = squares + weight_of_zeros * centres**2
        counts = np.bincount(matrix.indices, entry_weights, d) + weight_of_zeros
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
