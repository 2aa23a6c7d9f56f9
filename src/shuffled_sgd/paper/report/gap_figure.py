"""The figure of a steered run's true and proved gap."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from shuffled_sgd.paper.report.plots import COLOURS, lines
from shuffled_sgd.paper.report.style import (
    WIDTH,
    label_edges,
    panels,
    placeholder,
    set_title,
    shared_legend,
    style,
)
from shuffled_sgd.paper.report.wording import problem_name

_NOTHING = "None of the chosen datasets has labels and a smooth loss."
# The step rule, the table's column, the colour and the dashes of each curve.
_CURVES = {
    "step of Cai et al.: last iterate": ("paper", "gap", COLOURS[0], ""),
    "step with the lowest bound: average iterate": ("best-bound", "gap", COLOURS[2], ""),
    "automatic step: average iterate, proved gap": ("auto", "proved_gap", COLOURS[3], (4, 1.5)),
    "automatic step: average iterate": ("auto", "gap", COLOURS[3], ""),
}


@style()
def proved_gap(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """How far each run is from the optimum by epoch, and what the steered run proves of that."""
    if table.empty:
        return placeholder(_NOTHING, width)
    colours, dashes = ({label: look[k] for label, look in _CURVES.items()} for k in (2, 3))
    looks: dict[str, Any] = {"style": "curve", "dashes": dashes, "style_order": list(dashes)}
    figure, grid = panels(table.dataset.nunique(), 3, (5, 4), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        curves = pd.concat(
            rows[rows.step_rule == rule].assign(curve=label, gap=lambda own, c=column: own[c])
            for label, (rule, column, *_) in _CURVES.items()
        )
        lines(axes, curves, "epoch", "gap", "curve", colours, **looks)
        set_title(axes, problem_name(rows.iloc[0]))
    label_edges(grid, "epoch", "optimality gap")
    shared_legend(figure, 2)
    return figure
