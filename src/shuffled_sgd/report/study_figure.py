"""The figure of a study, which Figure 1 and the comparison of schemes are too."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from shuffled_sgd.definitions.choices import AVERAGES
from shuffled_sgd.definitions.schemes import Theorems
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

_DASHES = ("-", "--", "-.", ":")
_HIGHEST = 1000  # times the start: a run that blows up must not flatten the others
_DEFAULTS = {"scheme": "rr", "batch_size": 1, "rows": "given", "output": "last"}

# What may vary in a study, in words, from a row of its table.
_WORDS: dict[str, Callable[[Any], str]] = {
    "scheme": lambda row: study_scheme(row.scheme).label,
    "batch_size": lambda row: f"b = {row.batch_size}",
    "step": lambda row: (
        f"step {row.step:g}" if row.step_rule == FIXED else rule_label(row.step_rule)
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
    rows = list(table.itertuples())
    words = pd.DataFrame({key: [say(row) for row in rows] for key, say in _WORDS.items()})
    curve = "scheme" if table.scheme.nunique() > 1 else "step"
    facets = [key for key in words if key != curve and words[key].nunique() > 1]
    # Two files may each have a function of one name.
    names = table.scheme if curve == "scheme" else words.step
    places = {name: place for place, name in enumerate(names.unique())}

    groups = table.groupby([table.dataset, *(words[key] for key in facets)], sort=False)
    groups = sorted(groups, key=lambda group: _place(group[1].index[0], table, words[facets]))
    columns = min(words[facets[-1]].nunique(), 3) if facets else 3
    figure, grid = panels(len(groups), columns, (8, 7) if columns == 3 else (5, 3), width)
    for axes, ((_, *varying), panel) in zip(grid, groups, strict=True):
        for name, own in panel.groupby(names, sort=False):
            first, place = rows[own.index[0]], places[name]
            label = plain(words[curve][first.Index])
            if curve == "step" and first.step_rule != FIXED:
                label = rule_label(first.step_rule, formula=True)
            elif curve == "scheme" and len(places) > words.scheme.nunique():
                label = plain(name)
            look = {"color": f"C{place}", "linestyle": _DASHES[place % len(_DASHES)]}
            ribbon(axes, own.epoch, own.gap_mean, own.gap_std, label=label, **look)
            if own.diverged.any():
                end = min(own.gap_mean.iloc[-1], _HIGHEST * own.gap_mean.iloc[0])
                axes.plot(own.epoch.iloc[-1], end, "kx", label="then diverged", clip_on=False)
        if 0 < (top := _HIGHEST * panel.gap_mean.iloc[0]) < panel.gap_mean.max():
            axes.set_ylim(max(panel.gap_mean.min(), FLOOR) / 2, top)
        heading(axes, "; ".join([problem_name(panel), *varying]))
    point = "x" if rows[0].output == "last" else r"\bar{x}"
    label_edges(grid, "epoch $k$", f"$f({point}_k)$" if of_f else rf"$f({point}_k) - \inf f$")
    shared = [words[key][0] for key in words if key not in (curve, *facets)]
    shared_legend(figure, note=_note(table, [each for each in shared if each != ROWS["given"]]))
    return figure


def _place(row: int, table: pd.DataFrame, facets: pd.DataFrame) -> list[int]:
    """Sorts the panels by dataset, then by each facet, in the order in which they first appear."""
    return [pd.factorize(values)[0][row] for values in (table.dataset, *dict(facets).values())]


def _note(table: pd.DataFrame, shared: list[str]) -> str:
    runs, output = table.runs.max(), table.output[0]
    parts = [*shared, *([] if output == "last" else [AVERAGES[output]])]
    parts += [f"mean ± s.d. of {runs} runs"] if runs > 1 else []
    text = "; ".join(parts)
    sentences = [f"{text[0].upper()}{text[1:]}." if text and text[:2] != "b " else f"{text}."]
    schemes = [study_scheme(name) for name in table.scheme.unique()]
    if {"ig_best", "ig_worst"} & set(table.scheme):
        sentences.append("“Best” and “worst” are so for L̂ alone.")
    if any(STUDY_STEP_RULES[r].basis == "proved" for r in {*table.step_rule} - {FIXED}):
        bare = [each.label for each in schemes if each.covered_by == Theorems.NONE]
        sentences += [f"Nothing is proved for {label}." for label in bare]
    return " ".join(sentences).lstrip(". ")
