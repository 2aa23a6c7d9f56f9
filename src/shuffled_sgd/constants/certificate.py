"""Bounds on L̂ and L̃ that hold for every order, and an estimate of L̂ for a random one.

Neither is in the paper. docs/constants.md derives them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.constants.eigen import Accuracy
from shuffled_sgd.constants.smoothness import Smoothness
from shuffled_sgd.inputs import checks

_ROUNDING = 1e-12  # where the bound is attained, it must not fall an ulp short


@dataclass(frozen=True)
class UpperBounds:
    """Values that L̂_π and L̃_π exceed for no order π."""

    l_hat: float
    l_tilde: float


def upper_bounds(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> UpperBounds:
    """The certificate: bounds on L̂_π and L̃_π that hold for every order.

    Parameters
    ----------
    A, batch_size, weights
        As in `l_hat`.

    Returns
    -------
    UpperBounds
        `l_hat` and `l_tilde`.
    """
    smoothness = Smoothness.of(A, weights)
    return bounds_for_all_orders(smoothness, checks.batch_size(batch_size, smoothness.n))


def bounds_for_all_orders(smoothness: Smoothness, b: int) -> UpperBounds:
    """`upper_bounds` for a matrix that is already set up: the smaller of two bounds."""
    n = smoothness.n
    # In units of L_max. A set of s rows has a squared norm of at most ‖B‖², and at most its trace.
    norm = Accuracy().ceiling(smoothness.full_smoothness / (smoothness.l_max or 1.0) * n)
    subset_bounds = np.minimum(norm, np.cumsum(np.sort(smoothness.scaled.squared_norms)[::-1]))
    l_hat = b / n**2 * subset_bounds[n - 1 :: -b].sum()
    l_tilde = subset_bounds[b - 1] / b
    if rank_one := smoothness.rank_one_bound:
        l_hat, l_tilde = min(l_hat, rank_one.l_hat(b)), min(l_tilde, rank_one.l_tilde(b))
    unit = smoothness.l_max * (1 + _ROUNDING)
    return UpperBounds(float(l_hat * unit), float(l_tilde * unit))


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
