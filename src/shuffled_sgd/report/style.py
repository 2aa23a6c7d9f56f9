"""The look of every figure, and how it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.atomic import atomic

PALETTE = sns.color_palette("colorblind")

# Symbols, for use between dollar signs.
L_MAX, L_HAT, L_TILDE = r"L_{\max}", r"\hat{L}", r"\tilde{L}"

_SETTINGS = {
    "axes.prop_cycle": mpl.cycler(color=PALETTE),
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
    figure = Figure(figsize=(max(size[0] * columns, 4.5), size[1] * rows), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns, squeeze=False)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def plain(text: object) -> str:
    """A user's text, which Matplotlib must not read as a formula."""
    return str(text).replace("$", r"\$")


@style()
def save_figure(figure: Figure, *paths: str | Path) -> None:
    """Save in the format that each ending names. The same figure gives the same bytes."""
    for path in paths:
        undated = {"CreationDate": None} if Path(path).suffix.lower() == ".pdf" else None
        with atomic(path) as partial:
            figure.savefig(partial, dpi=200, metadata=undated)
