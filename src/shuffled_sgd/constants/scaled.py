"""The matrix B = diag(√L_i)·A, and the three routes to a product with M."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd import checks, limits
from shuffled_sgd.constants.gram import gram_matrix
from shuffled_sgd.errors import InputError
from shuffled_sgd.kernels.rows import Rows, sums_of_squares
from shuffled_sgd.kernels.sweep import finish_sweep, gram_product, start_sweep, sweep
from shuffled_sgd.lazy import lazy
from shuffled_sgd.matrix import as_rows, panels

_SMALLEST = 1e-290  # below this, squares that underflow would cost digits


class OnDisk(NamedTuple):
    """A dense matrix too large for memory: anything with `shape`, `dtype` and [:, first:last]."""

    array: Any


class ScaledMatrix:
    """B, divided by √L_max so that no product overflows or underflows. Nothing is copied."""

    def __init__(self, A: Any, weights: ArrayLike | None) -> None:
        self.on_disk = isinstance(A, OnDisk)
        matrix: Any = A.array if self.on_disk else A
        self._matrix = matrix
        self._sparse = sparse.issparse(self._matrix)
        self.n, self.width = self._matrix.shape
        self.entries = self._matrix.nnz if self._sparse else self.n * self.width

        weights = checks.weights(weights, self.n)
        squares = np.zeros(self.n)
        for rows in self._parts():
            sums_of_squares(rows, squares)
        with np.errstate(all="ignore"):
            norms = weights * squares
        self.l_max = float(norms.max())
        if not np.isfinite(self.l_max):
            raise InputError("the squared row norms are too large for float64: scale A down")
        if self.l_max < _SMALLEST * max(1.0, weights.max()) and self._has_entries(weights > 0):
            raise InputError("the squared row norms are too small for float64: scale A up")
        unit = self.l_max or 1.0
        self.norms = norms / unit
        self.scale = np.sqrt(weights) / np.sqrt(unit)

    @lazy
    def rows(self) -> Rows:
        if self.on_disk:
            raise InputError("a matrix that is streamed from disk needs batch_size=1")
        return as_rows(self._matrix)

    @lazy
    def gram(self) -> np.ndarray:
        return gram_matrix(self._matrix, self.scale)

    def gram_pays(self, products: int, entries_read: int) -> bool:
        """Whether G is worth building for so many products, each reading so many of its entries."""
        # In units of one entry read: BLAS is far faster than that, a sparse product slower.
        building = self.n * self.entries * (3 if self._sparse else 1 / 12)
        saved = products * (2 * self.entries - entries_read)
        most_rows = limits.GRAM_ROWS_ON_DISK if self.on_disk else limits.GRAM_ROWS
        return self.n <= most_rows and building < saved

    def sweep_products(
        self, orders: Sequence[np.ndarray], batch: np.ndarray, vectors: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """Mv for each order and its vector, in one reading of the data."""
        pairs = list(zip(orders, vectors, strict=True))
        scaled = [start_sweep(self.scale, order, v) for order, v in pairs]
        images = [np.zeros(self.n) for _ in pairs]
        for rows in self._parts():  # M is a sum over columns
            running = np.empty(self.width if self._sparse else np.shape(rows)[1])
            for order, v, image in zip(orders, scaled, images, strict=True):
                sweep(rows, order, batch, v, running, image)
        for (order, v), image in zip(pairs, images, strict=True):
            finish_sweep(self.scale, self.norms, order, batch, v, image)
        return images

    def gram_products(
        self, orders: Sequence[np.ndarray], batch: np.ndarray, vectors: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        pairs = zip(orders, vectors, strict=True)
        return [gram_product(self.gram, order, batch, v) for order, v in pairs]

    def _parts(self) -> Iterable[Rows]:
        return panels(self._matrix) if self.on_disk else [self.rows]

    def _has_entries(self, among: np.ndarray) -> bool:
        if self._sparse:
            return bool(self._matrix[among].count_nonzero())
        return any(panel[among].any() for panel in panels(self._matrix))
