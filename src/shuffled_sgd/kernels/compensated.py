"""Sums of products in twice the precision of float64: Ogita, Rump and Oishi's Dot2."""

from functools import partial

import numpy as np

from shuffled_sgd.kernels.jit import kernel

_SPLITTER = 2.0**27 + 1
_SUM, _ERRORS, _SIZES = range(3)  # the columns of `sums`

# Reordering would cancel the very rounding errors that these functions keep.
_exact_kernel = partial(kernel, fastmath=False)


@_exact_kernel
def _split(number: float) -> tuple[float, float]:
    """Split a number into its high and low bits. The product of two halves is exact."""
    scaled = _SPLITTER * number
    high = scaled - (scaled - number)
    return high, number - high


@_exact_kernel
def accumulate(targets: np.ndarray, a: np.ndarray, b: np.ndarray, sums: np.ndarray) -> None:
    """Add each a[k]·b[k] to row targets[k] of `sums`.

    A row holds the sum, the rounding errors that it has lost, and the sum of the terms' sizes.
    """
    for k in range(len(targets)):
        term = a[k] * b[k]
        a_high, a_low = _split(a[k])
        b_high, b_low = _split(b[k])
        product_error = a_low * b_low - (term - a_high * b_high - a_low * b_high - a_high * b_low)

        i = targets[k]
        total = sums[i, _SUM] + term
        added = total - sums[i, _SUM]
        sum_error = (sums[i, _SUM] - (total - added)) + (term - added)

        sums[i, _SUM] = total
        sums[i, _ERRORS] += sum_error + product_error
        sums[i, _SIZES] += abs(term)
