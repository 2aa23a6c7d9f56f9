"""The Lanczos recurrence and the parts of its two stopping tests.

After k steps, alpha[:k] and beta[:k-1] form a tridiagonal matrix T, and beta[k-1] is the norm of
the residual. Neither test needs the Lanczos vectors to stay orthogonal, so only two are kept.
docs/constants.md has the proofs.
"""

import numpy as np

from shuffled_sgd.kernels.jit import kernel

TOLERANCE = 5e-7  # the relative error allowed in an eigenvalue
# The allowed probability that a random start misses an eigenvalue beyond the tolerance.
RISK = 1e-4
# Chebyshev's bound says that no spectrum needs this many steps at TOLERANCE.
MAX_STEPS = 30_000


@kernel
def normalise(v: np.ndarray) -> float:
    """Scale v to unit length, unless it is zero, and return the length that it had."""
    squares = 0.0
    for p in range(len(v)):
        squares += v[p] ** 2
    length = np.sqrt(squares)
    factor = 1 / length if length > 0 else 0.0
    for p in range(len(v)):
        v[p] *= factor
    return length


@kernel
def advance(
    q: np.ndarray,
    previous: np.ndarray,
    image: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    k: int,
) -> None:
    """Take step k + 1 from image = Mq: the next vector replaces q, and q replaces `previous`."""
    last_beta = beta[k - 1] if k else 0.0
    along = 0.0
    for p in range(len(q)):
        image[p] -= last_beta * previous[p]
        along += image[p] * q[p]
    for p in range(len(q)):
        previous[p] = q[p]
        q[p] = image[p] - along * q[p]
    alpha[k], beta[k] = along, normalise(q)


@kernel
def lanczos_polynomial(alpha: np.ndarray, beta: np.ndarray, k: int, t: float) -> float:
    """The k-th Lanczos polynomial at t, or -1 if t is not above every eigenvalue of T.

    An eigenvector whose eigenvalue is t or more has a component of at most the inverse of this
    value in the start vector.
    """
    value, carried = 1.0, 0.0
    for j in range(k):
        pivot = t - alpha[j] - carried
        if not pivot > 0:
            return -1.0
        value *= pivot / beta[j]
        carried = beta[j] ** 2 / pivot
    return value


@kernel
def top_ritz_value(alpha: np.ndarray, beta: np.ndarray, k: int) -> float:
    """The largest eigenvalue of T, by bisection. It is never above that of M."""
    low = high = alpha[0]
    for j in range(1, k):
        high = max(high, alpha[j]) + beta[j - 1]
    while high - low > 1e-15 * max(abs(low), abs(high), 1e-200):
        middle = (low + high) / 2
        if lanczos_polynomial(alpha, beta, k, middle) < 0:
            low = middle
        else:
            high = middle
    return low


@kernel
def ritz_residual(alpha: np.ndarray, beta: np.ndarray, k: int, ritz: float) -> float:
    """‖My − ritz·y‖ for the unit Ritz vector y, whose coordinates are the polynomials at `ritz`."""
    before, last, squares = 0.0, 1.0, 1.0
    for j in range(k - 1):
        last_beta = beta[j - 1] * before if j else 0.0
        before, last = last, ((ritz - alpha[j]) * last - last_beta) / beta[j]
        squares += last**2
    return beta[k - 1] * abs(last) / np.sqrt(squares)


@kernel
def is_test_due(beta: np.ndarray, k: int) -> bool:
    """Whether to test for convergence at step k. It costs O(k), so long runs test less often."""
    stride = 1
    while 128 * stride <= k:
        stride *= 2
    return k % stride == 0 or beta[k - 1] == 0
