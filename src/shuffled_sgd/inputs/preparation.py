"""The matrix that SGD sees: its columns in use, scaled, then an intercept."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd.definitions.choices import SCALES, named
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.matrix import Matrix, as_matrix, compact_columns, squared_norms, times
from shuffled_sgd.inputs.scratch import blank, row_blocks

MAX_WEIGHTS = 2**27  # 1 GiB for each copy of the iterate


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
        cls, matrix: Matrix, scale: str | None, intercept: bool, all_columns: bool
    ) -> tuple[Self, Matrix]:
        """The preparation that these rows define, and its result. `matrix` has been checked."""
        if scale is not None:
            scale = "standardise" if scale == "standardize" else scale
            named("scale", scale, SCALES)
        width = matrix.shape[1]
        if all_columns:
            _check_size(width)
        matrix, columns = (matrix, np.arange(width)) if all_columns else compact_columns(matrix)
        offset, divisor = np.zeros(len(columns)), np.ones(len(columns))
        if scale == "standardise":
            mean, divisor = _mean_and_deviation(matrix)
            offset = offset if sparse.issparse(matrix) else mean
        if intercept:
            columns = np.append(columns, width)
            offset, divisor = np.append(offset, 0.0), np.append(divisor, 1.0)
        fitted = cls(
            width, columns, offset, divisor, scale, sparse.issparse(matrix), bool(intercept)
        )
        return fitted, fitted._apply(matrix, lambda values, _, places: values[places])

    @property
    def centred(self) -> bool:
        return self.scale == "standardise" and not self.is_sparse

    @property
    def description(self) -> str | None:
        if self.scale != "standardise":
            return self.scale and SCALES[self.scale]
        means = "mean zero" if self.centred else "are not centred because the data is sparse"
        return f"{SCALES[self.scale]}, and {means}"

    def transform(self, A: Any) -> Matrix:
        """Any rows, scaled as the first were and with their intercept. Columns stay in place."""
        matrix: Any = as_matrix(A)
        if matrix.shape[1] != self.width:
            raise InputError(f"A must have {self.width} columns, not {matrix.shape[1]}")
        densify = self.centred and sparse.issparse(matrix)
        return self._apply(matrix.toarray() if densify else matrix, self._by_column)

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

    def _by_column(self, values: np.ndarray, otherwise: float, wanted: ArrayLike) -> np.ndarray:
        """The values of some of the input's columns, without an array as long as its width."""
        ranking = np.argsort(self.columns)
        places = ranking[np.searchsorted(self.columns, wanted, sorter=ranking) % len(ranking)]
        found = values[places]
        found[self.columns[places] != wanted] = otherwise
        return found

    def _apply(self, matrix: Any, look_up: Any) -> Matrix:
        """`look_up(values, otherwise, columns)` gives the values for these columns of `matrix`."""
        if not self.scale and not self.intercept:
            return matrix
        n, d = matrix.shape
        lengths = _lengths(matrix) if self.scale == "unit-rows" else np.ones(n)
        if sparse.issparse(matrix):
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


@np.errstate(all="ignore")
def _mean_and_deviation(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """As scikit-learn's StandardScaler, whose import would double a small command's time."""
    n, d = matrix.shape
    if sparse.issparse(matrix):
        mean = np.bincount(matrix.indices, matrix.data, d) / n
        errors, zeros = matrix.data - mean[matrix.indices], n - np.bincount(matrix.indices, None, d)
        excess = np.bincount(matrix.indices, errors, d) - zeros * mean
        squares = np.bincount(matrix.indices, errors**2, d) + zeros * mean * mean
    else:
        mean = matrix.sum(axis=0, dtype=np.float64) / n
        excess, squares = np.zeros((2, d))
        for rows in row_blocks(matrix):
            errors = matrix[rows] - mean
            excess += errors.sum(axis=0)
            squares += np.einsum("ij,ij->j", errors, errors)
    variance = squares / n - (excess / n) ** 2  # `excess` is zero but for the mean's rounding
    if not np.isfinite(variance).all():
        raise InputError("the columns' variances are too large for float64: scale A down")
    constant = variance <= (n * np.finfo(float).eps * mean) ** 2
    return mean, np.sqrt(np.where(constant, 1.0, variance))


def _lengths(matrix: Matrix) -> np.ndarray:
    lengths = np.sqrt(squared_norms(matrix))
    if not np.isfinite(lengths).all():
        raise InputError("the squared row norms are too large for float64: scale A down")
    return np.where(lengths > 0, lengths, 1.0)
