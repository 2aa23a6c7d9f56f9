"""Figures of runs of SGD."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
from shuffled_sgd.report.symbols import L_HAT, L_MAX, L_TILDE

_GAP = r"$f(x_k) - \inf f$"
_NO_LABELS = "None of the chosen datasets has labels."
_RULES = {
    "prior": (rf"prior: $1/(\sqrt{{2}}\,n{L_MAX})$", "C1", ":"),
    "theorem": (rf"theorem: $1/(n\sqrt{{2{L_HAT}{L_TILDE}}})$", "C2", "--"),
    "paper": (rf"paper: $1/(n\sqrt{{{L_HAT}{L_TILDE}}})$", "C0", "-"),
}
_SCHEMES = {
    "rr": ("RR", "C0", "-"),
    "so": ("SO", "C1", "--"),
    "iid": ("with replacement", "C7", "-"),
    "ig_given": ("IG, given order", "C4", "-."),
    "ig_best": ("IG, best order found", "C2", ":"),
    "ig_worst": ("IG, worst order found", "C3", ":"),
}
_MARKS = {
    "prior": ("earlier theory", "C1", "v"),
    "guaranteed": ("guaranteed", "C2", "s"),
    "paper": ("Figure 1 (sampled)", "C0", "^"),
    "inverse_l_max": (f"$1/{L_MAX}$", "C4", "D"),
    "best": ("best in the sweep", "C5", "*"),
}


@style()
def figure1(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS, width)
    figure, grid = panels(table.dataset.nunique(), width=width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        _curves(axes, rows, "step_rule", _RULES)
        heading(axes, _title(rows))
    label_edges(grid, "epoch $k$", _GAP)
    shared_legend(figure)
    return figure


@style()
def schemes(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS, width)
    count = table.dataset.nunique()
    figure, grid = panels(2 * count, 2, (5, 3), width)
    groups = table.groupby(["dataset", "step_rule"], sort=False)
    for axes, ((_, rule), rows) in zip(grid, groups, strict=True):
        _curves(axes, rows, "scheme", _SCHEMES)
        step = "each at its theorem's cap" if rule == "cap" else "all at RR's best step"
        heading(axes, f"{_title(rows)}", step)
    label_edges(grid, "epoch $k$", _GAP)
    shared_legend(figure, 3)
    return figure


@style()
def steps(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS, width)
    count = table.dataset.nunique()
    figure, grid = panels(count, 3, (3, 2), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        shown = rows.assign(gap=rows.gap.fillna(np.inf).clip(FLOOR, 100 * start))
        marks = shown.assign(mark=rows.marks.fillna("").str.split()).explode("mark")
        axes.loglog(shown.step, shown.gap, color="0.25", linewidth=1)
        for name, (label, color, marker) in _MARKS.items():
            own = marks[marks.mark == name]
            size = 7 if marker == "*" else 4
            axes.plot(own.step, own.gap, marker, color=color, markersize=size, label=label)
        for limit in marks.step[marks.mark == "limit"]:
            axes.axvline(limit, color="C3", linestyle="--", label="no better than the start")
        axes.set(xlabel=r"step $\eta$", ylabel=f"gap after {rows.epochs.iloc[0]:.0f} epochs")
        axes.set_ylim(top=10 * start)
        heading(axes, _title(rows))
    shared_legend(figure)
    return figure


@style()
def bounds(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    groups = table.groupby(["dataset", "loss", "batch_size"], sort=False)
    figure, grid = panels(groups.ngroups, 4, width=width)
    for axes, ((*_, b), rows) in zip(grid, groups, strict=True):
        for k, (scheme, own) in enumerate(rows.groupby("scheme", sort=False)):
            name = str(scheme).upper()
            look: dict[str, Any] = {"color": f"C{k}", "linewidth": 2 - k / 2}  # they often coincide
            ribbon(axes, own.epoch, own.gap_mean, own.gap_std, label=f"{name}, measured", **look)
            axes.plot(own.epoch, own.bound, "--", label=f"{name}, proved bound", **look)
        axes.set(xlabel="epoch $k$", ylabel=r"$f(\hat{x}_k) - f(x^\star)$")
        heading(axes, f"{_title(rows)}, b = {b}")
    shared_legend(figure)
    return figure


def _curves(
    axes: Axes, rows: pd.DataFrame, key: str, looks: Mapping[str, tuple[str, str, str]]
) -> None:
    for name, (label, color, dashes) in looks.items():
        own = rows[rows[key] == name]
        ribbon(axes, own.epoch, own.gap_mean, own.gap_std, label=label, color=color, ls=dashes)
        if own.diverged.any():
            axes.plot(own.epoch.iloc[-1], own.gap_mean.iloc[-1], "kx", label="then diverged")


def _title(rows: pd.DataFrame) -> str:
    return f"{rows.dataset.iloc[0]}, {rows.loss.iloc[0].replace('_', ' ')} loss"
