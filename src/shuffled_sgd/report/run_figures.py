"""Figures of the steps and the bounds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shuffled_sgd.definitions.studies import STUDY_STEP_RULES
from shuffled_sgd.report.style import (
    FLOOR,
    WIDTH,
    heading,
    label_edges,
    panels,
    placeholder,
    ribbon,
    shared_legend,
    style,
)

NO_LABELS = "None of the chosen datasets has labels."

_MARKS: dict[str, dict[str, Any]] = {
    "prior": {"color": "C1", "marker": "v"},
    "guaranteed": {"color": "C0", "marker": "s"},
    "paper": {"color": "C6", "marker": "^"},
    # A ring, since it may coincide with another.
    "best-bound": {"color": "C2", "marker": "o", "markersize": 9, "fillstyle": "none"},
    "inverse_l_max": {"color": "C4", "marker": "D"},
    "best": {"color": "k", "marker": "*", "markersize": 6},
    "edge": {"color": "k", "marker": ">"},
}
_MEASURED = {"best": "best in the sweep (measured)", "edge": "lowest, at the sweep's edge"}
# The last is the thinnest, since it may coincide with the one before.
_THEORIES = {
    "prior": ("step of Mishchenko et al.", "C1", 1.1),
    "paper": ("step of Cai et al.", "C0", 1.7),
    "ours": ("step with the lowest bound", "C2", 0.9),
}
_VACUOUS = "no bound is\nbelow the start"
_KINDS = {"proved bound, against any point": "--", "runs, mean ± s.d.": "-", "the start": ":"}


def problem_name(row: Any) -> str:
    return f"{row.dataset}, {row.loss.replace('_', ' ')} loss"


def rule_label(name: str, formula: bool = False) -> str:
    rule = STUDY_STEP_RULES[name]
    return f"{rule.label} ({rule.basis})" + (
        f": ${rule.formula}$" if formula and rule.formula else ""
    )


@style()
def steps(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    if table.empty:
        return placeholder(NO_LABELS, width)
    figure, grid = panels(table.dataset.nunique(), 3, (3, 2), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        shown = rows.assign(gap=rows.gap.fillna(np.inf).clip(FLOOR, 100 * start))
        marks = shown.assign(mark=rows.marks.fillna("").str.split()).explode("mark")
        axes.loglog(shown.step, shown.gap, color="0.4", linewidth=0.9)
        for name, look in _MARKS.items():
            if len(own := marks[marks.mark == name]):
                label = _MEASURED.get(name) or rule_label(name)
                axes.plot(own.step, own.gap, linestyle="", label=label, **look)
        for limit in marks.step[marks.mark == "limit"]:
            axes.axvline(limit, color="C3", linestyle="--", label="no better than the start")
        axes.set_ylim(top=10 * start)
        heading(axes, problem_name(rows.iloc[0]))
    label_edges(grid, r"step $\eta$", rf"$f(x_{{{table.epochs.iloc[0]:.0f}}}) - \inf f$")
    shared_legend(figure, 3, "one run of random reshuffling at each step; b = 1")
    return figure


@style()
def bounds(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    groups = table.query("scheme == 'rr' and batch_size == 1").groupby(
        ["dataset", "loss"], sort=False
    )
    figure, grid = panels(groups.ngroups, 3, (5, 4), width)
    for axes, (_, rows) in zip(grid, groups, strict=True):
        for theory, (label, color, thickness) in _THEORIES.items():
            mean, std, bound = (rows[f"{theory}_{key}"] for key in ("gap_mean", "gap_std", "bound"))
            if bound.notna().any():
                ribbon(axes, rows.epoch, mean, std, label=label, color=color, linewidth=thickness)
                axes.plot(rows.epoch, bound, "--", color=color, linewidth=thickness)
        axes.axhline(start := max(rows.gap_at_start.iloc[0], FLOOR), color="0.3", linestyle=":")
        if rows.ours_bound.iloc[-1] >= start:
            axes.text(0.5, 0.1, _VACUOUS, transform=axes.transAxes, ha="center", size=8)
        heading(axes, problem_name(rows.iloc[0]))
    for label, dashes in _KINDS.items():
        grid[-1].plot([], [], dashes, color="0.3", label=label)
    label_edges(grid, "epoch $k$", r"$f(\bar{x}_k) - \inf f$")
    shared_legend(
        figure, 2, "random reshuffling; b = 1; each bound has its own average of iterates"
    )
    return figure
