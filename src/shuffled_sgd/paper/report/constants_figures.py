"""Figures of the constants."""

import textwrap
from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shuffled_sgd.paper.report.plots import Look, lines, palette, points
from shuffled_sgd.paper.report.style import (
    COLOURS,
    WIDTH,
    escaped,
    figure_style,
    finish,
    panels,
    set_title,
)
from shuffled_sgd.paper.report.wording import L_HAT, L_MAX, L_TILDE, SYMBOLS

_DASHED: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 0.9}
_ORDER_LABELS = {
    "best_found": "lowest found",
    "mean_sampled": "mean (sampled)",
    "estimate": "closed form (estimate)",
    "worst_found": "highest found",
    "certificate": "bound for all orders (proved)",
    "full_smoothness": r"$\|A\|^2/n$",
    "l_max": f"${L_MAX}$",
}
_ORDER_LOOKS = {
    "best_found": Look(COLOURS[0], "<", area=20),
    "mean_sampled": Look(COLOURS[1], "o", area=45),  # larger, since the estimate may lie on it
    "estimate": Look(COLOURS[2], "X", area=20),
    "worst_found": Look(COLOURS[3], ">", area=20),
    "certificate": Look(COLOURS[4], "d", area=20),
    "full_smoothness": Look(COLOURS[5], "s", area=20),
    "l_max": Look(COLOURS[6], "D", area=20),
}


@figure_style()
def figure2(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """L_max / L̃ against the batch size on Gaussian data, with a panel for each n."""
    figure, grid = panels(table.n.nunique(), 4, (5, 6), width)
    for axes, (n, rows) in zip(grid, table.groupby("n"), strict=True):
        first = rows.iloc[0]
        _ratio_and_fit(axes, rows, "batch_size", "fit of a power law", markersize=2.5)
        both = f"fit: {first.exponent_fit:.2f}\n$b = n$: {first.exponent_endpoint:.2f}"
        axes.text(1, 0.04, both, transform=axes.transAxes, ha="right", size=8)
        axes.set_title(f"$n = {n}$, $d = {first.d:.0f}$")
    finish(figure, "batch size $b$", rf"${L_MAX}\,/\,{L_TILDE}_\pi$")
    return figure


@figure_style()
def figure3(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """A histogram of L_max / L̂ over random orders, for each dataset."""
    import seaborn as sns  # here, as in `plots`, since it is slow to import

    figure, grid = panels(table.dataset.nunique(), 3, (4, 3), width)
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        first = rows.iloc[0]
        sns.histplot(
            x=(rows.bin_left + rows.bin_right) / 2,
            weights=rows.density,
            bins=[*rows.bin_left, rows.bin_right.iloc[-1]],
            element="step",
            color=COLOURS[0],
            linewidth=0,
            label="sampled random orders",
            ax=axes,
        )
        axes.axvline(first.ratio_mean, label="their mean", **_DASHED)
        axes.set(xlabel="", ylabel="")
        mark = " (copy)" if pd.notna(first["copy"]) else ""
        set_title(axes, f"{name}{mark}, {first.permutations}\N{NO-BREAK SPACE}orders")
        axes.xaxis.set_major_locator(MaxNLocator(3, min_n_ticks=3))  # these labels are long
    finish(figure, rf"${L_MAX}\,/\,{L_HAT}_\pi$", "density")
    return figure


@figure_style()
def growth(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """L_max / L̂ against n, on n × n Gaussian data."""
    figure, (axes,) = panels(1, width=width)
    exponent = table.exponent_fit.iloc[0]
    _ratio_and_fit(axes, table, "n", f"fit of a power law: exponent {exponent:.2f}")
    axes.set(xlabel="$n = d$", ylabel=rf"${L_MAX}\,/\,{L_HAT}_\pi$", title="Standard Gaussian data")
    finish(figure)
    return figure


@figure_style()
def orders(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """How far the order moves L̂, with a row for each dataset."""
    figure, axes = _named_rows(table.dataset, width)
    place = np.arange(len(table))
    relative = table[list(_ORDER_LABELS)].div(table.mean_sampled, axis=0)
    axes.hlines(place, relative.best_found, relative.worst_found, color="0.85", linewidth=4)
    marks = relative.assign(place=place).melt("place")
    marks["label"] = marks.variable.map(_ORDER_LABELS)
    looks = {_ORDER_LABELS[column]: look for column, look in _ORDER_LOOKS.items()}
    points(axes, marks, "value", "place", "label", looks)
    finish(figure, rf"multiple of the sampled mean of ${L_HAT}_\pi$", columns=4)
    return figure


@figure_style()
def batches(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """L̂ and L̃ against the batch size, with a panel for each dataset."""
    sampled = table.assign(
        orders="mean of random orders (sampled)",
        share=table.mean_sampled / table.l_max,
        std=table.std_sampled / table.l_max,
    )
    proved = table.assign(orders="bound for all (proved)", share=table.certificate / table.l_max)
    both = pd.concat([sampled, proved])
    symbols = {"l_hat": rf"${L_HAT}_\pi$", "l_tilde": rf"${L_TILDE}_\pi$"}
    both["constant"] = both.constant.map(symbols)
    colours = palette(both.constant)
    figure, grid = panels(table.dataset.nunique(), width=width)
    for axes, (name, rows) in zip(grid, both.groupby("dataset", sort=False), strict=True):
        lines(axes, rows, "batch_size", "share", "constant", colours, "std", style="orders")
        axes.set_xscale("log")
        set_title(axes, str(name))
    finish(figure, "batch size $b$", f"share of ${L_MAX}$", 2)
    return figure


@figure_style()
def named_table(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """The ratio against the batch size, or else n. If neither varies, each case is a point.

    The next setting that varies gives the colours, and the others join the dataset in the titles.
    """
    words = table[["dataset"]].assign(
        dataset=table.dataset.where(table["copy"].isna(), table.dataset + " (copy)"),
        constant=[f"${SYMBOLS[name]}$" for name in table.constant],
        scale=table.scale,
        size=table["size"].map("{} rows".format),
    )
    settings = ("constant", "scale", "size", "batch_size")
    varying = [key for key in settings if table[key].nunique() > 1]
    x_setting = varying.pop() if "size" in varying or "batch_size" in varying else None
    hue, *in_titles = varying or ["constant"]
    cases = table.assign(
        label=words[hue], title=words[["dataset", *in_titles]].agg(", ".join, axis=1)
    )
    ratio_label = rf"${L_MAX}$ / mean"
    if hue != "constant":
        ratio_label += f" {words.constant.iloc[0]}"
    if x_setting == "batch_size":
        return _ratio_curves(cases, "batch_size", "batch size $b$", ratio_label, width)
    if x_setting == "size":
        return _ratio_curves(cases, "n", "rows $n$", ratio_label, width)
    return _ratio_points(cases, ratio_label, width)


def _ratio_curves(cases: pd.DataFrame, x: str, x_label: str, y_label: str, width: float) -> Figure:
    """A panel for each `title`, and a curve for each `label`."""
    colours = palette(cases.label)
    figure, grid = panels(cases.title.nunique(), width=width)
    for axes, (title, rows) in zip(grid, cases.groupby("title", sort=False), strict=True):
        lines(
            axes,
            rows.sort_values(x),
            x,
            "ratio",
            "label",
            colours,
            marker="o",
            markeredgewidth=0,
            style="label",  # dashes too, since curves may be equal
            style_order=list(colours),
        )
        axes.set(xscale="log", xlim=(cases[x].min() / 1.2, cases[x].max() * 1.2))
        set_title(axes, str(title))
    finish(figure, x_label, y_label)
    return figure


def _ratio_points(cases: pd.DataFrame, x_label: str, width: float) -> Figure:
    """A row for each `title`, and a point for each `label`."""
    figure, axes = _named_rows(cases.title.unique(), width)
    looks = {
        label: Look(colour, marker, area=20)
        for (label, colour), marker in zip(palette(cases.label).items(), cycle("os^v"))
    }
    # Each label lies a little above or below its row, so that equal ratios stay visible.
    shifts = pd.factorize(cases.label)[0] - (len(looks) - 1) / 2
    places = pd.factorize(cases.title)[0] + 0.5 * shifts / len(looks)
    points(axes, cases.assign(place=places), "ratio", "place", "label", looks)
    axes.grid(axis="y", color="0.9")
    finish(figure, x_label)
    return figure


def _named_rows(names: Collection[str], width: float) -> tuple[Figure, Axes]:
    """One panel with a row for each name, and a logarithmic x axis."""
    figure, (axes,) = panels(1, width=width)
    figure.set_figheight(0.6 + 0.25 * len(names))
    axes.set_yticks(range(len(names)), [escaped(textwrap.fill(n, 20, max_lines=2)) for n in names])
    axes.set(xscale="log", ylim=(len(names) - 0.5, -0.5))
    return figure, axes


def _ratio_and_fit(axes: Axes, rows: pd.DataFrame, x: str, fit_label: str, **look: Any) -> None:
    """The mean ratio against the column `x`, and the power law that was fitted to it."""
    first = rows.iloc[0]
    rows = rows.assign(label="mean over sampled orders")
    colours = palette(rows.label)
    look |= {"marker": "o", "markeredgewidth": 0}
    lines(axes, rows, x, "ratio_mean", "label", colours, "ratio_std", **look)
    fit = np.exp(first.intercept_fit) * rows[x] ** first.exponent_fit
    axes.plot(rows[x], fit, label=fit_label, **_DASHED)
    axes.set_xscale("log")
