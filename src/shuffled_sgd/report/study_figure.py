"""The figure of a study, which Figure 1 and the comparison of schemes are too."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.studies import FIXED, ROWS, STUDY_STEP_RULES, study_scheme
from shuffled_sgd.report.run_figures import NO_LABELS, problem_name, rule_label
from shuffled_sgd.report.style import (
    FLOOR,
    WIDTH,
    heading,
    label_edges,
    panels,
    placeholder,
    plain,
    ribbon,
    shared_legend,
    style,
)
from shuffled_sgd.report.symbols import L_HAT

_DASHES = ("-", "--", "-.", ":")
_HIGHEST = 1000  # times the start: a run that blows up must not flatten the others
_DEFAULTS = {"scheme": "rr", "batch_size": 1, "rows": "given", "output": "last"}

# What may vary in a study, in words, from a row of its table.
_WORDS: dict[str, Callable[[Any], str]] = {
    "problem": problem_name,
    "scheme": lambda row: study_scheme(row.scheme).label,
    "batch_size": lambda row: f"b = {row.batch_size}",
    "step": lambda row: (
        f"step {row.step:.10g}" if row.step_rule == FIXED else rule_label(row.step_rule)
    ),
    "rows": lambda row: ROWS[row.rows],
}


@style()
def study(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """A curve for each scheme, or for each step if there is one scheme. The rest make panels."""
    if table.empty:
        return placeholder(NO_LABELS, width)
    table = pd.DataFrame(_DEFAULTS | dict(table.reset_index(drop=True)))
    if of_f := table.gap_mean.isna().any():
        table["gap_mean"] = table.f_mean
    words = pd.DataFrame({key: map(say, table.itertuples()) for key, say in _WORDS.items()})
    curve = "scheme" if table.scheme.nunique() > 1 else "step"
    table["label"] = _labels(table, words, curve)
    table["look"] = pd.factorize(table.label)[0]

    facets = [key for key in words if key != curve and words[key].nunique() > 1] or ["problem"]
    groups = table.groupby([pd.factorize(words[key])[0] for key in facets])
    columns = 3 if facets[-1] == "problem" else min(words[facets[-1]].nunique(), 3)
    figure, grid = panels(groups.ngroups, columns, (8, 7) if columns == 3 else (5, 3), width)
    for axes, (_, panel) in zip(grid, groups, strict=True):
        _curves(axes, panel)
        first, *others = words.loc[panel.index[0], facets]
        heading(axes, first, *(["; ".join(others)] if others else []))
    point = "x" if table.output[0] == "last" else r"\bar{x}"
    label_edges(grid, "epoch $k$", f"$f({point}_k)$" if of_f else rf"$f({point}_k) - \inf f$")
    shared = words.drop(columns=[curve, *facets]).iloc[0]
    shared_legend(figure, note=_note(table, [each for each in shared if each != ROWS["given"]]))
    return figure


def _labels(table: pd.DataFrame, words: pd.DataFrame, curve: str) -> pd.Series:
    if curve == "step":
        ruled = table.step_rule[table.step_rule != FIXED]
        return ruled.map(partial(rule_label, formula=True)).reindex(table.index).fillna(words.step)
    # Two files may each have a function of one name.
    distinct = words.scheme.nunique() == table.scheme.nunique()
    labels = (words if distinct else table).scheme.map(plain)
    return labels.str.replace("^_", " _", regex=True)  # Matplotlib hides a label that starts so


def _curves(axes: Axes, panel: pd.DataFrame) -> None:
    top = _HIGHEST * panel.gap_mean.iloc[0]
    for (look, label), own in panel.groupby(["look", "label"]):
        line = {"color": f"C{look}", "linestyle": _DASHES[look % len(_DASHES)], "label": label}
        ribbon(axes, own.epoch, own.gap_mean, own.gap_std, **line)
        if own.diverged.any():
            end = own.epoch.iloc[-1], min(own.gap_mean.iloc[-1], top)
            axes.plot(*end, "kx", label="then diverged", clip_on=False)
    if 0 < top < panel.gap_mean.max():
        axes.set_ylim(max(panel.gap_mean.min(), FLOOR) / 2, top)


def _note(table: pd.DataFrame, shared: list[str]) -> str:
    """What all curves have in common, and what a reader might mistake."""
    runs, output = table.runs.max(), table.output[0]
    facts = [*map(plain, shared), *([] if output == "last" else [AVERAGES[output]])]
    facts += [f"mean ± s.d. of {runs} runs"] if runs > 1 else []
    if {"ig_best", "ig_worst"} & {*table.scheme}:
        facts.append(f"“best” and “worst” are so for ${L_HAT}$ alone")
    if any(STUDY_STEP_RULES[rule].basis == "proved" for rule in {*table.step_rule} - {FIXED}):
        schemes = map(study_scheme, table.scheme.unique())
        facts += [f"nothing is proved for {s.label}" for s in schemes if not s.covered_by]
    return "; ".join(facts)
