"""Figures of the steps, the bounds and the proved gap."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.paper.report.plots import Look, lines, points
from shuffled_sgd.paper.report.style import (
    COLOURS,
    FLOOR,
    WIDTH,
    figure_style,
    finish,
    panels,
    placeholder,
    set_title,
)
from shuffled_sgd.paper.report.wording import NO_LABELS, problem_name, rule_label

# A larger mark shows behind a smaller one at the same step.
_STEP_MARKS = {
    "prior": Look(COLOURS[1], "v", area=25),
    "guaranteed": Look(COLOURS[0], "s", area=18),
    "paper": Look(COLOURS[6], "^", area=50),
    "triangle-guaranteed": Look(COLOURS[3], "P", area=24),
    "triangle": Look(COLOURS[7], "X", area=26),
    "best-bound": Look(COLOURS[2], "o", area=80),
    "inverse_l_max": Look(COLOURS[4], "D", area=18),
    "best": Look("k", "*", area=55),
    "edge": Look("k", ">", area=25),
}
_MEASURED_MARKS = {"best": "best in the sweep (measured)", "edge": "lowest, at the sweep's edge"}


@figure_style()
def steps(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """The mean final gap against the step, with a mark at each rule's step."""
    if table.empty:
        return placeholder(NO_LABELS, width)
    labels = {name: _MEASURED_MARKS.get(name) or rule_label(name) for name in _STEP_MARKS}
    table = table.assign(mark=table.marks.fillna("").str.split())
    present = set(table.mark.explode())
    looks = {labels[name]: look for name, look in _STEP_MARKS.items() if name in present}
    figure, grid = panels(table.dataset.nunique(), 3, (3, 2), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        # A diverged step has no gap. Its curve leaves the panel at the top.
        shown = rows.assign(gap=rows.gap.fillna(np.inf).clip(FLOOR, 100 * start))
        _mean_with_band(axes, shown)
        marks = shown.explode("mark")
        marks["label"] = marks.mark.map(labels)
        points(axes, marks.dropna(subset="label"), "step", "gap", "label", looks)
        for limit in marks.step[marks.mark == "limit"]:
            axes.axvline(limit, color="0.3", linestyle="--", label="no better than the start")
        axes.set_ylim(top=10 * start)
        set_title(axes, problem_name(rows.iloc[0]))
    finish(figure, r"step $\eta$", rf"$f(x_{{{table.epochs.iloc[0]:.0f}}}) - \inf f$", 3)
    return figure


def _mean_with_band(axes: Axes, rows: pd.DataFrame) -> None:
    curve = rows.assign(label="mean of the runs")
    grey = {"mean of the runs": "0.4"}
    lines(axes, curve, "step", "gap", "label", grey, "gap_std", linewidth=0.9, legend=False)
    axes.set_xscale("log")


class _Theory(NamedTuple):
    label: str
    colour: str
    linewidth: float  # they differ, since a curve may lie on the one before


_THEORIES = {
    "prior": _Theory("of Mishchenko et al.", COLOURS[1], linewidth=1.1),
    "printed": _Theory("of Cai et al., as published", COLOURS[4], linewidth=2.2),
    "paper": _Theory("of Cai et al., any comparator", COLOURS[0], linewidth=1.4),
    "ours": _Theory("with the lowest bound", COLOURS[2], linewidth=0.9),
}
_HIGHEST = 30  # times the gap at the start: a published bound must not flatten the other curves


@figure_style()
def bounds(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """The gap of runs and the bound on it, at each theory's step."""
    reshuffled = table.query("scheme == 'rr' and batch_size == 1")
    groups = reshuffled.groupby(["dataset", "loss"], sort=False)
    colours = {theory.label: theory.colour for theory in _THEORIES.values()}
    widths = {theory.label: theory.linewidth for theory in _THEORIES.values()}
    looks = {"style": "curve", "size": "step", "sizes": widths, "size_order": list(widths)}
    figure, grid = panels(groups.ngroups, 3, (5, 4), width)
    for axes, (_, rows) in zip(grid, groups, strict=True):
        lines(axes, _gaps_and_bounds(rows), "epoch", "gap", "step", colours, "std", **looks)
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        axes.axhline(start, color="0.3", linestyle=":", label="gap at the start")
        highest = _HIGHEST * start
        if axes.get_ylim()[1] > highest:
            axes.set_ylim(axes.dataLim.y0 / 1.3, highest)
        end, notes = rows.iloc[-1], []
        if end.ours_bound >= start:
            notes.append("no useful bound")
        if end.bound > highest:
            notes.append(f"published: {end.bound:.1e}")
        axes.text(0.55, 0.5, "\n".join(notes), transform=axes.transAxes, ha="center", size=8)
        set_title(axes, problem_name(rows.iloc[0]))
    finish(figure, "epoch $k$", r"$f(\bar{x}_k) - \inf f$", 2)
    return figure


def _gaps_and_bounds(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of the theories as rows, which is the form that seaborn takes."""
    published = rows[["gap_mean", "gap_std", "bound"]].where(rows.comparator == "minimiser")
    rows = rows.join(published.add_prefix("printed_"))
    frames = []
    for name, theory in _THEORIES.items():
        mean, std, bound = (rows[f"{name}_{key}"] for key in ("gap_mean", "gap_std", "bound"))
        if bound.notna().any():
            own = rows[["epoch"]].assign(step=theory.label)
            frames.append(own.assign(curve="mean of the runs", gap=mean, std=std))
            frames.append(own.assign(curve="bound (proved)", gap=bound))
    return pd.concat(frames)


class _GapCurve(NamedTuple):
    step_rule: str
    colour: str
    column: str = "gap"
    dashes: tuple[float, ...] = ()


_GAP_CURVES = {
    "step of Cai et al.: last iterate": _GapCurve("paper", COLOURS[0]),
    "step with the lowest bound: average iterate": _GapCurve("best-bound", COLOURS[2]),
    "automatic step: average iterate, proved gap": _GapCurve(
        "auto", COLOURS[3], column="proved_gap", dashes=(4, 1.5)
    ),
    "automatic step: average iterate": _GapCurve("auto", COLOURS[3]),
}


@figure_style()
def proved_gap(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """How far each run is from the optimum by epoch, and what the steered run proves of that."""
    if table.empty:
        return placeholder("None of the chosen datasets has labels and a smooth loss.", width)
    colours = {label: curve.colour for label, curve in _GAP_CURVES.items()}
    dashes = {label: curve.dashes or "" for label, curve in _GAP_CURVES.items()}
    figure, grid = panels(table.dataset.nunique(), 3, (5, 4), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        curves = []
        for label, curve in _GAP_CURVES.items():
            own = rows[rows.step_rule == curve.step_rule]
            curves.append(own.assign(curve=label, gap=own[curve.column]))
        lines(
            axes,
            pd.concat(curves),
            "epoch",
            "gap",
            "curve",
            colours,
            style="curve",
            dashes=dashes,
            style_order=list(dashes),
        )
        set_title(axes, problem_name(rows.iloc[0]))
    finish(figure, "epoch", "optimality gap", 2)
    return figure
