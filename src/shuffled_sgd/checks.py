"""Checks of the arguments that the public functions share. Each returns a clean value."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)


def non_negative(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a finite number, at least 0, not {value!r}")
    return float(value)


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def batch_size(value: object, n: int) -> int:
    b = whole_number("batch_size", value, 1)
    if b > n:
        raise InputError(f"batch_size is {b}, but there are only {n} rows")
    return b


def vector(name: str, values: ArrayLike, length: int) -> np.ndarray:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape != (length,):
        raise InputError(f"{name} must have the shape ({length},), not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array.astype(np.float64)


def weights(values: ArrayLike | None, n: int) -> np.ndarray:
    """One weight per row, from None, one number for all rows, or one for each."""
    if values is None:
        return np.ones(n)
    array = vector("weights", np.full(n, values) if np.ndim(values) == 0 else values, n)
    if (array < 0).any():
        raise InputError("weights must not be negative")
    return array


def order(values: ArrayLike | None, n: int) -> np.ndarray:
    """A permutation of the rows; None is the given order."""
    if values is None:
        return np.arange(n)
    array = np.asarray(values)
    if array.dtype.kind not in "iu" or not np.array_equal(np.sort(array, None), np.arange(n)):
        raise InputError(f"order must list each of the whole numbers 0 to {n - 1} once")
    return array.astype(np.int64).ravel()


def representable(results: ArrayLike) -> None:
    if not np.isfinite(results).all():
        raise InputError("the result is out of float64's range: scale the data towards 1")
