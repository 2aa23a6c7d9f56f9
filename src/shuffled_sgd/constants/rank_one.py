"""A model wwᵀ + sI above Γ, whose worst order is known. docs/constants.md has the proof."""

import numpy as np

from shuffled_sgd.constants.batches import batch_numbers
from shuffled_sgd.constants.eigen import Accuracy, Operator, remainder
from shuffled_sgd.constants.scaled import ScaledMatrix
from shuffled_sgd.kernels.model import at_most_above

_POWER_STEPS = 12
_FIRST_COLUMN = (1.0, 0.0, 0.0, 0.0)  # four, as in a warm start, whose compiled code then serves


class RankOneBound:
    """The constants of wwᵀ + sI in its worst order, that of rising |w|."""

    def __init__(self, w: np.ndarray, s: float) -> None:
        self._w, self._s = np.sort(np.abs(w)), s
        self._l_hats: dict[int, float] = {}

    def l_hat(self, b: int) -> float:
        if b not in self._l_hats:
            self._l_hats[b] = Accuracy().ceiling(self._top(b)) * b / len(self._w) ** 2
        return self._l_hats[b]

    def l_tilde(self, b: int) -> float:
        return float(np.sum(self._w[-b:] ** 2) + self._s) / b

    def _top(self, b: int) -> float:
        """By bisection, whose cost, unlike that of Lanczos, does not depend on the spectrum."""
        W, batch = np.outer(self._w, _FIRST_COLUMN), batch_numbers(len(self._w), b)
        low, high = 0.0, float(batch @ self._w**2 + batch[-1] * self._s)
        while high - low > 1e-9 * high:
            middle = (low + high) / 2
            if at_most_above(0, middle, W, _FIRST_COLUMN, self._s, batch):
                high = middle
            else:
                low = middle
        return high


def rank_one_bound(B: ScaledMatrix) -> RankOneBound | None:
    """In units of L_max; None unless one direction stands out."""
    w = _leading(B.gram_product, B.n)
    if not w.any():
        return None

    def rest(w: np.ndarray, parts: int) -> float:
        """Within 1/parts of ‖w‖², and from a start of its own, since w may follow from another."""
        return remainder(B.gram_product, w[:, None], max(w @ w, 1.0) / parts, seed=parts)

    second = max(rest(w, 100) - (w @ w) / 100, 0.0)
    if second >= 0.75 * (w @ w):
        return None
    w = w * np.sqrt(1 - second / (w @ w))  # sI covers a part of the top direction too
    return RankOneBound(w, rest(w, 1000))


def _leading(gram: Operator, n: int) -> np.ndarray:
    """w = Bx for a unit x near the top right singular vector, so that wwᵀ ⪯ Γ."""
    u = 1 + np.random.default_rng(20231209).standard_normal(n) / 10
    u /= np.linalg.norm(u)
    for _ in range(_POWER_STEPS):
        image = gram(u)
        quotient = u @ image
        if quotient < 1e-8:  # u is all but orthogonal to the data
            return np.zeros(n)
        if np.linalg.norm(image - quotient * u) < 1e-3 * quotient:
            break
        u = image / np.linalg.norm(image)
    return image / np.sqrt(quotient)
