"""A start for Lanczos near M's top eigenvector, and a bound on the second eigenvalue.

Both come from Γ's leading directions W, which are found once for all orders:

    WWᵀ ⪯ Γ ⪯ W·diag(diagonal)·Wᵀ + sI

The matrix on the left gives the start, and that on the right the bound. With their low rank, this
costs O(n) for an order, and reads no data. Here λ₁ and λ₂ are M's two largest eigenvalues.
docs/constants.md has the proof.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shuffled_sgd.constants.directions import LeadingDirections, shares_above_the_rest
from shuffled_sgd.constants.eigen import Accuracy, Lanczos, Operator, remainder_bound
from shuffled_sgd.constants.scaled import ScaledMatrix, batch_numbers
from shuffled_sgd.kernels.low_rank import few_eigenvalues_above, shifted_power_step
from shuffled_sgd.orders import permutation


class _Setting(NamedTuple):
    """The closer Γ's two largest eigenvalues are, the more work a warm start needs."""

    products: int  # with Γ, to find the leading directions
    rank: int
    power_steps: int  # that improve each order's start
    max_ratio: float  # of those two eigenvalues, for which this setting is enough


_SETTINGS = [
    _Setting(products=6, rank=4, power_steps=1, max_ratio=0.05),
    _Setting(products=12, rank=4, power_steps=1, max_ratio=0.3),
    _Setting(products=36, rank=16, power_steps=3, max_ratio=0.95),
]
_BASIS_ENTRIES = 2**24  # the Lanczos basis may have so many entries, or as many as the data
_MAX_RATIO = 0.98  # the λ₂/λ₁ beyond which a bound is of no use
_ROUNDING_MARGIN = 1e-3  # relative; far more than rounding can move the bound on λ₂


class WarmStart:
    """The two matrices around Γ, in units of L_max. The lower one holds only up to rounding."""

    def __init__(
        self, gram: Operator, W: np.ndarray, spectrum: np.ndarray, power_steps: int
    ) -> None:
        """Column j of W is near Γ's j-th eigenvector, with a squared length near spectrum[j]."""
        # Every order copies W, so it is kept small. The bound still holds, since s is found for
        # the rounded W.
        W = W.astype(np.float32)
        rank = W.shape[1]
        top, second, first_left_out = spectrum[[0, 1, rank]]
        diagonal = shares_above_the_rest(spectrum, rank)
        self._W = W
        self._diagonal = tuple(diagonal.tolist())
        self._top = top

        # s may be too high by `slack`. More slack saves products, but loosens the bound on λ₂, so
        # it grows with the gap under Γ's top eigenvalue. The bound holds for any slack.
        slack = np.clip((top - second - 0.8 * first_left_out) / 12, 0.005 * top, 0.04 * top)
        self._s = remainder_bound(gram, W * np.sqrt(diagonal), slack, seed=20240607)

        # The power steps are shifted by Chebyshev's roots for [0, λ₂/λ₁], which damps the other
        # eigenvectors most. Γ's ratio serves as a guess of λ₂/λ₁, which is 1/9 even for equal rows.
        angles = (np.arange(power_steps) + 0.5) * np.pi / power_steps
        self._shifts = max(second / top, 1 / 9) * (1 + np.cos(angles)) / 2
        self._typical_ratios: dict[int, float] = {}  # by batch size

    def lanczos(self, order: np.ndarray, b: int) -> Lanczos | None:
        """A search for this order, or None if no gap between λ₁ and λ₂ can be proved."""
        start, quotient, proves_ratio = self._start_and_test(order, b)
        for ratio in sorted({self._typical_ratio(b), _MAX_RATIO}):
            if proves_ratio(ratio):
                return Lanczos(start, Accuracy(), ratio * quotient * (1 + _ROUNDING_MARGIN))
        return None

    def _start_and_test(
        self, order: np.ndarray, b: int
    ) -> tuple[np.ndarray, float, Callable[[float], bool]]:
        """A start, a Rayleigh quotient below λ₁, and a test that λ₂ ≤ ratio·quotient."""
        batch, W = batch_numbers(len(order), b), self._W.take(order, axis=0)
        start = W[:, 0] * _batch_eigenvector(len(order), b)
        quotient = 4 / np.pi**2 * (batch[-1] + 1) * self._top  # a guess at first
        for shift in self._shifts:
            quotient = shifted_power_step(start, shift * quotient, W, self._diagonal, batch)

        def proves_ratio(ratio: float) -> bool:
            return few_eigenvalues_above(1, ratio * quotient, W, self._diagonal, self._s, batch)

        return start, quotient, proves_ratio

    def _typical_ratio(self, b: int) -> float:
        """A λ₂/λ₁ that can be proved for most orders: a little above that of a random one."""
        if b not in self._typical_ratios:
            random_order = permutation(len(self._W), 20240608, 0)
            _, _, proves_ratio = self._start_and_test(random_order, b)
            ratio = bisect_left(range(64), True, key=lambda k: proves_ratio(k / 64)) / 64
            self._typical_ratios[b] = min(ratio + 0.1 * (1 - ratio), _MAX_RATIO)
        return self._typical_ratios[b]


@lru_cache(maxsize=2)
def _batch_eigenvector(n: int, b: int) -> np.ndarray:
    """The top eigenvector of the matrix min(β_p, β_q), exactly so if b divides n."""
    batch = batch_numbers(n, b)
    return np.sin(np.pi * batch / (2 * batch[-1] + 1))


def warm_start(B: ScaledMatrix) -> WarmStart | None:
    """With the cheapest setting that suffices. None if Γ's top eigenvalues are nearly tied."""
    settings = _SETTINGS
    if settings[-1].products * B.n > max(_BASIS_ENTRIES, B.entries):
        settings = settings[:-1]
    directions = LeadingDirections(B.gram_product, B.n, most_steps=settings[-1].products)
    for setting in settings:
        W, spectrum = directions.after(setting.products, setting.rank)
        if spectrum[1] < setting.max_ratio * spectrum[0]:
            return WarmStart(B.gram_product, W, spectrum, setting.power_steps)
        if not spectrum[1] < settings[-1].max_ratio * spectrum[0]:
            break  # more products would only raise the estimate of the second eigenvalue
    return None
