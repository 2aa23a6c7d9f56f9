"""The figures of the command line."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.definitions.schemes import scheme_named
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.report.style import FLOOR, heading, panels, plain, shared_legend, style
from shuffled_sgd.report.symbols import L_HAT, L_MAX, L_TILDE

# The summary, the sampled orders, and the sweep if there was one.
Part = tuple[Mapping[str, Any], pd.DataFrame, pd.DataFrame | None]


@style()
def analysis(parts: Sequence[Part], title: str) -> Figure:
    """A row for each batch size."""
    columns = 1 if parts[0][2] is None else 2
    figure, grid = panels(columns * len(parts), columns, (4, 3))
    for k, (summary, samples, tuning) in enumerate(parts):
        _gains(grid[columns * k], summary, samples)
        if tuning is not None:
            _sweep(grid[columns * k + 1], summary, tuning)
    figure.suptitle(plain(title))
    shared_legend(figure)
    return figure


@style()
def training_curve(curve: pd.DataFrame, title: str) -> Figure:
    figure, (axes,) = panels(1)
    axes.plot(curve.epoch, curve.objective, label="last iterate")
    axes.plot(curve.epoch, curve.objective_average, "--", label="averaged iterate")
    positive = (curve[["objective", "objective_average"]] > 0).all(axis=None)
    axes.set(xlabel="epoch $k$", ylabel="$f$", yscale="log" if positive else "linear")
    heading(axes, title)
    axes.legend()
    return figure


@style()
def orders(sweeps: pd.DataFrame, step: float, start: float, epochs: int, title: str) -> Figure:
    """f against the step, for each scheme. Buffers share a hue, and darken as they grow."""
    figure, (axes,) = panels(1)
    schemes = [scheme_named(name) for name in sweeps.scheme.unique()]
    buffers = [scheme for scheme in schemes if scheme.size]
    others = [scheme for scheme in schemes if not scheme.size]
    for scheme in schemes:
        rows = sweeps[sweeps.scheme == scheme.name]
        look: dict[str, Any] = (
            {"color": f"C{others.index(scheme)}"}
            if not scheme.size
            else {
                "color": str(0.8 - 0.7 * buffers.index(scheme) / len(buffers)),
                "linewidth": 0.7,
                "zorder": 1,
            }
        )
        ends = rows.objective.clip(FLOOR, 100 * max(start, FLOOR))
        axes.loglog(rows.step, ends, label=plain(scheme.label), **look)
    axes.axvline(step, color="0.25", linestyle=":", label="reshuffling's measured step")
    lowest = max(sweeps.objective.min(), FLOOR)
    axes.set(
        xlabel=r"step $\eta$",
        ylabel=f"$f$ after {epochs} epochs",
        ylim=(0.9 * lowest, 3 * max(start, lowest)),
    )
    heading(axes, title)
    shared_legend(figure)
    return figure


def _gains(axes: Axes, summary: Mapping[str, Any], samples: pd.DataFrame) -> None:
    gains = summary["l_max"] / np.sqrt(samples.l_hat) / np.sqrt(samples.l_tilde)
    axes.ecdf(gains, color="0.25", label="random orders (sampled)")
    _mark(axes, "guaranteed", summary["gain_guaranteed"])
    _mark(axes, "prior", 1)
    axes.set_xlabel(rf"gain ${L_MAX}\,/\,({L_HAT}_\pi{L_TILDE}_\pi)^{{1/2}}$")
    axes.set(ylabel="share of orders below", title=f"$b = {summary['batch_size']}$")


def _sweep(axes: Axes, summary: Mapping[str, Any], tuning: pd.DataFrame) -> None:
    shown = tuning[tuning.objective <= 10 * tuning.objective.iloc[0]]
    axes.loglog(shown.step, shown.objective.clip(FLOOR), color="0.25")
    for name in STEP_RULES:
        if step := summary.get(f"step_{name.replace('-', '_')}"):
            _mark(axes, name, step)
    axes.set(xlabel=r"step $\eta$", ylabel=f"$f$ after {summary['epochs']} epochs")


def _mark(axes: Axes, name: str, at: float) -> None:
    rule, color = STEP_RULES[name], f"C{list(STEP_RULES).index(name)}"
    axes.axvline(at, color=color, linestyle="--", label=f"{rule.label} ({rule.basis})")
