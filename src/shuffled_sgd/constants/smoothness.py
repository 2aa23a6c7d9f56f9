"""The constants of one matrix, for any number of orders. docs/constants.md explains the method."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.eigen import Accuracy, Lanczos, top_eigenvalue
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.errors import NotConvergedError
from shuffled_sgd.kernels.blocks import largest_block
from shuffled_sgd.kernels.sweep import rank_one_model
from shuffled_sgd.lazy import lazy
from shuffled_sgd.matrix import as_matrix, compact_columns

_WARM_ORDERS = 4  # fewer orders do not repay the set-up of a warm start
_TYPICAL_STEPS = 8
_POWER_STEPS = 12
_CERTAIN = 1e-6  # the risk allowed in a figure on which every order relies


@lru_cache(maxsize=2)
def _batches(n: int, b: int) -> tuple[np.ndarray, np.ndarray]:
    """The batch of each position, and the top eigenvector of min(β_p, β_q)."""
    batch = np.arange(n) // b + 1.0
    return batch, np.sin(np.pi * batch / (2 * batch[-1] + 1))


class Smoothness:
    """Does once what all orders share. `orders`, the number expected, only guides the route.

    The matrix, orders and batch sizes are taken as checked. `of` checks a user's matrix.
    """

    def __init__(self, A: Any, weights: ArrayLike | None = None, orders: int = 1) -> None:
        self.matrix = ScaledMatrix(A, weights)
        self.n, self.l_max = self.matrix.n, self.matrix.l_max
        self._orders = orders
        stored = self.matrix.gram_pays(orders * _TYPICAL_STEPS, self.n**2)
        self._products = self.matrix.gram_products if stored else self.matrix.sweep_products
        self._noise = np.random.default_rng(20240606).standard_normal(self.n)

    @classmethod
    def of(cls, A: Any, weights: ArrayLike | None = None, orders: int = 1) -> Self:
        return cls(compact_columns(as_matrix(A))[0], weights, orders)

    def product(self, order: np.ndarray, b: int, v: np.ndarray) -> np.ndarray:
        """Mv / L_max, with both vectors by position."""
        return self._products([order], _batches(self.n, b)[0], [v])[0]

    def l_hat(self, order: np.ndarray, b: int) -> float:
        return self.l_hats([order], b)[0]

    def l_hats(self, orders: Sequence[np.ndarray], b: int) -> list[float]:
        """L̂_π for orders that share each reading of the data."""
        if b == self.n:
            return [self.full_smoothness] * len(orders)
        runs = [self._start(order, b) for order in orders]
        batch = _batches(self.n, b)[0]
        while active := [k for k, run in enumerate(runs) if not run.done]:
            vectors = [runs[k].vector for k in active]
            images = self._products([orders[k] for k in active], batch, vectors)
            for k, image in zip(active, images, strict=True):
                runs[k].feed(image)
        return [run.value * b / self.n**2 * self.l_max for run in runs]

    def l_tilde(self, order: np.ndarray, b: int) -> float:
        if b == 1:
            return self.l_max
        if b == self.n:
            return self.full_smoothness
        B = self.matrix
        stored = B.gram_pays(self._orders * min(b, _TYPICAL_STEPS), self.n * b)
        gram = B.gram if stored else np.empty((0, 0))
        top = largest_block(B.rows, B.scale, B.width, gram, B.norms, order, b, self._noise)
        if np.isnan(top):
            raise NotConvergedError("Lanczos did not converge on a batch")
        return top / b * self.l_max

    @lazy
    def full_smoothness(self) -> float:
        """‖B‖²/n, the smoothness constant of f itself."""
        top = top_eigenvalue(self.gram_times, self._noise, Accuracy(risk=_CERTAIN))
        return top / self.n * self.l_max

    @lazy
    def leading(self) -> np.ndarray:
        """w = Bx/√L_max for a unit x near the top right singular vector, so that wwᵀ ⪯ G/L_max."""
        u = 1 + np.random.default_rng(20231209).standard_normal(self.n) / 10
        u /= np.linalg.norm(u)
        for _ in range(_POWER_STEPS):
            image = self.gram_times(u)
            quotient = u @ image
            if quotient < 1e-8:  # u is all but orthogonal to the data
                return np.zeros(self.n)
            if np.linalg.norm(image - quotient * u) < 1e-3 * quotient:
                break
            u = image / np.linalg.norm(image)
        return image / np.sqrt(quotient)

    def remainder(self, w: np.ndarray, slack: float) -> float:
        """An s with G/L_max ⪯ wwᵀ + sI, within `slack`·‖w‖² of the least."""
        accuracy = Accuracy(0.0, slack * max(w @ w, 1.0), _CERTAIN)
        # A start of its own for each slack, since w may come from an earlier, rougher call.
        noise = np.random.default_rng(round(1 / slack)).standard_normal(self.n)
        top = top_eigenvalue(lambda v: self.gram_times(v) - w * (w @ v), noise, accuracy)
        return accuracy.ceiling(top)

    @lazy
    def _rest(self) -> float:
        return self.remainder(self.leading, 0.02)

    def gram_times(self, v: np.ndarray) -> np.ndarray:
        """Gv / L_max, with both vectors by row."""
        return self._products([np.arange(self.n)], np.ones(self.n), [v])[0]

    def _start(self, order: np.ndarray, b: int) -> Lanczos:
        """Start from the rank-one model where that provably isolates the top eigenvalue."""
        if self._orders >= _WARM_ORDERS and self.leading.any():
            batch, shape = _batches(self.n, b)
            guess, top, second = rank_one_model(self.leading, order, batch, shape)
            second += batch[-1] * self._rest
            if second < 0.98 * top:
                return Lanczos(guess, Accuracy(), second)
        return Lanczos(self._noise, Accuracy())
