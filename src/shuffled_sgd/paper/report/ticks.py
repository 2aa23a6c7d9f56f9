"""Ticks for small panels: three to five on every axis."""

from collections.abc import Iterator
from math import ceil, floor, log10

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, MaxNLocator, NullLocator

_FEWEST_TICKS, _MOST_INTERVALS = 3, 4
_LEAST_SPAN = 1.02  # top over bottom of a logarithmic axis, so that a flat curve looks flat
# Beyond these, a decimal has too many zeros to read.
_SMALLEST_DECIMAL, _LARGEST_DECIMAL = 1e-3, 99_999


def set_ticks(figure: Figure) -> None:
    """Call this when all is drawn. A linear axis whose ticks were set by hand keeps them."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_locator(), AutoLocator):
            axis.set_major_locator(_linear_locator())
        if axis.get_scale() == "log":
            ticks = _log_ticks(axis)
            axis.set_ticks(ticks, _labels(ticks))
            axis.set_minor_locator(NullLocator())


def _linear_locator() -> MaxNLocator:
    return MaxNLocator(_MOST_INTERVALS, steps=[1, 2, 5, 10], min_n_ticks=_FEWEST_TICKS)


def _log_ticks(axis: Axis) -> np.ndarray:
    """The coarsest candidates of which enough are in view. It widens an axis that is too narrow."""
    low, high = axis.get_view_interval()
    if high < _LEAST_SPAN * low:
        low, high = low / _LEAST_SPAN, high * _LEAST_SPAN
        axis.set_view_interval(low, high)
    visible = (ticks[(low <= ticks) & (ticks <= high)] for ticks in _candidate_ticks(low, high))
    ticks = next(ticks for ticks in visible if len(ticks) >= _FEWEST_TICKS)
    return ticks[::2] if len(ticks[::2]) >= _FEWEST_TICKS else ticks


def _candidate_ticks(low: float, high: float) -> Iterator[np.ndarray]:
    """Sets of ticks for a logarithmic axis, from the coarsest to the finest."""
    powers = np.arange(floor(log10(low)), floor(log10(high)) + 1)
    for stride in range(max(ceil(len(powers) / _MOST_INTERVALS), 1), 0, -1):
        yield 10.0 ** powers[powers % stride == 0]
        yield 10.0 ** powers[1::stride]  # less round, but as far apart
    for leading in ([1, 3], [1, 2, 5]):
        yield np.outer(10.0**powers, leading).ravel()
    for bins in range(2, 20):
        yield np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))


def _labels(ticks: np.ndarray) -> list[str]:
    """Decimals if they suit all the rising ticks. Otherwise exponents, except from 1 to 10."""
    all_decimal = ticks[0] >= _SMALLEST_DECIMAL and ticks[-1] <= _LARGEST_DECIMAL
    return [
        f"{tick:.10g}" if all_decimal or 1 <= tick <= 10 else _scientific(tick) for tick in ticks
    ]


def _scientific(value: float) -> str:
    """As in 3e−5: a raised exponent would be too small to read."""
    digits, exponent = f"{value:.9e}".split("e")
    return f"{float(digits):.10g}e{int(exponent)}".replace("-", "\N{MINUS SIGN}")
