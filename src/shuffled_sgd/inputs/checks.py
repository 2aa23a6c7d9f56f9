"""Checks of the arguments that the public functions share.

Each raises an InputError that names the argument. Most return the value as a plain int, float or
array.
"""

from decimal import Decimal
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from shuffled_sgd.errors import InputError

_NUMBER = (Real, Decimal, np.bool_)

MAX_COUNT = 10**7  # of epochs or orders
MAX_RIDGE = 1e150  # its square is still finite
# The supported range of a row's length and of a label. A term of a bound is a product of up to six
# such sizes, summed over the rows. Within this range it cannot overflow. Nor can it underflow,
# which could make the bound false.
SMALLEST_SIZE, LARGEST_SIZE = 1e-40, 1e40


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)


def count(name: str, value: object) -> int:
    """A number of epochs or orders."""
    number = whole_number(name, value, 1)
    if number > MAX_COUNT:
        raise InputError(f"{name} must be at most {MAX_COUNT:,}, not {number:,}")
    return number


def ridge(value: object) -> float:
    number = non_negative("ridge", value)
    if number > MAX_RIDGE:
        raise InputError(f"ridge must be at most {MAX_RIDGE:g}, not {number:g}")
    return number


def function(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise InputError(f"{name} must be a function, not {value!r}")


def array(name: str, values: object) -> np.ndarray:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries: fill them or drop their rows")
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have rows of equal length") from None


def real_array(name: str, values: object) -> np.ndarray:
    """An array of real numbers. It keeps its dtype, except that Python objects become float64."""
    numbers = array(name, values)
    if numbers.dtype == object and all(isinstance(each, _NUMBER) for each in numbers.flat):
        return numbers.astype(np.float64)
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {numbers.dtype}")
    return numbers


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


def vector(name: str, values: ArrayLike, *shape: int) -> np.ndarray:
    """A finite float64 array of the given shape."""
    numbers = real_array(name, values)
    if numbers.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {numbers.shape}")
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} holds NaN or infinity")
    return numbers.astype(np.float64)


def weights(values: ArrayLike | None, n: int, name: str = "weights") -> np.ndarray:
    """One weight per row, from None, one number for all rows, or one for each."""
    if values is None:
        return np.ones(n)
    given = real_array(name, values)
    numbers = vector(name, np.full(n, given) if given.ndim == 0 else given, n)
    if (numbers < 0).any():
        raise InputError(f"{name} must not be negative")
    return numbers


def order(values: ArrayLike | None, n: int, name: str = "order") -> np.ndarray:
    """A permutation of the rows; None is the given order."""
    if values is None:
        return np.arange(n)
    rows = array(name, values).ravel()
    if rows.dtype.kind not in "iu" or not np.array_equal(np.sort(rows), np.arange(n)):
        raise InputError(f"{name} must list each of the whole numbers 0 to {n - 1} once")
    return rows.astype(np.int64)


def size_in_range(what: str, size: float, remedy: str) -> None:
    """Refuse a size outside the supported range. The caller skips data that is all zeros."""
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        side = f"below {SMALLEST_SIZE:g}" if size < 1 else f"above {LARGEST_SIZE:g}"
        raise InputError(f"{what} is {side}, where results would leave float64's range: {remedy}")


def largest_in_range(name: str, values: ArrayLike) -> None:
    """Refuse values whose largest is outside the supported range, unless all are zero."""
    if largest := np.abs(values).max(initial=0):
        size_in_range(f"the largest absolute value of {name}", largest, "change its unit")


def representable(results: ArrayLike) -> None:
    """Refuse results that overflowed."""
    if not np.isfinite(results).all():
        raise InputError("the result is out of float64's range: scale the data towards 1")
