"""The user's matrix, checked and laid out for the kernels. The original is never changed."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.dataframes import frame_values, is_frame
from shuffled_sgd.inputs.scratch import empty_matrix, row_blocks
from shuffled_sgd.kernels.rows import Csr, Rows, sums_of_squares

Matrix: TypeAlias = np.ndarray | sparse.csr_array

# How many columns are read at a time. A panel of 20,000 images then stays in the processor's
# cache while it is multiplied for one order after another.
PANEL = 512

_CACHED_COLUMNS = 2**17  # a vector with so many entries fits in the processor's cache
# The kernels read these dtypes directly, so that 8-bit pixels need no float64 copy.
_KEPT_TYPES = ("f8", "f4", "u1", "i1", "u2", "i2")
_CONVERTED_TYPES = {"b1": "u1", "f2": "f4"}  # any other dtype becomes float64


def as_matrix(A: Any) -> Matrix:
    """A finite, non-empty C-ordered array or canonical CSR matrix; a copy only if need be."""
    if is_frame(A):
        A = frame_values(A)
    matrix = A if sparse.issparse(A) else checks.real_array("A", A)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"A must be a matrix with rows and columns; its shape is {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"A must hold real numbers, not {matrix.dtype}")
    matrix = _canonical(matrix) if sparse.issparse(matrix) else _contiguous(matrix)
    if not _is_finite(matrix):
        raise InputError("A holds NaN or infinity")
    return matrix


def _is_finite(matrix: Any) -> bool:
    values = matrix.data if sparse.issparse(matrix) else matrix
    if values.dtype.kind != "f":
        return True
    # Any NaN or infinity shows in the extremes, which need no temporary array.
    return bool(np.isfinite([values.min(initial=0), values.max(initial=0)]).all())


def _contiguous(array: np.ndarray) -> np.ndarray:
    """The array in C order, with a dtype that the kernels read."""
    code = array.dtype.str[1:]  # without the mark of the byte order
    dtype = code if code in _KEPT_TYPES else _CONVERTED_TYPES.get(code, "f8")
    if array.flags.c_contiguous and array.dtype == dtype:
        return array
    copy = empty_matrix(array.shape, dtype, like=array)
    copy[:] = array
    return copy


def _canonical(matrix: Any) -> sparse.csr_array:
    """A float64 CSR matrix whose rows have sorted indices and no duplicates."""
    csr = sparse.csr_array(matrix).astype(np.float64, copy=False)
    try:
        csr.check_format()  # the kernels do not check indices
    except ValueError as error:
        raise InputError(f"A is a damaged sparse matrix: {error}") from None
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    return csr


def as_rows(matrix: Matrix) -> Rows:
    """The matrix as the kernels take it."""
    if not sparse.issparse(matrix):
        return matrix
    csr: Any = matrix
    # Short indices are faster to read. They have at least 16 bits, so fewer variants are compiled.
    index_type = np.min_scalar_type(max(csr.shape[1] - 1, 256))
    data = np.ascontiguousarray(csr.data)
    return Csr(csr.indptr.astype(np.uint64), csr.indices.astype(index_type), data)


def panels(matrix: Any, width: int = PANEL) -> Iterator[np.ndarray]:
    """A dense matrix, in memory or on disk, in blocks of columns."""
    for first in range(0, matrix.shape[1], width):
        yield _contiguous(matrix[:, first : first + width])


def squared_norms(matrix: Matrix) -> np.ndarray:
    """‖a_i‖² for each row."""
    norms = np.zeros(matrix.shape[0])
    sums_of_squares(as_rows(matrix), norms)
    return norms


def has_entries(matrix: Any) -> bool:
    """Whether any entry is not zero."""
    return bool((matrix.data if sparse.issparse(matrix) else matrix).any())


def compact_columns(A: Any) -> tuple[Matrix, np.ndarray]:
    """A without its unused columns, and the original number of each column that is left.

    This takes O(non-zeros) memory, however wide A is. A dense or narrow A is returned as it is.
    """
    n, d = A.shape
    if not sparse.issparse(A):
        return A, np.arange(d)
    if A.nnz == 0:
        return sparse.csr_array((n, 1)), np.arange(1)
    if d <= min(A.nnz, _CACHED_COLUMNS):
        return A, np.arange(d)
    if d > A.nnz:  # a count for each of the d columns would take more memory than the data
        columns, indices = np.unique(A.indices, return_inverse=True)
    else:
        columns, indices = np.arange(d), A.indices
    # The frequent columns go first, where they share cache lines.
    counts = np.bincount(indices)
    ranking = np.argsort(-counts, kind="stable")
    rank = np.empty(len(counts), A.indices.dtype)
    rank[ranking] = np.arange(len(counts))
    used = np.count_nonzero(counts)
    compact = sparse.csr_array((A.data.copy(), rank[indices], A.indptr), shape=(n, used))
    compact.sort_indices()
    return compact, columns[ranking[:used]]


def times(matrix: Matrix, x: np.ndarray) -> np.ndarray:
    """matrix @ x, without a float64 copy of a dense matrix of another type."""
    if sparse.issparse(matrix):
        return matrix @ x
    return np.concatenate([matrix[rows] @ x for rows in row_blocks(matrix)])
