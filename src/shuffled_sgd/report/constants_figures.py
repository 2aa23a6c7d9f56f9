"""Figures of the constants."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shuffled_sgd.report.style import (
    L_HAT,
    L_MAX,
    L_TILDE,
    PALETTE,
    panels,
    plain,
    ribbon,
    shared_legend,
    style,
)

_FIT: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 0.9}
_ORDER_MARKS = {
    "best_found": ("best order found", "<"),
    "mean_sampled": ("mean (sampled)", "o"),
    "estimate": ("closed form (estimate)", "x"),
    "worst_found": ("worst order found", ">"),
    "certificate": ("certificate (proved)", "|"),
    "full_smoothness": (r"$\|A\|^2/n$", "s"),
    "l_max": (f"${L_MAX}$", "D"),
}


@style()
def figure2(table: pd.DataFrame) -> Figure:
    figure, grid = panels(table.n.nunique(), 4, (2.4, 2.2))
    for axes, (n, rows) in zip(grid, table.groupby("n"), strict=True):
        b, first = rows.batch_size, rows.iloc[0]
        label = "mean ± s.d. over orders"
        ribbon(axes, b, rows.ratio_mean, rows.ratio_std, marker="o", markersize=3, label=label)
        axes.plot(b, np.exp(first.intercept_fit) * b**first.exponent_fit, label="fit", **_FIT)
        exponents = f"fit: $b^{{{first.exponent_fit:.2f}}}$\n"
        exponents += f"at $b = n$: $b^{{{first.exponent_endpoint:.2f}}}$"
        axes.text(0.05, 0.95, exponents, transform=axes.transAxes, va="top")
        axes.set(xscale="log", xlabel="batch size $b$", title=f"$n = {n}$, $d = {first.d:.0f}$")
    for axes in grid[::4]:
        axes.set_ylabel(rf"${L_MAX}\,/\,{L_TILDE}_\pi$")
    shared_legend(figure)
    return figure


@style()
def figure3(table: pd.DataFrame) -> Figure:
    count = table.dataset.nunique()
    figure, grid = panels(count, 3 if count <= 9 else 5, (2.6, 2.0))
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        edges = [*rows.bin_left, rows.bin_right.iloc[-1]]
        axes.stairs(rows.density, edges, fill=True, color=PALETTE[0], alpha=0.8)
        axes.axvline(rows.ratio_mean.iloc[0], label="mean", **_FIT)
        axes.set_title(f"{plain(name)} ({rows.permutations.iloc[0]} orders)")
        axes.set(xlabel=rf"${L_MAX}\,/\,{L_HAT}_\pi$", ylabel="density")
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    shared_legend(figure)
    return figure


@style()
def growth(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, size=(4.5, 2.8))
    n, first = table.n, table.iloc[0]
    ribbon(axes, n, table.ratio_mean, table.ratio_std, marker="o", label="mean ± s.d. over orders")
    fit = np.exp(first.intercept_fit) * n**first.exponent_fit
    axes.plot(n, fit, label=f"fit: $n^{{{first.exponent_fit:.2f}}}$", **_FIT)
    axes.set(xscale="log", xlabel="$n = d$", ylabel=rf"${L_MAX}\,/\,{L_HAT}_\pi$")
    axes.set_title("Standard Gaussian data")
    axes.legend()
    return figure


@style()
def orders(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, size=(9, 1 + 0.35 * len(table)))
    place = np.arange(len(table))
    relative = table[list(_ORDER_MARKS)].div(table.mean_sampled, axis=0)
    axes.hlines(place, relative.best_found, relative.worst_found, color="0.85", linewidth=5)
    for key, (label, marker) in _ORDER_MARKS.items():
        size = 12 if marker == "|" else 6
        axes.plot(relative[key], place, marker, markersize=size, markeredgewidth=1.4, label=label)
    axes.set_yticks(place, map(plain, table.dataset))
    axes.set(xscale="log", ylim=(len(table) - 0.5, -0.5))
    axes.set_xlabel(rf"${L_HAT}_\pi$ and its relatives, over the mean of random orders")
    shared_legend(figure, 4)
    return figure


@style()
def batches(table: pd.DataFrame) -> Figure:
    figure, grid = panels(table.dataset.nunique())
    for axes, (name, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        for constant, symbol, color in (("l_hat", L_HAT, "C0"), ("l_tilde", L_TILDE, "C1")):
            own = rows[rows.constant == constant]
            b, label = own.batch_size, rf"${symbol}_\pi$, sampled"
            ribbon(axes, b, own.mean_sampled, own.std_sampled, color=color, label=label)
            axes.plot(b, own.certificate, ":", color=color, label=f"${symbol}$, certificate")
        axes.axhline(rows.l_max.iloc[0], label=f"${L_MAX}$", **_FIT)
        axes.set(xscale="log", xlabel="batch size $b$", ylabel="constant", title=plain(name))
    shared_legend(figure, 5)
    return figure
