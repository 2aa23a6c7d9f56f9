"""What can be said of all orders at once. None of it is in the paper: see docs/constants.md."""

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
    A : array-like, sparse matrix or data frame
        n rows of features.
    batch_size : int
        b.
    weights : float or array-like, optional
        L_i, for all rows or for each. The default is 1.

    Returns
    -------
    UpperBounds
        `l_hat` and `l_tilde`.
    """
    smoothness = Smoothness.of(A, weights)
    return certify(smoothness, checks.batch_size(batch_size, smoothness.n))


def certify(smoothness: Smoothness, b: int) -> UpperBounds:
    n = smoothness.n
    # In units of L_max. A set of s rows has a squared norm of at most ‖B‖², and at most its trace.
    norm = Accuracy().ceiling(smoothness.full_smoothness / (smoothness.l_max or 1.0) * n)
    of_any_rows = np.minimum(norm, np.cumsum(np.sort(smoothness.matrix.norms)[::-1]))
    l_hat = b / n**2 * of_any_rows[n - 1 :: -b].sum()
    l_tilde = of_any_rows[b - 1] / b
    if model := smoothness.rank_one_bound:
        l_hat, l_tilde = min(l_hat, model.l_hat(b)), min(l_tilde, model.l_tilde(b))
    unit = smoothness.l_max * (1 + _ROUNDING)
    return UpperBounds(float(l_hat * unit), float(l_tilde * unit))


def estimate_l_hat(A: Any, batch_size: int = 1, weights: ArrayLike | None = None) -> float:
    """A closed-form estimate of L̂_π for a random order. It is no bound, and is often too low.

    Parameters
    ----------
    A : array-like, sparse matrix or data frame
        n rows of features.
    batch_size : int
        b.
    weights : float or array-like, optional
        L_i, for all rows or for each. The default is 1.

    Returns
    -------
    float
        The estimate, from which no step should be derived.
    """
    smoothness = Smoothness.of(A, weights)
    return estimate(smoothness, checks.batch_size(batch_size, smoothness.n))


def estimate(smoothness: Smoothness, b: int) -> float:
    m = -(-smoothness.n // b)
    return float(smoothness.full_smoothness / (2 * m * np.sin(np.pi / (4 * m + 2))) ** 2)
