"""Figures of the constants."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shuffled_sgd.report.style import (
    WIDTH,
    heading,
    label_edges,
    panels,
    plain,
    ribbon,
    shared_legend,
    style,
)
from shuffled_sgd.report.symbols import L_HAT, L_MAX, L_TILDE

_FIT: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 0.9}
_SAMPLED = "mean ± s.d. over sampled orders"
_ORDER_MARKS = {
    "best_found": ("lowest found", "<"),
    "mean_sampled": ("mean (sampled)", "o"),
    "estimate": ("closed form (estimate)", "x"),
    "worst_found": ("highest found", ">"),
    "certificate": ("bound for all orders (proved)", "|"),
    "full_smoothness": (r"$\|A\|^2/n$", "s"),
    "l_max": (f"${L_MAX}$", "D"),
}


@style()
def figure2(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    figure, grid = panels(table.n.nunique(), 4, (5, 6), width)
    for axes, (n, rows) in zip(grid, table.groupby("n"), strict=True):
        b, first = rows.batch_size, rows.iloc[0]
        ribbon(axes, b, rows.ratio_mean, rows.ratio_std, marker="o", markersize=2, label=_SAMPLED)
        fit = np.exp(first.intercept_fit) * b**first.exponent_fit
        axes.plot(b, fit, label="fit of a power law", **_FIT)
        both = f"fit: {first.exponent_fit:.2f}\n$b = n$: {first.exponent_endpoint:.2f}"
        axes.text(1, 0.04, both, transform=axes.transAxes, ha="right", size=8)
        axes.set(xscale="log", title=f"$n = {n}$")
    label_edges(grid, "batch size $b$", rf"${L_MAX}\,/\,{L_TILDE}_\pi$")
    note = f"Gaussian data, $d={table.d.iloc[0]}$. Inset: the exponent by the fit, and at $b=n$."
    shared_legend(figure, note=note)
    return figure


@style()
def figure3(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    figure, grid = panels(table.dataset.nunique(), 3, (4, 3), width)
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        edges, first = [*rows.bin_left, rows.bin_right.iloc[-1]], rows.iloc[0]
        axes.stairs(rows.density, edges, fill=True, alpha=0.8, label="sampled random orders")
        axes.axvline(first.ratio_mean, label="their mean", **_FIT)
        mark = " (copy)" if pd.notna(first["copy"]) else ""
        heading(axes, f"{name}{mark}, {first.permutations}\N{NO-BREAK SPACE}orders")
        axes.xaxis.set_major_locator(MaxNLocator(3, min_n_ticks=3))  # these labels are long
    label_edges(grid, rf"${L_MAX}\,/\,{L_HAT}_\pi$", "density")
    shared_legend(figure)
    return figure


@style()
def growth(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    figure, (axes,) = panels(1, width=width)
    n, first = table.n, table.iloc[0]
    ribbon(axes, n, table.ratio_mean, table.ratio_std, marker="o", label=_SAMPLED)
    fit = np.exp(first.intercept_fit) * n**first.exponent_fit
    axes.plot(n, fit, label=f"fit of a power law: exponent {first.exponent_fit:.2f}", **_FIT)
    axes.set(xscale="log", xlabel="$n = d$", ylabel=rf"${L_MAX}\,/\,{L_HAT}_\pi$")
    axes.set_title("Standard Gaussian data")
    shared_legend(figure)
    return figure


@style()
def orders(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    figure, (axes,) = panels(1, width=width)
    figure.set_figheight(0.6 + 0.25 * len(table))
    place = np.arange(len(table))
    relative = table[list(_ORDER_MARKS)].div(table.mean_sampled, axis=0)
    axes.hlines(place, relative.best_found, relative.worst_found, color="0.85", linewidth=4)
    for key, (label, marker) in _ORDER_MARKS.items():
        size = 9 if marker == "|" else 4
        axes.plot(relative[key], place, marker, markersize=size, markeredgewidth=1.1, label=label)
    axes.set_yticks(place, [plain(textwrap.fill(name, 20, max_lines=2)) for name in table.dataset])
    axes.set(xscale="log", ylim=(len(table) - 0.5, -0.5))
    axes.set_xlabel(rf"multiple of the sampled mean of ${L_HAT}_\pi$")
    shared_legend(figure, 4)
    return figure


@style()
def batches(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    figure, grid = panels(table.dataset.nunique(), width=width)
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        for constant, symbol, color in (("l_hat", L_HAT, "C0"), ("l_tilde", L_TILDE, "C1")):
            own = rows[rows.constant == constant]
            b, share = own.batch_size, own.select_dtypes("number").div(own.l_max, axis=0)
            label = rf"${symbol}_\pi$, random orders (sampled)"
            ribbon(axes, b, share.mean_sampled, share.std_sampled, color=color, label=label)
            label = rf"${symbol}_\pi$, bound for all orders (proved)"
            axes.plot(b, share.certificate, ":", color=color, label=label)
        axes.set_xscale("log")
        heading(axes, str(name))
    label_edges(grid, "batch size $b$", f"share of ${L_MAX}$")
    shared_legend(figure, 2)
    return figure
