"""The theorems as plain formulas. Each bounds f at an average, less f at the comparator."""

from math import inf, sqrt

import numpy as np


def _rows_left(n: int, b: int) -> np.ndarray:
    """The s_j: how many rows are left when batch j begins."""
    return np.arange(n, 0, -b, dtype=float)


def variance_factor(n: int, b: int) -> float:
    """V = Σ_j s_j (n − s_j) / (n b (n − 1))."""
    left = _rows_left(n, b)
    return float(left @ (n - left)) / (n * b * max(n - 1, 1))


def mean_tail_sums(n: int, b: int, variance: float, gradient_norm: float) -> float:
    """The mean of Q_π over all orders: nbσ²V + ‖ḡ‖² Σ s_j²."""
    left = _rows_left(n, b)
    return n * b * variance * variance_factor(n, b) + gradient_norm**2 * float(left @ left)


def largest_tail_sums(n: int, b: int, variance: float, gradient_norm: float) -> float:
    """An upper bound on Q_π for all orders: s centred gradients sum to at most σ√(s(n − s))."""
    left = _rows_left(n, b)
    return float(np.sum((left * gradient_norm + np.sqrt(variance * left * (n - left))) ** 2))


def noise_shuffled(n: int, b: int, l_tilde: float, variance: float) -> float:
    """What multiplies η³ in Theorem 2: a random order, in expectation."""
    return l_tilde * variance * variance_factor(n, b)


def noise_ordered(
    n: int, b: int, l_hat: float, l_tilde: float, variance: float, squared_dual_norm: float
) -> float:
    """What multiplies η³ in Theorem 6: a given order. `squared_dual_norm` is Σ y*_i² / L_i."""
    before_last_batch = (n - 1) // b * b
    return l_tilde / b**2 * min(n * l_hat * squared_dual_norm, before_last_batch**2 * variance)


def bound_smooth(
    n: int, b: int, distance: float, steps: np.ndarray, noise: float | np.ndarray
) -> np.ndarray:
    """(bD²/(2n) + Σ η_k³·noise) / Σ η_k."""
    return (b * distance**2 / (2 * n) + np.cumsum(steps * noise * steps**2)) / np.cumsum(steps)


def bound_nonsmooth(n: int, b: int, distance: float, steps: np.ndarray, g_bar: float) -> np.ndarray:
    """(bD²/(2n) + Σ 2η_k² n Ḡ/b) / Σ η_k: Theorem 3."""
    return (b * distance**2 / (2 * n) + np.cumsum(2 * steps**2 * n * g_bar / b)) / np.cumsum(steps)


def step_balanced(n: int, b: int, distance: float, noise: float, epochs: int) -> float:
    """The step at which the two terms of a smooth bound, bD²/(2n) and K·η³·noise, are equal."""
    if not noise or not distance:
        return inf
    return (b * distance**2 / (2 * n * epochs * noise)) ** (1 / 3)


def step_nonsmooth(n: int, b: int, distance: float, g_bar: float, epochs: int) -> float:
    """bD / (2n √(K Ḡ)): Theorem 3's step, after which the gap is at most 2D √(Ḡ/K)."""
    return b * distance / (2 * n * sqrt(epochs * g_bar))


def liu_step_and_gap(
    n: int, epochs: int, distance: float, variance: float, smoothness: np.ndarray
) -> tuple[float, float]:
    """The best step and gap of Liu's Theorems 2 and 3, for b = 1 and against a minimiser."""
    l_max = smoothness.max()
    distance_term = np.float64(distance**2 / (n * epochs))  # NumPy's type may be divided by zero
    # What multiplies η in Theorem 2, and η² in Theorem 3.
    noise_2, noise_3 = 51 * variance, 8 * n * smoothness.mean() * variance
    with np.errstate(all="ignore"):  # without noise or distance, the step is the theorem's cap
        step_2 = np.fmin(1 / (6 * l_max), np.sqrt(distance_term / (2 * noise_2)) or inf)
        step_3 = np.fmin(1 / (2 * l_max), np.cbrt(3 * distance_term / noise_3) or inf)
    gap_2 = distance_term / (2 * step_2) + noise_2 * step_2
    gap_3 = 6 * distance_term / step_3 + noise_3 * step_3**2
    if gap_2 <= gap_3:
        return float(step_2), float(gap_2)
    return float(step_3), float(gap_3)
