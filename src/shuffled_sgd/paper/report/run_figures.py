"""Figures of the steps, the bounds and the proved gap."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shuffled_sgd.paper.report.plots import COLOURS, lines, points
from shuffled_sgd.paper.report.style import (
    FLOOR,
    WIDTH,
    finish,
    panels,
    placeholder,
    set_title,
    style,
)
from shuffled_sgd.paper.report.wording import NO_LABELS, problem_name, rule_label

# The colour, marker and area of each mark. A large one shows behind another at the same step.
_MARKS = {
    "prior": (COLOURS[1], "v", 25),
    "guaranteed": (COLOURS[0], "s", 18),
    "paper": (COLOURS[6], "^", 25),
    "best-bound": (COLOURS[2], "o", 80),
    "inverse_l_max": (COLOURS[4], "D", 18),
    "best": ("k", "*", 55),
    "edge": ("k", ">", 25),
}
_MEASURED = {"best": "best in the sweep (measured)", "edge": "lowest, at the sweep's edge"}
# The label, colour and line width of each theory. Each may coincide with the one before.
_THEORIES = {
    "prior": ("of Mishchenko et al.", COLOURS[1], 1.1),
    "printed": ("of Cai et al., as published", COLOURS[4], 2.2),
    "paper": ("of Cai et al., any comparator", COLOURS[0], 1.4),
    "ours": ("with the lowest bound", COLOURS[2], 0.9),
}
_HIGHEST = 30  # times the gap at the start: a published bound must not flatten the other curves
_NOTHING = "None of the chosen datasets has labels and a smooth loss."
# The step rule, the table's column, the colour and the dashes of each curve.
_CURVES = {
    "step of Cai et al.: last iterate": ("paper", "gap", COLOURS[0], ""),
    "step with the lowest bound: average iterate": ("best-bound", "gap", COLOURS[2], ""),
    "automatic step: average iterate, proved gap": ("auto", "proved_gap", COLOURS[3], (4, 1.5)),
    "automatic step: average iterate": ("auto", "gap", COLOURS[3], ""),
}


@style()
def steps(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """The final gap against the step, with a mark at each rule's step."""
    if table.empty:
        return placeholder(NO_LABELS, width)
    labels = {name: _MEASURED.get(name) or rule_label(name) for name in _MARKS}
    table = table.assign(mark=table.marks.fillna("").str.split())
    present = set(table.mark.explode())
    looks = {labels[name]: look for name, look in _MARKS.items() if name in present}
    figure, grid = panels(table.dataset.nunique(), 3, (3, 2), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        shown = rows.assign(gap=rows.gap.fillna(np.inf).clip(FLOOR, 100 * start))
        marks = shown.explode("mark").assign(label=lambda each: each.mark.map(labels))
        axes.loglog(shown.step, shown.gap, color="0.4", linewidth=0.9)
        points(axes, marks.dropna(subset="label"), "step", "gap", "label", looks)
        for limit in marks.step[marks.mark == "limit"]:
            axes.axvline(limit, color=COLOURS[3], linestyle="--", label="no better than the start")
        axes.set_ylim(top=10 * start)
        set_title(axes, problem_name(rows.iloc[0]))
    finish(figure, r"step $\eta$", rf"$f(x_{{{table.epochs.iloc[0]:.0f}}}) - \inf f$", 3)
    return figure


@style()
def bounds(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """The gap of runs and the bound on it, at each theory's step."""
    reshuffled = table.query("scheme == 'rr' and batch_size == 1")
    groups = reshuffled.groupby(["dataset", "loss"], sort=False)
    colours = {label: colour for label, colour, _ in _THEORIES.values()}
    widths = {label: thickness for label, _, thickness in _THEORIES.values()}
    looks = {"style": "curve", "size": "step", "sizes": widths, "size_order": list(widths)}
    figure, grid = panels(groups.ngroups, 3, (5, 4), width)
    for axes, (_, rows) in zip(grid, groups, strict=True):
        lines(axes, _gaps_and_bounds(rows), "epoch", "gap", "step", colours, "std", **looks)
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        axes.axhline(start, color="0.3", linestyle=":", label="gap at the start")
        if axes.get_ylim()[1] > (highest := _HIGHEST * start):
            axes.set_ylim(axes.dataLim.y0 / 1.3, highest)
        end = rows.iloc[-1]
        notes = ["no useful bound"] * bool(end.ours_bound >= start)
        notes += [f"published: {end.bound:.1e}"] * bool(end.bound > highest)
        axes.text(0.55, 0.5, "\n".join(notes), transform=axes.transAxes, ha="center", size=8)
        set_title(axes, problem_name(rows.iloc[0]))
    finish(figure, "epoch $k$", r"$f(\bar{x}_k) - \inf f$", 2)
    return figure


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
    finish(figure, "epoch", "optimality gap", 2)
    return figure


def _gaps_and_bounds(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of the theories as rows, which is the form that seaborn takes."""
    published = rows[["gap_mean", "gap_std", "bound"]].where(rows.comparator == "minimiser")
    rows, frames = rows.join(published.add_prefix("printed_")), []
    for theory, (label, _, _) in _THEORIES.items():
        mean, std, bound = (rows[f"{theory}_{key}"] for key in ("gap_mean", "gap_std", "bound"))
        if bound.notna().any():
            own = rows[["epoch"]].assign(step=label)
            frames.append(own.assign(curve="mean of the runs", gap=mean, std=std))
            frames.append(own.assign(curve="bound (proved)", gap=bound))
    return pd.concat(frames)
