"""Curves and points by hue, drawn by seaborn.

Seaborn takes seconds to import, so only the functions that use it import it.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from shuffled_sgd.paper.report.style import COLOURS, FLOOR


class Look(NamedTuple):
    """How a point is drawn."""

    colour: Any
    marker: str
    area: float  # in square points


def palette(labels: Iterable[str]) -> dict[str, Any]:
    """A colour for each distinct label, in their order."""
    distinct = list(dict.fromkeys(labels))
    if len(distinct) <= len(COLOURS):
        return dict(zip(distinct, COLOURS, strict=False))

    import seaborn as sns

    return dict(zip(distinct, sns.color_palette("husl", len(distinct)), strict=True))


def lines(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    hue: str,
    colours: Mapping[str, Any],
    std: str | None = None,
    **options: Any,
) -> None:
    """A curve for each value of the column `hue`, on a logarithmic y axis.

    The column `std` gives each curve a band up to mean + s.d., and the same factor below the mean,
    since mean − s.d. could reach zero. `options` go to `seaborn.lineplot`.
    """
    import seaborn as sns

    table = table.assign(**{y: table[y].clip(lower=FLOOR)}).reset_index(drop=True)
    sns.lineplot(
        table,
        x=x,
        y=y,
        hue=hue,
        hue_order=list(colours),
        palette=colours,
        estimator=None,
        sort=False,
        ax=axes,
        **options,
    )
    if std:
        for label, rows in table.dropna(subset=std).groupby(hue, sort=False):
            mean, factor = rows[y], 1 + rows[std] / rows[y]
            colour = colours[str(label)]
            axes.fill_between(
                rows[x], mean / factor, mean * factor, color=colour, alpha=0.25, linewidth=0
            )
    axes.set(xlabel="", ylabel="", yscale="log")


def points(
    axes: Axes, table: pd.DataFrame, x: str, y: str, hue: str, looks: Mapping[str, Look]
) -> None:
    """A point for each row, drawn as `looks` says for its value in the column `hue`."""
    import seaborn as sns

    areas = {label: look.area for label, look in looks.items()}
    # Small points come last, so that no large one hides them.
    largest_first = table.sort_values(hue, key=lambda labels: -labels.map(areas), ignore_index=True)
    sns.scatterplot(
        largest_first,
        x=x,
        y=y,
        hue=hue,
        hue_order=list(looks),
        palette={label: look.colour for label, look in looks.items()},
        style=hue,
        style_order=list(looks),
        markers={label: look.marker for label, look in looks.items()},
        size=hue,
        size_order=list(looks),
        sizes=areas,
        zorder=3,
        linewidth=0.3,
        ax=axes,
    )
    axes.set(xlabel="", ylabel="")
