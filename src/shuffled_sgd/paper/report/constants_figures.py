"""Figures of the constants."""

import textwrap
from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shuffled_sgd.paper.report.plots import COLOURS, lines, palette, points
from shuffled_sgd.paper.report.style import WIDTH, escaped, finish, panels, set_title, style
from shuffled_sgd.paper.report.wording import L_HAT, L_MAX, L_TILDE, SYMBOLS

_DASHED: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 0.9}
_ORDER_MARKS = {
    "best_found": ("lowest found", "<"),
    "mean_sampled": ("mean (sampled)", "o"),
    "estimate": ("closed form (estimate)", "X"),
    "worst_found": ("highest found", ">"),
    "certificate": ("bound for all orders (proved)", "d"),
    "full_smoothness": (r"$\|A\|^2/n$", "s"),
    "l_max": (f"${L_MAX}$", "D"),
}


@style()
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


@style()
def figure3(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """A histogram of L_max / L̂ over random orders, for each dataset."""
    figure, grid = panels(table.dataset.nunique(), 3, (4, 3), width)
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        edges, first = [*rows.bin_left, rows.bin_right.iloc[-1]], rows.iloc[0]
        bars = {"x": (rows.bin_left + rows.bin_right) / 2, "weights": rows.density, "bins": edges}
        look = {"element": "step", "color": COLOURS[0], "linewidth": 0}
        sns.histplot(**bars, **look, label="sampled random orders", ax=axes)
        axes.axvline(first.ratio_mean, label="their mean", **_DASHED)
        axes.set(xlabel="", ylabel="")
        mark = " (copy)" if pd.notna(first["copy"]) else ""
        set_title(axes, f"{name}{mark}, {first.permutations}\N{NO-BREAK SPACE}orders")
        axes.xaxis.set_major_locator(MaxNLocator(3, min_n_ticks=3))  # these labels are long
    finish(figure, rf"${L_MAX}\,/\,{L_HAT}_\pi$", "density")
    return figure


@style()
def growth(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """L_max / L̂ against n, on n × n Gaussian data."""
    figure, (axes,) = panels(1, width=width)
    exponent = table.exponent_fit.iloc[0]
    _ratio_and_fit(axes, table, "n", f"fit of a power law: exponent {exponent:.2f}")
    axes.set(xlabel="$n = d$", ylabel=rf"${L_MAX}\,/\,{L_HAT}_\pi$", title="Standard Gaussian data")
    finish(figure)
    return figure


@style()
def orders(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """How far the order moves L̂, with a row for each dataset."""
    figure, axes = _named_rows(table.dataset, width)
    place = np.arange(len(table))
    relative = table[list(_ORDER_MARKS)].div(table.mean_sampled, axis=0)
    axes.hlines(place, relative.best_found, relative.worst_found, color="0.85", linewidth=4)
    marks = relative.assign(place=place).melt("place")
    marks["label"] = [_ORDER_MARKS[key][0] for key in marks.variable]
    looks = {
        label: (colour, marker, 45 if marker == "o" else 20)  # the estimate lies on the mean
        for (label, marker), colour in zip(_ORDER_MARKS.values(), COLOURS, strict=False)
    }
    points(axes, marks, "value", "place", "label", looks)
    finish(figure, rf"multiple of the sampled mean of ${L_HAT}_\pi$", columns=4)
    return figure


@style()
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


@style()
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
    varying = [key for key in (*words.columns[1:], "batch_size") if table[key].nunique() > 1]
    along = varying.pop() if {"size", "batch_size"} & {*varying} else None
    hue, *others = varying or ["constant"]
    titles = words[["dataset", *others]].agg(", ".join, axis=1)
    table = table.assign(label=words[hue], place=pd.factorize(titles)[0])
    colours = palette(table.label)
    ratio = rf"${L_MAX}$ / mean" + ("" if hue == "constant" else f" {words.constant.iloc[0]}")
    if along:
        x, name = ("n", "rows $n$") if along == "size" else (along, "batch size $b$")
        figure, grid = panels(titles.nunique(), width=width)
        for axes, title in zip(grid, titles.unique(), strict=True):
            rows = table[titles == title].sort_values(x)
            dashed: Any = {"style": "label", "style_order": list(colours)}  # curves may be equal
            lines(axes, rows, x, "ratio", "label", colours, marker="o", markeredgewidth=0, **dashed)
            axes.set(xscale="log", xlim=(table[x].min() / 1.2, table[x].max() * 1.2))
            set_title(axes, title)
        finish(figure, name, ratio)
    else:
        figure, axes = _named_rows(titles.unique(), width)
        looks = {k: (c, m, 20) for (k, c), m in zip(colours.items(), cycle("os^v"))}
        shifts = pd.factorize(table.label)[0] - (len(looks) - 1) / 2  # equal ratios stay visible
        table["place"] += 0.5 * shifts / len(looks)
        points(axes, table, "ratio", "place", "label", looks)
        axes.grid(axis="y", color="0.9")
        finish(figure, ratio)
    return figure


def _named_rows(names: Collection[str], width: float) -> tuple[Figure, Axes]:
    """One panel with a row for each name, and a logarithmic x axis."""
    figure, (axes,) = panels(1, width=width)
    figure.set_figheight(0.6 + 0.25 * len(names))
    axes.set_yticks(range(len(names)), [escaped(textwrap.fill(n, 20, max_lines=2)) for n in names])
    axes.set(xscale="log", ylim=(len(names) - 0.5, -0.5))
    return figure, axes


def _ratio_and_fit(axes: Axes, rows: pd.DataFrame, x: str, fit_label: str, **look: Any) -> None:
    rows, first = rows.assign(label="mean over sampled orders"), rows.iloc[0]
    colours = palette(rows.label)
    look |= {"marker": "o", "markeredgewidth": 0}
    lines(axes, rows, x, "ratio_mean", "label", colours, "ratio_std", **look)
    fit = np.exp(first.intercept_fit) * rows[x] ** first.exponent_fit
    axes.plot(rows[x], fit, label=fit_label, **_DASHED)
    axes.set_xscale("log")
