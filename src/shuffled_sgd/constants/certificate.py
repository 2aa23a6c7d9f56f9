"""Bounds on L̂, L̃ and L△ that hold for every order, and an estimate of L̂ for a random one.

None is in the paper. docs/constants.md derives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.eigen import Accuracy
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.inputs import checks

_ROUNDING = 1e-12  # a margin, so that rounding cannot put a bound below an order that attains it


class ConstantPair(NamedTuple):
    """The paper's two constants: L̂ and L̃ or, for a nonsmooth loss, Ĝ and G̃."""

    l_hat: float
    l_tilde: float

    @property
    def geometric_mean(self) -> float:
        """√(L̂L̃), which stands in the paper's theorems where the earlier ones have L_max."""
        return sqrt(self.l_hat) * sqrt(self.l_tilde)

    @classmethod
    def largest(cls, pairs: Sequence[Self]) -> Self:
        return cls(
            l_hat=max(pair.l_hat for pair in pairs), l_tilde=max(pair.l_tilde for pair in pairs)
        )

    @classmethod
    def mean(cls, pairs: Sequence[Self]) -> Self:
        return cls(
            l_hat=float(np.mean([pair.l_hat for pair in pairs])),
            l_tilde=float(np.mean([pair.l_tilde for pair in pairs])),
        )


@dataclass(frozen=True)
class UpperBounds:
    """Values that L̂_π, L̃_π and L△_π exceed for no order π."""

    l_hat: float
    l_tilde: float
    l_triangle: float


def upper_bounds(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> UpperBounds:
    """The certificate: bounds on L̂_π, L̃_π and L△_π that hold for every order.

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    UpperBounds
        `l_hat`, `l_tilde` and `l_triangle`.
    """
    smoothness = Smoothness.of(A, weights)
    b = checks.batch_size(batch_size, smoothness.n)
    pair = bounds_for_all_orders(smoothness, b)
    return UpperBounds(
        l_hat=pair.l_hat, l_tilde=pair.l_tilde, l_triangle=triangle_for_all_orders(smoothness, b)
    )


def bounds_for_all_orders(smoothness: Smoothness, b: int) -> ConstantPair:
    """The certificate's L̂ and L̃: the smaller of the bounds by traces and by a rank-one matrix."""
    n = smoothness.n
    # In units of L_max. A set of s rows has a squared norm of at most ‖B‖², and at most its trace.
    norm = Accuracy().ceiling(smoothness.full_smoothness / (smoothness.l_max or 1.0) * n)
    subset_bounds = np.minimum(norm, np.cumsum(np.sort(smoothness.scaled.squared_norms)[::-1]))
    l_hat = b / n**2 * subset_bounds[n - 1 :: -b].sum()  # for s = n, n − b, …
    l_tilde = subset_bounds[b - 1] / b
    if rank_one := smoothness.rank_one_bound:
        l_hat, l_tilde = min(l_hat, rank_one.l_hat(b)), min(l_tilde, rank_one.l_tilde(b))
    unit = smoothness.l_max * (1 + _ROUNDING)
    return ConstantPair(l_hat=float(l_hat * unit), l_tilde=float(l_tilde * unit))


def triangle_for_all_orders(smoothness: Smoothness, b: int) -> float:
    """The certificate's L△: the smaller of √(L̂L̃) and a bound on ‖U‖_F / n."""
    n, l_max = smoothness.n, smoothness.l_max
    pair = bounds_for_all_orders(smoothness, b)
    if b == n or not l_max:  # then U is Γ, and the pair gives its norm
        return pair.geometric_mean
    # In units of L_max². U has Γ's diagonal blocks, and half of the rest: 2‖U‖_F² = whole + blocks.
    whole = smoothness.frobenius_bound**2
    falling = np.sort(smoothness.scaled.squared_norms)[::-1]
    # A block's norm is at most its trace, and the sorted order has the largest squared traces.
    traces = np.add.reduceat(falling, np.arange(0, n, b))
    blocks = min(whole, float(traces @ traces), b * (pair.l_tilde / l_max) * float(traces.sum()))
    from_frobenius = sqrt((whole + blocks) / 2) / n * l_max * (1 + _ROUNDING)
    return min(pair.geometric_mean, from_frobenius)


def estimate_l_hat(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> float:
    """A closed-form estimate of L̂_π for a random order. It is no bound, and is often too low.

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    float
        The estimate, from which no step should be derived.
    """
    smoothness = Smoothness.of(A, weights)
    return estimate(smoothness, checks.batch_size(batch_size, smoothness.n))


def estimate(smoothness: Smoothness, b: int) -> float:
    """`estimate_l_hat` for a matrix that is already set up. It treats all rows as equal."""
    m = -(-smoothness.n // b)
    return float(smoothness.full_smoothness / (2 * m * np.sin(np.pi / (4 * m + 2))) ** 2)
