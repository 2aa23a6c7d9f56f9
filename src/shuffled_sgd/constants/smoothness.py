"""The constants of one matrix, for any number of orders. docs/constants.md explains the method."""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.eigen import SHARED_RISK, Accuracy, Lanczos, top_eigenvalue
from shuffled_sgd.constants.frobenius import frobenius_bound
from shuffled_sgd.constants.rank_one import RankOneBound, rank_one_bound
from shuffled_sgd.constants.scaled import ScaledMatrix, batch_numbers
from shuffled_sgd.constants.warm_start import WarmStart, warm_start
from shuffled_sgd.errors import NotConvergedError
from shuffled_sgd.inputs.matrix import as_matrix, compact_columns
from shuffled_sgd.kernels.batch_blocks import top_block_eigenvalue
from shuffled_sgd.lazy import lazy

_WARM_ORDERS = 4  # for fewer orders, setting up a warm start costs more than it saves
_TYPICAL_STEPS = 8  # of Lanczos for one order, each a product with M


class Smoothness:
    """L̂, L̃ and L△ of a matrix in any order. Work that the orders share is done once.

    `orders` is the number expected. It decides whether to store Γ and to set up a warm start.
    The methods do not check their arguments. For a user's matrix, call `Smoothness.of`.
    """

    def __init__(self, A: Any, weights: ArrayLike | None = None, orders: int = 1) -> None:
        self.scaled = ScaledMatrix(A, weights, orders * _TYPICAL_STEPS)
        self.n, self.l_max = self.scaled.n, self.scaled.l_max
        self._orders = orders
        self._noise = np.random.default_rng(20240606).standard_normal(self.n)

    @classmethod
    def of(cls, A: Any, weights: ArrayLike | None = None, orders: int = 1) -> Self:
        return cls(compact_columns(as_matrix(A))[0], weights, orders)

    def m_product(self, order: np.ndarray, b: int, v: np.ndarray) -> np.ndarray:
        """Mv / L_max, with both vectors indexed by position."""
        return self.scaled.products("M", [order], batch_numbers(self.n, b), [v])[0]

    def l_hat(self, order: np.ndarray, b: int) -> float:
        return self.l_hats([order], b)[0]

    def l_hats(self, orders: Sequence[np.ndarray], b: int) -> list[float]:
        """L̂_π of each order."""
        if b == self.n:
            return [self.full_smoothness] * len(orders)
        batch, unit = batch_numbers(self.n, b), b / self.n**2 * self.l_max
        if self.scaled.gram_is_diagonal:  # then so is M, and its close eigenvalues slow Lanczos
            diagonal = self.scaled.squared_norms
            return [float(np.max(batch * diagonal[order])) * unit for order in orders]
        searches = [self._lanczos(order, b) for order in orders]
        _run(searches, orders, lambda some, v: self.scaled.products("M", some, batch, v))
        return [search.value * unit for search in searches]

    def l_triangles(self, orders: Sequence[np.ndarray], b: int) -> list[float]:
        """L△_π of each order, from the largest eigenvalue of UᵀU."""
        if b == self.n:
            return [self.full_smoothness] * len(orders)
        if self.scaled.gram_is_diagonal:  # then U is Γ
            return [self.l_max / self.n] * len(orders)
        batch = batch_numbers(self.n, b)

        def times_utu(some: list[np.ndarray], vectors: list[np.ndarray]) -> list[np.ndarray]:
            images = self.scaled.products("U", some, batch, vectors)
            return self.scaled.products("U", some, -batch, images)  # reversed batches give Uᵀ

        searches = [Lanczos(self._noise, Accuracy()) for _ in orders]
        _run(searches, orders, times_utu)
        return [sqrt(search.value) / self.n * self.l_max for search in searches]

    def l_tilde(self, order: np.ndarray, b: int) -> float:
        """L̃_π, by Lanczos's method on each batch."""
        if b == 1:
            return self.l_max
        if b == self.n:
            return self.full_smoothness
        B = self.scaled
        stored = B.gram_is_cheaper(self._orders * min(b, _TYPICAL_STEPS), self.n * b // 2)
        gram = B.gram if stored else np.empty((0, 0))
        top = top_block_eigenvalue(
            B.rows, B.scale, B.width, gram, B.squared_norms, order, b, self._noise
        )
        if np.isnan(top):
            raise NotConvergedError("Lanczos did not converge on a batch")
        return top / b * self.l_max

    @lazy
    def full_smoothness(self) -> float:
        """‖B‖²/n, the smoothness constant of the mean loss over all rows."""
        top = top_eigenvalue(self.scaled.gram_product, self._noise, Accuracy(risk=SHARED_RISK))
        return top / self.n * self.l_max

    @lazy
    def rank_one_bound(self) -> RankOneBound | None:
        """The matrix above Γ from which `certificate` bounds all orders, at any batch size."""
        return rank_one_bound(self.scaled)

    @lazy
    def frobenius_bound(self) -> float:
        """At least ‖Γ‖_F / L_max, from which `certificate` bounds L△ at any batch size."""
        return frobenius_bound(self.scaled)

    @lazy
    def _warm_start(self) -> WarmStart | None:
        return warm_start(self.scaled) if self._orders >= _WARM_ORDERS else None

    def _lanczos(self, order: np.ndarray, b: int) -> Lanczos:
        """A search for M in this order: from the warm start if it applies, else from noise."""
        warm = self._warm_start and self._warm_start.lanczos(order, b)
        return warm or Lanczos(self._noise, Accuracy())


# By name, each constant of a list of orders at a batch size.
CONSTANTS: dict[str, Callable[..., list[float]]] = {
    "l_hat": Smoothness.l_hats,
    "l_tilde": lambda smoothness, orders, b: [smoothness.l_tilde(order, b) for order in orders],
    "l_triangle": Smoothness.l_triangles,
}


def _run(searches: list[Lanczos], orders: Sequence[np.ndarray], times: Callable[..., Any]) -> None:
    """Advance each order's search to its end. They go together, and share each pass over A."""
    while active := [k for k, search in enumerate(searches) if not search.done]:
        images = times([orders[k] for k in active], [searches[k].vector for k in active])
        for k, image in zip(active, images, strict=True):
            searches[k].advance(image)
