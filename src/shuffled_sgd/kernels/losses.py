"""The losses ℓ(z) of a prediction z for a label t, and their derivatives."""

import numpy as np

from shuffled_sgd.kernels.jit import inline, kernel

SQUARED, LOGISTIC, HUBER, SQUARED_HINGE, HINGE, ABSOLUTE = range(6)


@inline
def value(loss: int, z: float, t: float) -> float:
    error, margin = abs(z - t), t * z
    if loss == SQUARED:
        return error**2 / 2
    if loss == LOGISTIC:
        return np.log1p(np.exp(-abs(margin))) + max(-margin, 0.0)
    if loss == HUBER:
        return error**2 / 2 if error <= 1 else error - 0.5
    if loss == ABSOLUTE:
        return error
    slack = max(1 - margin, 0.0)
    return slack if loss == HINGE else slack**2


@inline
def derivative(loss: int, z: float, t: float) -> float:
    """ℓ′(z). At a kink, the subgradient that scikit-learn takes for hinge, and 0 for absolute."""
    if loss == SQUARED:
        return z - t
    if loss == LOGISTIC:
        return -t / (1 + np.exp(t * z))
    if loss == HUBER:
        return min(max(z - t, -1.0), 1.0)
    if loss == SQUARED_HINGE:
        return -2 * t * max(1 - t * z, 0.0)
    if loss == HINGE:
        return -t if t * z <= 1 else 0.0
    return np.sign(z - t)


@kernel
def evaluate(loss: int, differentiate: bool, z: np.ndarray, t: np.ndarray) -> np.ndarray:
    out = np.empty(len(z))
    for i in range(len(z)):
        out[i] = derivative(loss, z[i], t[i]) if differentiate else value(loss, z[i], t[i])
    return out
