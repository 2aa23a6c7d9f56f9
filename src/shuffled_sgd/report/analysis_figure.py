"""The figure of `shuffled-sgd analyze --plot`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.report.style import (
    FLOOR,
    panels,
    plain,
    shared_legend,
    style,
)
from shuffled_sgd.report.symbols import L_HAT, L_MAX, L_TILDE

# The summary, the sampled orders, and the sweep if there was one.
Part = tuple[Mapping[str, Any], pd.DataFrame, pd.DataFrame | None]

_STEPS = {
    "step_prior": ("earlier theory", "C1"),
    "step_guaranteed": ("guaranteed", "C2"),
    "step_sampled": ("from the sampled means", "C0"),
    "step_measured": ("measured", "C3"),
}


@style()
def draw(parts: Sequence[Part], title: str) -> Figure:
    """A row for each batch size."""
    columns = 1 if parts[0][2] is None else 2
    figure, grid = panels(columns * len(parts), columns, (4.5, 2.6))
    for k, (summary, samples, tuning) in enumerate(parts):
        _gains(grid[columns * k], summary, samples)
        if tuning is not None:
            _sweep(grid[columns * k + 1], summary, tuning)
    figure.suptitle(plain(title))
    shared_legend(figure, 5)
    return figure


def _gains(axes: Axes, summary: Mapping[str, Any], samples: pd.DataFrame) -> None:
    gains = summary["l_max"] / np.sqrt(samples.l_hat) / np.sqrt(samples.l_tilde)
    axes.ecdf(gains, label="sampled orders")
    axes.axvline(summary["gain_guaranteed"], color="C2", linestyle="--", label="guaranteed")
    axes.axvline(1, color="C1", linestyle="--", label="earlier theory")
    axes.set_xlabel(rf"gain ${L_MAX}\,/\,({L_HAT}_\pi{L_TILDE}_\pi)^{{1/2}}$")
    axes.set(ylabel="share of orders below", title=f"$b = {summary['batch_size']}$")


def _sweep(axes: Axes, summary: Mapping[str, Any], tuning: pd.DataFrame) -> None:
    shown = tuning[tuning.objective <= 10 * tuning.objective.iloc[0]]
    axes.loglog(shown.step, shown.objective.clip(FLOOR), color="0.25")
    for key, (label, color) in _STEPS.items():
        if summary[key]:
            axes.axvline(summary[key], color=color, linestyle="--", label=label)
    axes.set(xlabel=r"step $\eta$", ylabel=f"$f$ after {summary['epochs']} epochs")
