"""The figures of the command line.

`train` draws its curve on every call, so only the figures of --plot import seaborn.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.paper.report.plots import lines, palette
from shuffled_sgd.paper.report.style import FLOOR, escaped, figure_style, finish, panels, set_title
from shuffled_sgd.paper.report.wording import L_HAT, L_MAX, L_TILDE, rule_label

# The step rules that `analyze` reports. Each has one colour in all panels.
_MARKED_RULES = ("prior", "guaranteed", "triangle-guaranteed", "sampled", "best-bound", "measured")

# The summary, the sampled orders, and the sweep if there was one.
Part = tuple[Mapping[str, Any], pd.DataFrame, pd.DataFrame | None]


@figure_style()
def analysis(parts: Sequence[Part], title: str) -> Figure:
    """For `analyze`: the gain over random orders and the sweep, in a row for each batch size."""
    columns = 1 if parts[0][2] is None else 2
    figure, grid = panels(columns * len(parts), columns, (4, 3))
    for k, (summary, samples, tuning) in enumerate(parts):
        _gains(grid[columns * k], summary, samples)
        if tuning is not None:
            _sweep(grid[columns * k + 1], summary, tuning)
    figure.suptitle(escaped(title))
    finish(figure)
    return figure


@figure_style()
def training_curve(curve: pd.DataFrame, title: str) -> Figure:
    """For `train`: the loss after each epoch."""
    figure, (axes,) = panels(1)
    axes.plot(curve.epoch, curve.objective, label="last iterate")
    axes.plot(curve.epoch, curve.objective_average, "--", label="averaged iterate")
    positive = (curve[["objective", "objective_average"]] > 0).all(axis=None)
    axes.set(xlabel="epoch $k$", ylabel="loss", yscale="log" if positive else "linear")
    set_title(axes, title)
    axes.legend()
    return figure


@figure_style()
def orders(sweeps: pd.DataFrame, step: float, start: float, epochs: int, title: str) -> Figure:
    """For `orders`: the final loss against the step, for each scheme.

    Buffers are grey, and darken as they grow.
    """
    import seaborn as sns

    figure, (axes,) = panels(1)
    loss = sweeps.objective.clip(upper=100 * max(start, FLOOR))
    shown = sweeps.assign(label=sweeps.label.map(escaped), loss=loss)
    buffers = shown.label[shown.has_buffer].unique()
    greys = dict(zip(buffers, sns.color_palette("blend:0.8,0.1", len(buffers)), strict=True))
    colours = greys | palette(shown.label[~shown.has_buffer])
    lines(axes, shown, "step", "loss", "label", colours)
    axes.axvline(step, color="0.25", linestyle=":", label="reshuffling's measured step")
    lowest = max(sweeps.objective.min(), FLOOR)
    axes.set(
        xscale="log",
        xlabel=r"step $\eta$",
        ylabel=f"loss after {epochs} epochs",
        ylim=(0.9 * lowest, 3 * max(start, lowest)),
    )
    set_title(axes, title)
    finish(figure)
    return figure


def _gains(axes: Axes, summary: Mapping[str, Any], samples: pd.DataFrame) -> None:
    import seaborn as sns

    gains = summary["l_max"] / np.sqrt(samples.l_hat) / np.sqrt(samples.l_tilde)
    sns.ecdfplot(x=gains, color="0.25", label="random orders (sampled)", ax=axes)
    _mark(axes, "guaranteed", summary["gain_guaranteed"])
    _mark(axes, "prior", 1)
    axes.set_xlabel(rf"gain ${L_MAX}\,/\,({L_HAT}_\pi{L_TILDE}_\pi)^{{1/2}}$")
    axes.set(ylabel="share of orders below", title=f"$b = {summary['batch_size']}$")


def _sweep(axes: Axes, summary: Mapping[str, Any], tuning: pd.DataFrame) -> None:
    shown = tuning[tuning.objective <= 10 * tuning.objective.iloc[0]]
    axes.loglog(shown.step, shown.objective.clip(FLOOR), color="0.25")
    for name in _MARKED_RULES:
        if step := summary.get(f"step_{name.replace('-', '_')}"):
            _mark(axes, name, step)
    axes.set(xlabel=r"step $\eta$", ylabel=f"loss after {summary['epochs']} epochs")


def _mark(axes: Axes, name: str, at: float) -> None:
    axes.axvline(at, color=palette(_MARKED_RULES)[name], linestyle="--", label=rule_label(name))
