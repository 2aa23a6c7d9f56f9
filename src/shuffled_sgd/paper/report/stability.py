"""The table and the figure of the divergence step, from `experiments.stability`."""

from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from shuffled_sgd.paper.report.style import (
    COLOURS,
    WIDTH,
    figure_style,
    finish,
    panels,
    set_title,
)
from shuffled_sgd.paper.report.wording import L_TILDE, LEVEL_GROWTH, rule_label


class _Curve(NamedTuple):
    column: str
    label: str
    colour: str
    format: str  # Matplotlib's marker and line style
    scheme: str = "rr"


_CURVES = (
    _Curve("divergence_step", "divergence step (measured)", "k", "o-"),
    _Curve("divergence_step", "the same, with replacement", COLOURS[3], "x:", scheme="iid"),
    _Curve("two_over_l_tilde", rf"$2/{L_TILDE}$ (sampled)", COLOURS[4], "--"),
    _Curve("step_best", "best step in a sweep (measured)", COLOURS[5], "*-"),
    _Curve("cap_triangle", rule_label("triangle"), COLOURS[2], "-"),
    _Curve("cap_paper", rule_label("sampled"), COLOURS[0], "--"),
    _Curve("cap_prior", rule_label("prior"), COLOURS[1], "-."),
)
_COMPARED = ("two_over_l_tilde", "step_best", "cap_triangle", "cap_paper", "cap_prior")


def with_ratios(steps: pd.DataFrame) -> pd.DataFrame:
    """Add the divergence step over each other step, and the batch size at which it levels off."""
    table = steps.assign(two_over_l_tilde=2 / steps.l_tilde)
    for column in _COMPARED:
        table[f"over_{column}"] = table.divergence_step / table[column]
    curve = [table.dataset, table.scheme]
    highest = table.divergence_step.groupby(curve).transform("max")
    is_level = table.divergence_step * (1 + LEVEL_GROWTH) >= highest
    level_sizes = table.batch_size.where(is_level).groupby(curve).transform("min")
    return table.assign(level_batch_size=level_sizes.astype(int))


def stability_summary(table: pd.DataFrame) -> pd.DataFrame:
    """For each dataset, random reshuffling at b = 1, where it levels off, and at b = n."""
    keys = ["dataset", "batch_size"]
    with_replacement = table[table.scheme == "iid"].set_index(keys).divergence_step
    rows = table[table.scheme == "rr"].join(with_replacement.rename("iid"), on=keys)
    b = rows.batch_size
    shown = rows[(b == 1) | (b == rows.level_batch_size) | (b == rows.n)]
    return shown.assign(
        name=[_name(row) for row in shown.itertuples()],
        over_iid=shown.divergence_step / shown.iid,
    )


def subsets_note(table: pd.DataFrame) -> str:
    subsets = table[table.n < table.n_dataset].drop_duplicates("dataset")
    return " ".join(
        f"{_name(row)}: {row.n:,} random rows of {row.n_dataset:,}." for row in subsets.itertuples()
    )


@figure_style()
def stability(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """Each step against the batch size, with a panel for each dataset."""
    figure, grid = panels(table.dataset.nunique(), 3, (1, 1), width)
    for axes, (_, rows) in zip(grid, table.groupby("dataset", sort=False), strict=True):
        for curve in _CURVES:
            own = rows[rows.scheme == curve.scheme].dropna(subset=curve.column)
            if not own.empty:
                axes.loglog(
                    own.batch_size,
                    own[curve.column],
                    curve.format,
                    color=curve.colour,
                    label=curve.label,
                    markersize=3,
                    markeredgewidth=0.6,
                )
        first = rows[rows.scheme == "rr"].iloc[0]
        axes.axvline(
            first.level_batch_size,
            color="0.8",
            linewidth=0.8,
            zorder=0,
            label="the divergence step levels off",
        )
        set_title(axes, _name(first))
    finish(figure, "batch size $b$", r"step $\eta$", 2)
    return figure


def _name(row: Any) -> str:
    return f"{row.dataset} (subset)" if row.n < row.n_dataset else row.dataset
