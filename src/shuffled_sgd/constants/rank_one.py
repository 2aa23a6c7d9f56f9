"""Bounds for all orders, from a matrix wwᵀ + sI ⪰ Γ whose worst order is known.

Both constants are monotone in Γ. docs/constants.md has the proof.
"""

import numpy as np

from shuffled_sgd.constants.eigen import Accuracy, Operator, remainder_bound
from shuffled_sgd.constants.scaled import ScaledMatrix, batch_numbers
from shuffled_sgd.kernels.low_rank import few_eigenvalues_above

_POWER_STEPS = 12
# Padding w to a rank of four lets it reuse the warm start's compiled code.
_FIRST_COLUMN = (1.0, 0.0, 0.0, 0.0)


class RankOneBound:
    """The constants of wwᵀ + sI in its worst order, that of rising |w|."""

    def __init__(self, w: np.ndarray, s: float) -> None:
        self._w, self._s = np.sort(np.abs(w)), s
        self._l_hats: dict[int, float] = {}

    def l_hat(self, b: int) -> float:
        if b not in self._l_hats:
            self._l_hats[b] = Accuracy().ceiling(self._top_eigenvalue(b)) * b / len(self._w) ** 2
        return self._l_hats[b]

    def l_tilde(self, b: int) -> float:
        return float(np.sum(self._w[-b:] ** 2) + self._s) / b

    def _top_eigenvalue(self, b: int) -> float:
        """M's largest eigenvalue, by bisection. Lanczos would be slow on close eigenvalues."""
        W, batch = np.outer(self._w, _FIRST_COLUMN), batch_numbers(len(self._w), b)
        low, high = 0.0, float(batch @ self._w**2 + batch[-1] * self._s)
        while high - low > 1e-9 * high:
            middle = (low + high) / 2
            if few_eigenvalues_above(0, middle, W, _FIRST_COLUMN, self._s, batch):
                high = middle
            else:
                low = middle
        return high


def rank_one_bound(B: ScaledMatrix) -> RankOneBound | None:
    """The bound, in units of L_max. None unless Γ's top eigenvalue is well above its second."""
    w = _top_direction(B.gram_product, B.n)
    if not w.any():
        return None

    def remainder_within(w: np.ndarray, parts: int) -> float:
        """An s for this w, to within ‖w‖²/parts.

        Each call has its own seed, since a later w depends on the result of an earlier call.
        """
        return remainder_bound(B.gram_product, w[:, None], max(w @ w, 1.0) / parts, seed=parts)

    # An estimate of Γ's second eigenvalue. ‖w‖² is near the first.
    second = max(remainder_within(w, 100) - (w @ w) / 100, 0.0)
    if second >= 0.75 * (w @ w):
        return None
    w = w * np.sqrt(1 - second / (w @ w))  # sI covers a part of the top direction too
    return RankOneBound(w, remainder_within(w, 1000))


def _top_direction(gram: Operator, n: int) -> np.ndarray:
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
