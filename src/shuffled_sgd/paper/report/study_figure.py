"""The figure of a study. Figure 1 and the comparison of schemes are studies too."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.definitions.studies import STUDY_STEP_RULES
from shuffled_sgd.paper.report.plots import lines, palette
from shuffled_sgd.paper.report.study_words import NO_RENAMING, UPDATE_SETTINGS, StudyWords
from shuffled_sgd.paper.report.style import (
    FLOOR,
    WIDTH,
    escaped,
    figure_style,
    finish,
    panels,
    placeholder,
    set_title,
)
from shuffled_sgd.paper.report.wording import NO_LABELS

_HIGHEST = 1000  # the y axis ends at so many times the start, or one run could flatten the others
_MOST_COLUMNS = 3
_NARROW_PANEL, _WIDE_PANEL = (8, 7), (5, 3)  # width to height
_PROBLEM = ("dataset", "ridge")  # the settings that change the function f


@figure_style()
def study(
    table: pd.DataFrame,
    width: float = WIDTH,
    curves: Sequence[str] = (),
    labels: Mapping[str, str] = NO_RENAMING,
    share_axes: bool = True,
) -> Figure:
    """The settings `curves` make a panel's curves, and whatever else varies makes the panels.

    `StudyWords` describes `curves` and `labels`. With `share_axes`, the panels of one problem have
    the same axes.
    """
    if table.empty:
        return placeholder(NO_LABELS, width)
    words = StudyWords(table, curves, labels)
    has_gap = bool(words.table.gap_mean.notna().all())
    cost, cost_label = _cost(words.table)
    points = words.of_setting.assign(
        label=_legend(words),
        cost=cost,
        value=_gaps(words.table) if has_gap else words.table.f_mean,
        std=words.table.gap_std,
        diverged=words.table.diverged > 0,
    )
    points = _with_auto_beside_each_step(points, words)

    facets = [key for key in words.varying if key not in words.curves]
    figure = _draw_panels(points, facets, width, share_axes)
    finish(figure, cost_label, _loss_label(words.table, has_gap))
    return figure


def _cost(table: pd.DataFrame) -> tuple[pd.Series, str]:
    """The x axis and its label: epochs, unless an epoch takes more or fewer than n gradients."""
    if "gradients" in table and (table.gradients != table.epoch * table.n).any():
        return table.gradients / table.n, "passes"
    return table.epoch, "epoch $k$"


def _gaps(table: pd.DataFrame) -> pd.Series:
    """A gap below the error of inf f says nothing, so it is drawn at that error."""
    return table.gap_mean.clip(lower=table.get("infimum_error", FLOOR))


def _loss_label(table: pd.DataFrame, has_gap: bool) -> str:
    is_last = table.output == "last"
    if is_last.all():
        loss = "f(x_k)"
    elif is_last.any():
        loss = "f"
    else:
        loss = r"f(\bar{x}_k)"
    return rf"${loss} - \inf f$" if has_gap else f"${loss}$"


def _legend(words: StudyWords) -> pd.Series:
    """Each row's entry, for Matplotlib. Where the curves are steps, rules show their formulas."""
    legend = words.legend.map(_as_entry)
    if words.curves != ["step"]:
        return legend
    formulas = {
        name: f": ${rule.formula}$"
        for name, rule in STUDY_STEP_RULES.items()
        if rule.formula and name not in words.labels
    }
    return legend + words.names.step.map(lambda name: formulas.get(name, ""))


def _as_entry(text: str) -> str:
    """Matplotlib leaves out an entry that starts with an underscore."""
    return escaped(f" {text}" if text.startswith("_") else text)


def _with_auto_beside_each_step(points: pd.DataFrame, words: StudyWords) -> pd.DataFrame:
    """`auto` has no methods or schedules to compare, so its curve joins the other steps' panels."""
    is_auto = words.table.step_rule == AUTO.name
    others = [key for key in words.curves if key not in UPDATE_SETTINGS]
    compares_updates = others != words.curves and "step" not in words.curves
    if not compares_updates or is_auto.all() or not is_auto.any():
        return points
    auto = points[is_auto]
    auto = auto.assign(label=auto[["step", *others]].agg(", ".join, axis="columns").map(_as_entry))
    copies = [auto.assign(step=step) for step in points.step[~is_auto].unique()]
    return pd.concat([points[~is_auto], *copies], ignore_index=True)


def _draw_panels(points: pd.DataFrame, facets: list[str], width: float, share_axes: bool) -> Figure:
    """A panel for each combination of the settings `facets`."""
    facets = [key for key in facets if points[key].nunique() > 1]
    own_axes = [key for key in facets if key in _PROBLEM or not share_axes]
    points = points.assign(panel=_numbered(points, facets), group=_numbered(points, own_axes))

    columns = _MOST_COLUMNS
    if facets and facets[-1] != "dataset":
        columns = min(points[facets[-1]].nunique(), _MOST_COLUMNS)
    shape = _NARROW_PANEL if columns == _MOST_COLUMNS else _WIDE_PANEL
    figure, grid = panels(points.panel.nunique(), columns, shape, width)

    colours = palette(points.label)
    logarithmic = bool(points.value.min() >= 0)  # a user's model may have a negative loss
    for _, same_axes in points.groupby("group"):
        first = grid[same_axes.panel.min()]
        top = _HIGHEST * same_axes.value.iloc[0] if logarithmic else 0.0
        for number, panel in same_axes.groupby("panel"):
            axes = grid[number]
            if axes is not first:
                axes.sharex(first)
                axes.sharey(first)
            _draw_curves(axes, panel, colours, logarithmic)
            _mark_divergence(axes, panel, top)
            _set_title(axes, panel.iloc[0], facets)
        if 0 < top < same_axes.value.max():
            first.set_ylim(max(same_axes.value.min(), FLOOR) / 2, top)
    return figure


def _numbered(points: pd.DataFrame, keys: list[str]) -> pd.Series | int:
    """Number the combinations of these columns. Each column's values keep the study's order."""
    if not keys:
        return 0
    return points.groupby([pd.factorize(points[key])[0] for key in keys]).ngroup()


def _draw_curves(
    axes: Axes, panel: pd.DataFrame, colours: dict[str, Any], logarithmic: bool
) -> None:
    dashes: dict[str, Any] = {"style": "label", "style_order": list(colours)}
    if logarithmic:
        lines(axes, panel, "cost", "value", "label", colours, "std", **dashes)
        return

    import seaborn as sns  # it takes seconds, which a job that only writes a caption can save

    sns.lineplot(
        panel, x="cost", y="value", hue="label", palette=colours, estimator=None, ax=axes, **dashes
    )
    for label, curve in panel.groupby("label"):
        low, high = curve.value - curve["std"], curve.value + curve["std"]
        axes.fill_between(curve.cost, low, high, color=colours[label], alpha=0.25, linewidth=0)
    axes.set(xlabel="", ylabel="")


def _mark_divergence(axes: Axes, panel: pd.DataFrame, top: float) -> None:
    """A cross at the end of each curve that diverged, or at the axis' `top` if that is positive."""
    ends = panel[panel.diverged].groupby("label").last()
    if len(ends):
        height = ends.value.clip(upper=top if top > 0 else None)
        axes.plot(ends.cost, height, "kx", label="then diverged", clip_on=False)


def _set_title(axes: Axes, words: pd.Series, facets: list[str]) -> None:
    first, *others = words[facets or ["dataset"]]
    set_title(axes, first, *filter(None, ["; ".join(others)]))
