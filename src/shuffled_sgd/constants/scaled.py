"""The matrix B = diag(√L_i)·A, and its products with Γ, M and U, from the rows or a stored Γ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shuffled_sgd import limits
from shuffled_sgd.constants.gram import gram_matrix
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.matrix import as_rows, panels
from shuffled_sgd.kernels import product
from shuffled_sgd.kernels.product import add_b_product, add_bt_product
from shuffled_sgd.kernels.rows import Csr, Rows, sums_of_squares
from shuffled_sgd.lazy import lazy

_CACHED_ENTRIES = 2**17  # a matrix this small stays in the processor's cache, whatever its type
_SMALLEST = 1e-290  # below this, squares that underflow would cost digits
# The kernels for a product with each matrix: from the rows, and from a stored Γ.
_KERNELS = {
    "M": (product.add_m_product, product.stored_m_products),
    "U": (product.add_u_product, product.stored_u_products),
}


@lru_cache(maxsize=2)
def batch_numbers(n: int, b: int) -> np.ndarray:
    """β: the batch of each position, counted from 1."""
    return np.arange(n) // b + 1.0


class ScaledMatrix:
    """B, divided by √L_max so that no product overflows or underflows. A stays as it is.

    A is in memory, or is streamed from disk. A streamed A need only offer `shape`, `dtype` and
    `A[:, first:last]`. `products` is the number of products that the caller expects to make. It
    decides whether they are computed from the rows, or from a stored Γ.
    """

    def __init__(self, A: Any, weights: ArrayLike | None, products: int = 0) -> None:
        self.matrix = A
        self._sparse = sparse.issparse(A)
        self.on_disk = not (self._sparse or isinstance(A, np.ndarray))
        self.n, self.width = self.matrix.shape
        self.entries = self.matrix.nnz if self._sparse else self.n * self.width

        self.on_reading: Callable[[], object] = lambda: None  # called for each pass over the data
        weights = checks.weights(weights, self.n)
        squares = np.zeros(self.n)
        for rows, _ in self._column_panels():
            sums_of_squares(rows, squares)
        with np.errstate(all="ignore"):
            squared_norms = weights * squares
        self.l_max = float(squared_norms.max())
        if not np.isfinite(self.l_max):
            raise InputError("the squared row norms are too large for float64: scale A down")
        if self.l_max < _SMALLEST * max(1.0, weights.max()) and self._has_entries(weights > 0):
            raise InputError("the squared row norms are too small for float64: scale A up")
        unit = self.l_max or 1.0
        self.squared_norms = squared_norms / unit
        self.scale = np.sqrt(weights) / np.sqrt(unit)  # B = diag(scale)·A
        self.uses_gram = self.gram_is_cheaper(products, self.n**2)
        # Orders are computed in groups of this size, which share each pass over the data.
        self.orders_at_once = 1
        if self.uses_gram:
            self.orders_at_once = 16
        elif self.on_disk:
            self.orders_at_once = 125
        self._map: Callable[..., Iterator[Any]] = map

    @lazy
    def rows(self) -> Rows:
        """A for the kernels. A large sparse A takes the narrowest types that lose nothing."""
        if self.on_disk:
            raise InputError("a matrix that is streamed from disk needs batch_size=1")
        rows = as_rows(self.matrix)
        if isinstance(rows, Csr) and self.entries > _CACHED_ENTRIES:
            if self.width <= 256:
                rows = rows._replace(indices=rows.indices.astype(np.uint8))
            if (self.matrix.data == 1).all():
                return rows._replace(data=None)
            with np.errstate(invalid="ignore"):
                narrow = self.matrix.data.astype(np.uint8)
            if np.array_equal(narrow, self.matrix.data):
                return rows._replace(data=narrow)
        return rows

    @lazy
    def gram(self) -> np.ndarray:
        """Γ, indexed by the rows of A."""
        return gram_matrix(self.matrix, self.scale)

    @lazy
    def gram_is_diagonal(self) -> bool:
        """True for sparse rows that share no column."""
        few = self._sparse and self.entries <= self.width
        return few and len(np.unique(self.matrix.indices)) == self.entries

    def gram_is_cheaper(self, products: int, entries_read: int) -> bool:
        """Whether Γ is worth building for so many products, each reading so many of its entries."""
        # Costs are in units of reading one entry. Building Γ multiplies each entry n times, which
        # BLAS does far faster than that, and a sparse product more slowly.
        building = self.n * self.entries * (3 if self._sparse else 1 / 12)
        saved = products * (2 * self.entries - entries_read)
        most_rows = limits.GRAM_ROWS_ON_DISK if self.on_disk else limits.GRAM_ROWS
        return self.n <= most_rows and building < saved

    @contextmanager
    def using_threads(self, pool: Executor) -> Iterator[None]:
        """Within this context, `gram_product` uses two of the pool's threads. No digit changes."""
        self._map = pool.map
        try:
            yield
        finally:
            self._map = map

    def gram_product(self, v: np.ndarray) -> np.ndarray:
        """Γv, with both vectors indexed by the rows of A."""
        all_rows = np.arange(self.n)
        if self.uses_gram:
            return self.products("M", [all_rows], np.ones(self.n), [v])[0]
        image = np.zeros(self.n)
        # Γv = B(Bᵀv). The rows are always cut into two halves, so that the sums are the same with
        # one thread or two.
        half = [self.n // 2]
        members, vs, images = np.split(all_rows, half), np.split(v, half), np.split(image, half)
        for rows, width in self._column_panels():
            totals = np.zeros((2, width))
            list(self._map(partial(add_bt_product, rows, self.scale), members, vs, totals))
            totals[:] = totals[0] + totals[1]
            list(self._map(partial(add_b_product, rows, self.scale), members, totals, images))
        return image

    def products(
        self, of: str, orders: Sequence[np.ndarray], batch: np.ndarray, vectors: list[np.ndarray]
    ) -> list[np.ndarray]:
        """Mv or Uv for each order and its v, indexed by position, in one pass over the data."""
        from_rows, from_gram = _KERNELS[of]
        if self.uses_gram:
            # Γ is indexed by row, so the vectors go from positions to rows and back.
            row_batch, row_v, row_images = np.zeros((3, len(orders), self.n))
            for k, (order, v) in enumerate(zip(orders, vectors, strict=True)):
                row_batch[k, order], row_v[k, order] = batch, v
            from_gram(self.gram, row_batch, row_v, row_images)
            return [image[order] for image, order in zip(row_images, orders, strict=True)]
        images = [np.zeros(self.n) for _ in orders]
        for rows, width in self._column_panels():
            running = np.zeros(width)
            for order, v, image in zip(orders, vectors, images, strict=True):
                from_rows(rows, self.scale, order, batch, v, running, image)
        return images

    def _column_panels(self) -> Iterable[tuple[Rows, int]]:
        """One pass over A, in sets of columns with their widths. Γ is a sum over these."""
        self.on_reading()
        if self.on_disk:
            return ((panel, panel.shape[1]) for panel in panels(self.matrix))
        return [(self.rows, self.width)]

    def _has_entries(self, chosen_rows: np.ndarray) -> bool:
        if self._sparse:
            return bool(self.matrix[chosen_rows].count_nonzero())
        return any(panel[chosen_rows].any() for panel in panels(self.matrix))
