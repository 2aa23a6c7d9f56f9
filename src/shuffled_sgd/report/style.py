"""The look of every figure, and how it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from shuffled_sgd.atomic import atomic

PALETTE = sns.color_palette("colorblind")

FLOOR = 1e-16  # where a gap that has vanished is drawn

# Symbols, for use between dollar signs.
L_MAX, L_HAT, L_TILDE = r"L_{\max}", r"\hat{L}", r"\tilde{L}"

_SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.family": "STIXGeneral",
    "legend.frameon": False,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this, as a block or a decorator. The user's own settings are kept."""
    with sns.axes_style("ticks"), sns.plotting_context("paper", 1.1), mpl.rc_context(_SETTINGS):
        yield


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.0, 2.5)
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of the given size in inches. It needs no display."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(
        figsize=(max(size[0] * columns, 4.5), size[1] * rows + 0.4), layout="constrained"
    )
    axes = list(np.ravel(figure.subplots(rows, columns, squeeze=False)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def ribbon(axes: Axes, x: ArrayLike, mean: ArrayLike, std: ArrayLike, **line: Any) -> None:
    """A curve with one standard deviation on each side, for a logarithmic y axis."""
    mean, std = np.maximum(mean, FLOOR), np.nan_to_num(std)
    (drawn,) = axes.plot(x, mean, **line)
    lower = np.maximum(mean - std, mean / 10)
    axes.fill_between(x, lower, mean + std, color=drawn.get_color(), alpha=0.25, linewidth=0)
    axes.set_yscale("log")


def shared_legend(figure: Figure, columns: int = 3) -> None:
    """One legend below all panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    columns = min(columns, int(figure.get_figwidth() / 1.8))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def placeholder(message: str) -> Figure:
    figure = Figure(figsize=(4.5, 1))
    figure.text(0.5, 0.5, message, ha="center", va="center")
    return figure


def plain(text: object) -> str:
    """A user's text, which Matplotlib must not read as a formula."""
    return str(text).replace("$", r"\$")


@style()
def save_figure(figure: Figure, *paths: str | Path) -> None:
    """Save in the format that each ending names. The same figure gives the same bytes."""
    for axes in figure.axes:
        _plain_ticks(axes.xaxis)
        _plain_ticks(axes.yaxis)
    for path in paths:
        undated = {"CreationDate": None} if Path(path).suffix.lower() == ".pdf" else None
        with atomic(path) as partial:
            figure.savefig(partial, dpi=200, metadata=undated)


def _plain_ticks(axis: Axis) -> None:
    """A short logarithmic axis reads 0.2, 0.5, 1 instead of 2 × 10⁻¹."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and 1e-4 < low < high < min(1e5, 300 * low):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
