"""Bounds on f(x̂_k) − f(x*) after each epoch k, as plain formulas."""

import numpy as np


def variance_factor(n: int, b: int) -> float:
    """V = Σ_j s_j (n − s_j) / (n b (n − 1)), where s_j rows are left when batch j begins."""
    left = np.arange(n, 0, -b, dtype=float)
    return float(left @ (n - left)) / (n * b * max(n - 1, 1))


def noise_shuffled(n: int, b: int, l_tilde: float, variance: float) -> float:
    """What multiplies η³ in Theorem 2: a random order, in expectation."""
    return l_tilde * variance * variance_factor(n, b)


def noise_ordered(
    n: int, b: int, l_hat: float, l_tilde: float, variance: float, dual_norm: float
) -> float:
    """What multiplies η³ in Theorem 6: a given order. `dual_norm` is Σ y*_i² / L_i."""
    before_last_batch = (n - 1) // b * b
    return l_tilde / b**2 * min(n * l_hat * dual_norm, before_last_batch**2 * variance)


def bound_smooth(
    n: int, b: int, distance: float, steps: np.ndarray, noise: float | np.ndarray
) -> np.ndarray:
    """(bD²/(2n) + Σ η_k³·noise) / Σ η_k."""
    return (b * distance**2 / (2 * n) + np.cumsum(steps * noise * steps**2)) / np.cumsum(steps)


def bound_nonsmooth(n: int, b: int, distance: float, steps: np.ndarray, g_bar: float) -> np.ndarray:
    """(bD²/(2n) + Σ 2η_k² n Ḡ/b) / Σ η_k: Theorem 3."""
    return (b * distance**2 / (2 * n) + np.cumsum(2 * steps**2 * n * g_bar / b)) / np.cumsum(steps)
