"""Figures of runs of SGD."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.report.style import (
    FLOOR,
    L_HAT,
    L_MAX,
    L_TILDE,
    panels,
    placeholder,
    plain,
    ribbon,
    shared_legend,
    style,
)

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
def figure1(table: pd.DataFrame) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS)
    figure, grid = panels(table.dataset.nunique())
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        _curves(axes, rows, "step_rule", _RULES)
        axes.set_title(_title(rows))
    shared_legend(figure)
    return figure


@style()
def schemes(table: pd.DataFrame) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS)
    count = table.dataset.nunique()
    figure, grid = panels(2 * count, 4 if count > 1 else 2)
    groups = table.groupby(["dataset", "step_rule"], sort=False)
    for axes, ((_, rule), rows) in zip(grid, groups, strict=True):
        _curves(axes, rows, "scheme", _SCHEMES)
        step = "each at its theorem's cap" if rule == "cap" else "all at RR's best step"
        axes.set_title(f"{_title(rows)}\n{step}")
    shared_legend(figure, 6)
    return figure


@style()
def steps(table: pd.DataFrame) -> Figure:
    if table.empty:
        return placeholder(_NO_LABELS)
    count = table.dataset.nunique()
    figure, grid = panels(count, 2 if count == 4 else 3, (3.5, 2.5))
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        start = max(rows.gap_at_start.iloc[0], FLOOR)
        shown = rows.assign(gap=rows.gap.fillna(np.inf).clip(FLOOR, 100 * start))
        marks = shown.assign(mark=rows.marks.fillna("").str.split()).explode("mark")
        axes.loglog(shown.step, shown.gap, color="0.25", linewidth=1)
        for name, (label, color, marker) in _MARKS.items():
            own = marks[marks.mark == name]
            size = 10 if marker == "*" else 5
            axes.plot(own.step, own.gap, marker, color=color, markersize=size, label=label)
        for limit in marks.step[marks.mark == "limit"]:
            axes.axvline(limit, color="C3", linestyle="--", label="no better than the start")
        axes.set(xlabel=r"step $\eta$", ylabel=f"gap after {rows.epochs.iloc[0]:.0f} epochs")
        axes.set(title=_title(rows), ylim=(None, 10 * start))
    shared_legend(figure)
    return figure


@style()
def bounds(table: pd.DataFrame) -> Figure:
    groups = table.groupby(["dataset", "loss", "batch_size"], sort=False)
    figure, grid = panels(groups.ngroups, 4, (2.7, 2.1))
    for axes, ((*_, b), rows) in zip(grid, groups, strict=True):
        for k, (scheme, own) in enumerate(rows.groupby("scheme", sort=False)):
            name = str(scheme).upper()
            look: dict[str, Any] = {"color": f"C{k}", "linewidth": 2 - k / 2}  # they often coincide
            ribbon(axes, own.epoch, own.gap_mean, own.gap_std, label=f"{name}, measured", **look)
            axes.plot(own.epoch, own.bound, "--", label=f"{name}, proved bound", **look)
        axes.set(xlabel="epoch $k$", ylabel=r"$f(\hat{x}_k) - f(x^\star)$")
        axes.set_title(f"{_title(rows)}, $b = {b}$")
    shared_legend(figure)
    return figure


@style()
def training_curve(curve: pd.DataFrame, title: str) -> Figure:
    figure, (axes,) = panels(1, size=(4.5, 2.8))
    axes.plot(curve.epoch, curve.objective, label="last iterate")
    axes.plot(curve.epoch, curve.objective_average, "--", label="averaged iterate")
    positive = (curve[["objective", "objective_average"]] > 0).all(axis=None)
    axes.set(xlabel="epoch $k$", ylabel="$f$", yscale="log" if positive else "linear")
    axes.set_title(plain(title))
    axes.legend()
    return figure


def _curves(
    axes: Axes, rows: pd.DataFrame, key: str, looks: Mapping[str, tuple[str, str, str]]
) -> None:
    for name, (label, color, dashes) in looks.items():
        own = rows[rows[key] == name]
        ribbon(axes, own.epoch, own.gap_mean, own.gap_std, label=label, color=color, ls=dashes)
        if own.diverged.any():
            axes.plot(own.epoch.iloc[-1], own.gap_mean.iloc[-1], "kx", label="then diverged")
    axes.set(xlabel="epoch $k$", ylabel=_GAP)


def _title(rows: pd.DataFrame) -> str:
    return f"{plain(rows.dataset.iloc[0])}, {rows.loss.iloc[0].replace('_', ' ')} loss"
