"""Step sizes for x ← x − (η/b) Σ ∇f_i(x), as plain formulas."""

from math import inf, sqrt


def step_prior(n: int, b: int, l_max: float) -> float:
    """b / (√2 n L_max): Mishchenko, Khaled and Richtárik (2020)."""
    return b / (sqrt(2) * n * l_max)


def step_cap(n: int, b: int, l_hat: float, l_tilde: float) -> float:
    """b / (n √(2 L̂ L̃)): the largest step that the paper's smooth theorems allow."""
    return b / (n * sqrt(2 * l_hat) * sqrt(l_tilde))


def step_paper(n: int, b: int, l_hat: float, l_tilde: float) -> float:
    """b / (n √(L̂ L̃)): the step of the paper's Figure 1, which is √2 above the cap."""
    return sqrt(2) * step_cap(n, b, l_hat, l_tilde)


def step_balanced(n: int, b: int, distance: float, noise: float, epochs: int) -> float:
    """The step at which the two terms of a smooth bound, bD²/(2n) and K·η³·noise, are equal."""
    return (b * distance**2 / (2 * n * epochs * noise)) ** (1 / 3) if noise and distance else inf


def step_nonsmooth(n: int, b: int, distance: float, g_bar: float, epochs: int) -> float:
    """bD / (2n √(K Ḡ)): Theorem 3's step, after which the gap is at most 2D √(Ḡ/K)."""
    return b * distance / (2 * n * sqrt(epochs * g_bar))
