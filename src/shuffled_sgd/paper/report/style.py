"""The look of every figure, and how it is saved. A figure is drawn at the size it is printed."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.report.ticks import set_ticks

WIDTH = 5.5  # inches: the text of a NeurIPS page
FLOOR = 1e-16  # a smaller gap is drawn at this value, since a logarithmic axis has no zero

# Seaborn's palette "colorblind", written out because seaborn is slow to import. Grey and light blue
# come ahead of its third orange and second pink.
COLOURS = [
    "#0173b2",  # blue
    "#de8f05",  # orange
    "#029e73",  # green
    "#d55e00",  # vermilion
    "#cc78bc",  # purple
    "#949494",  # grey
    "#56b4e9",  # light blue
    "#ca9161",  # brown
    "#fbafe4",  # pink
    "#ece133",  # yellow
]

# A panel's size with its labels, in inches.
_NARROWEST, _LOWEST, _TALLEST = 1.35, 1.5, 2.2
_TITLE_LINE = 0.15  # inches
_Y_LABELS_WIDTH = 0.5  # inches
_FORMULA_SIZE = 10  # pt; sub- and superscripts then have 7 pt, the least that prints well
_HAS_SUBSCRIPT = re.compile(r"(?<!\\)\$[^$]*[_^][^$]*\$")  # or a superscript

_SETTINGS: Any = {
    "axes.formatter.useoffset": False,
    "axes.labelpad": 2,
    "axes.labelsize": _FORMULA_SIZE,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlepad": 4,
    "axes.titlesize": 9,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.04,
    "figure.titlesize": 9,
    "font.family": "STIXGeneral",
    "font.size": 9,
    "legend.columnspacing": 1.2,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 300,
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {"labelsize": 8, "major.pad": 2, "major.size": 2.5}.items()
}


@contextmanager
def figure_style(width: float = WIDTH) -> Iterator[None]:
    """Give Matplotlib and seaborn plots the fonts, colours and size of the pipeline's figures.

    Create, draw and save the figure inside `with ss.figure_style():`, or in a function that is
    decorated with `@ss.figure_style()`. Matplotlib's settings are restored afterwards.

    Parameters
    ----------
    width : float
        The figure's width in inches, as it will be printed. The default fits a NeurIPS page.

    Returns
    -------
    context manager
        It also works as a decorator.
    """
    with mpl.rc_context(_SETTINGS | {"figure.figsize": (width, _TALLEST)}):
        yield


def panels(
    count: int, columns: int = 3, shape: tuple[float, float] = (8, 7), width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    """A figure `width` inches wide, with `count` panels in at most so many columns.

    `shape` is a panel's width to its height. The figure needs no display.
    """
    fitting = int(width / _NARROWEST)
    rows = ceil(count / max(min(columns, fitting), 1))
    columns = ceil(count / rows)  # so that four panels are two by two
    height = np.clip(width / columns * shape[1] / shape[0], _LOWEST, _TALLEST)
    figure = Figure(figsize=(width, rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def set_title(axes: Axes, *lines: str) -> None:
    """A title of plain text, wrapped to the panel's width. The figure grows to hold it."""
    figure: Any = axes.figure

    def most_breaks() -> int:
        """The line breaks of the tallest title, for which every row of panels has room."""
        return max(each.get_title().count("\n") for each in figure.axes)

    rows, columns = _grid_shape(axes)
    breaks_before = most_breaks()
    panel_width = figure.bbox.width / columns - _Y_LABELS_WIDTH * figure.dpi
    _wrap(axes.title, lines, pixels=panel_width)
    added_lines = (most_breaks() - breaks_before) * rows
    figure.set_figheight(figure.get_figheight() + added_lines * _TITLE_LINE)


def finish(figure: Figure, x: str = "", y: str = "", columns: int = 5) -> None:
    """Label the outer axes, and merge the panels' legends into one of at most `columns` columns."""
    _, across = _grid_shape(figure.axes[0])
    if x:
        for axes in figure.axes[-across:]:
            axes.set_xlabel(x)
    if y:
        for axes in figure.axes[::across]:
            axes.set_ylabel(y)
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if own := axes.get_legend():
            own.remove()
    _add_legend(figure, entries, columns)


def _add_legend(figure: Figure, entries: dict[str, Any], most_columns: int) -> None:
    """Below the panels, in as many columns as fit. The figure grows to hold it."""
    labels = list(entries)
    size = _FORMULA_SIZE if any(map(_HAS_SUBSCRIPT.search, labels)) else None
    layouts = [(columns, labels) for columns in range(min(most_columns, len(labels)), 0, -1)]
    # If even one column is too wide, each formula gets a line of its own.
    layouts.append((1, [label.replace(": $", ":\n$") for label in labels]))
    place: Any = "outside lower center"
    for columns, texts in layouts:
        figure.legends.clear()
        legend = figure.legend(entries.values(), texts, ncols=columns, loc=place, fontsize=size)
        box = legend.get_window_extent()
        if box.width < 0.98 * figure.bbox.width:
            break
    figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


def placeholder(message: str, width: float = WIDTH) -> Figure:
    """A figure that only says why there is nothing to draw."""
    figure = Figure(figsize=(width, 1))
    figure.text(0.5, 0.5, message, ha="center", va="center")
    return figure


def escaped(text: object) -> str:
    """A user's text with its dollar signs escaped, so that Matplotlib reads no formula in it."""
    return str(text).replace("$", r"\$")


@figure_style()
def save_figure(figure: Figure, *paths: str | Path) -> None:
    """Save in the format that each ending names. The same figure gives the same bytes."""
    set_ticks(figure)
    for path in paths:
        undated = {"CreationDate": None} if Path(path).suffix.lower() == ".pdf" else None
        with atomic(path) as partial:
            figure.savefig(partial, metadata=undated)
        figure.set_layout_engine("none")  # the next format keeps this layout


def _grid_shape(axes: Axes) -> tuple[int, int]:
    return cast(Any, axes.get_gridspec()).get_geometry()


def _wrap(text: Text, lines: Sequence[str], pixels: float) -> None:
    """Set `text` to the lines, each wrapped to a width of `pixels` and cut after six rows."""
    text.set(linespacing=1.1, multialignment="center")
    letters = max(map(len, lines))
    while letters:
        parts = [textwrap.fill(line, letters, max_lines=6, placeholder="…") for line in lines]
        text.set_text(escaped("\n".join(parts)))
        if (wide := text.get_window_extent().width) <= pixels:
            return
        letters = int(letters * pixels / wide)
