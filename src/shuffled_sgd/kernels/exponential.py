"""An exponential that the compiler can vectorise, which it cannot do with the C library's.

Without it, a sweep of logistic loss would spend two thirds of its time on one exp after another.
"""

from math import factorial, log

import numpy as np
from numba import njit

from shuffled_sgd.kernels.jit import INLINE

_LIMIT = 700.0
# log 2 as a sum. The first term has so few bits that its product with a power is exact.
_LOG2_HIGH, _LOG2_LOW = 0.693359375, -2.1219444005469057e-4
_TAYLOR = tuple(1 / factorial(k) for k in range(13, -1, -1))
_EXPONENT_BIAS, _MANTISSA_BITS = 1023, 52  # of float64


@njit(**INLINE | {"fastmath": {"contract"}})  # reordering would add the two terms of log 2
def vector_exp(z: float) -> float:
    """exp(z) to within two roundings. It is zero below −700 and infinite above 700."""
    # exp(z) = 2^power · exp(rest), where |rest| ≤ log(2)/2.
    power = np.rint(z * (1 / log(2))) if abs(z) <= _LIMIT else 0.0
    rest = (z - power * _LOG2_HIGH) - power * _LOG2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    bits = np.int64((np.int32(power) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    in_range = series * bits.view(np.float64)
    if z > _LIMIT:
        return np.inf
    return 0.0 if z < -_LIMIT else in_range
