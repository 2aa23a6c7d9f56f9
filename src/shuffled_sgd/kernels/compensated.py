"""Sums of products in twice the precision of float64: Ogita, Rump and Oishi's Dot2."""

from functools import partial

import numpy as np

from shuffled_sgd.kernels.jit import kernel

_SPLITTER = 2.0**27 + 1


@partial(kernel, fastmath=False)  # reordering would cancel the very errors that are kept
def accumulate(targets: np.ndarray, a: np.ndarray, b: np.ndarray, sums: np.ndarray) -> None:
    """Add each a[k]·b[k] to sums[targets[k]]: a sum, its rounding errors, and the terms' sizes."""
    for k in range(len(targets)):
        a_high, b_high = _SPLITTER * a[k], _SPLITTER * b[k]
        a_high, b_high = a_high - (a_high - a[k]), b_high - (b_high - b[k])
        a_low, b_low, term = a[k] - a_high, b[k] - b_high, a[k] * b[k]
        lost = a_low * b_low - (term - a_high * b_high - a_low * b_high - a_high * b_low)
        i = targets[k]
        total = sums[i, 0] + term
        added = total - sums[i, 0]
        sums[i, 1] += (sums[i, 0] - (total - added)) + (term - added) + lost
        sums[i, 0] = total
        sums[i, 2] += abs(term)
