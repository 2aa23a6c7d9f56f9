"""The figure of a study. Figure 1 and the comparison of schemes are studies too."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shuffled_sgd.definitions.choices import AVERAGES, CONSTANT, SCHEDULES
from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.definitions.studies import FIXED, ROWS, SGD, STUDY_STEP_RULES, study_scheme
from shuffled_sgd.paper.report.plots import lines, palette
from shuffled_sgd.paper.report.style import (
    FLOOR,
    WIDTH,
    escaped,
    finish,
    panels,
    placeholder,
    set_title,
    style,
)
from shuffled_sgd.paper.report.wording import NO_LABELS, problem_name, rule_label

_HIGHEST = 1000  # times the start: a run that blows up must not flatten the others
_PLAIN_SGD = {"method": SGD, "schedule": CONSTANT.name}
_DEFAULTS = {"scheme": "rr", "batch_size": 1, "rows": "given", "output": "last"} | _PLAIN_SGD
_OUTPUTS = {"last": "the last iterate"} | AVERAGES

# What may vary in a study, in words, from a row of its table.
_WORDS: dict[str, Callable[[Any], str]] = {
    "problem": problem_name,
    "scheme": lambda row: study_scheme(row.scheme).label,
    "batch_size": lambda row: f"b = {row.batch_size}",
    "step": lambda row: (
        f"step {row.step:.10g}" if row.step_rule == FIXED else rule_label(row.step_rule)
    ),
    "method": lambda row: "SGD" if row.method == SGD else row.method.rpartition(":")[2],
    "schedule": lambda row: SCHEDULES[row.schedule].label,
    "rows": lambda row: ROWS[row.rows],
}
_GOES_WITHOUT_SAYING = {"method": "SGD", "schedule": CONSTANT.label, "rows": ROWS["given"]}


@style()
def study(table: pd.DataFrame, width: float = WIDTH) -> Figure:
    """A panel has a curve for each method and schedule, or else each scheme, or else each step.

    Whatever else varies makes the panels.
    """
    if table.empty:
        return placeholder(NO_LABELS, width)
    table, words, curves = _arranged(table)
    has_gap = table.gap_mean.notna().all()
    table["mean"] = table.gap_mean if has_gap else table.f_mean
    table["cost"], cost_label = _cost(table)
    colours = palette(table.label)

    facets = [key for key in words if key not in curves and words[key].nunique() > 1] or ["problem"]
    groups = table.groupby([pd.factorize(words[key])[0] for key in facets])
    columns = 3 if facets[-1] == "problem" else min(words[facets[-1]].nunique(), 3)
    figure, grid = panels(groups.ngroups, columns, (8, 7) if columns == 3 else (5, 3), width)
    for axes, (_, panel) in zip(grid, groups, strict=True):
        _draw_panel(axes, panel, colours)
        first, *others = words.loc[panel.index[0], facets]
        set_title(axes, first, *(["; ".join(others)] if others else []))
    finish(figure, cost_label, _loss_label(table, has_gap))
    return figure


def study_note(table: pd.DataFrame) -> str:
    """For the caption: what the curves share, and what a reader might mistake."""
    if table.empty:
        return ""
    table, words, _ = _arranged(table)
    shared = words.loc[:, words.nunique() == 1].iloc[0]
    said = [text for key, text in shared.items() if text != _GOES_WITHOUT_SAYING.get(str(key))]
    return f"In this figure: {'; '.join([*said, *_caveats(table)])}."


def _arranged(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The rows with their curves' labels, their cases in words, and what tells curves apart."""
    table = pd.DataFrame(_DEFAULTS | dict(table.reset_index(drop=True)))
    table = table.replace({"step_rule": {"theorem": "sampled"}})  # its label in Figure 1's CSV
    words = _words(table)
    varying = [key for key in words if words[key].nunique() > 1]
    curves = [key for key in _PLAIN_SGD if key in varying]
    curves = curves or ["scheme" if "scheme" in varying else "step"]
    table["label"] = _labels(table, words, curves)
    if curves[0] in _PLAIN_SGD:
        table, words = _auto_beside_each_step(table, words)
    return table, words, curves


def _cost(table: pd.DataFrame) -> tuple[pd.Series, str]:
    """The x axis and its label: epochs, unless an epoch costs some curves more than others."""
    if "gradients" in table and table.groupby(["dataset", "epoch"]).gradients.nunique().max() > 1:
        return table.gradients / table.n, "gradients per row"
    return table.epoch, "epoch $k$"


def _loss_label(table: pd.DataFrame, has_gap: bool) -> str:
    last = table.output == "last"
    point = "(x_k)" if last.all() else "" if last.any() else r"(\bar{x}_k)"
    return rf"$f{point} - \inf f$" if has_gap else f"$f{point}$"


def _words(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's case in words, with a column for each thing that may vary."""
    words = pd.DataFrame({key: map(say, table.itertuples()) for key, say in _WORDS.items()})
    for key in ("scheme", "method"):
        if words[key].nunique() < table[key].nunique():  # two files have a function of one name
            words[key] = table[key]
    if not _is_plain_sgd(table):
        words["step"] = words.step.str.replace(" (proved)", "", regex=False)
    return words


def _is_plain_sgd(table: pd.DataFrame) -> bool:
    """The theorems are about SGD at a constant step."""
    return all((table[key] == plain).all() for key, plain in _PLAIN_SGD.items())


def _labels(table: pd.DataFrame, words: pd.DataFrame, curves: list[str]) -> pd.Series:
    labels = words[curves].agg(", ".join, axis=1).map(escaped)
    if curves == ["step"]:
        formulas = {name: rule.formula for name, rule in STUDY_STEP_RULES.items() if rule.formula}
        labels += table.step_rule.map(
            lambda name: f": ${formulas[name]}$" if name in formulas else ""
        )
    return labels.str.replace("^_", " _", regex=True)  # Matplotlib hides a label that starts so


def _auto_beside_each_step(
    table: pd.DataFrame, words: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`auto` has no method or schedule to compare, so it is a curve in the other steps' panels."""
    auto = table.step_rule == AUTO.name
    steps, curve = words.step[~auto].unique(), table[auto].assign(label=words.step[auto])
    tables = [table[~auto], *(curve for _ in steps)]
    cases = [words[~auto], *(words[auto].assign(step=step) for step in steps)]
    return pd.concat(tables, ignore_index=True), pd.concat(cases, ignore_index=True)


def _draw_panel(axes: Axes, panel: pd.DataFrame, colours: dict[str, Any]) -> None:
    dashes = {"style": "label", "style_order": list(colours)}
    lines(axes, panel, "cost", "mean", "label", colours, "gap_std", **dashes)
    mean = panel["mean"]
    top = _HIGHEST * mean.iloc[0]
    if len(ends := panel[panel.diverged > 0].groupby("label").last()):
        height = ends["mean"].clip(upper=top)
        axes.plot(ends.cost, height, "kx", label="then diverged", clip_on=False)
    if 0 < top < mean.max():
        axes.set_ylim(max(mean.min(), FLOOR) / 2, top)


def _caveats(table: pd.DataFrame) -> list[str]:
    outputs = table.sort_values("step_rule", key=lambda rules: rules == AUTO.name).output.unique()
    facts = [", but for auto ".join(_OUTPUTS[output] for output in outputs)]
    if (runs := table.runs.max()) > 1:
        facts.append(f"mean of {runs} runs")
    if {"ig_best", "ig_worst"} & {*table.scheme}:
        facts.append("“best” and “worst” refer to L̂, not to the loss")
    rules = {*table.step_rule} - {FIXED}
    if any(STUDY_STEP_RULES[rule].basis == "proved" for rule in rules):
        if not _is_plain_sgd(table):
            return [*facts, "the theorems cover only SGD at a constant step"]
        if "last" in outputs:
            facts.append("a proved step has a bound for an average, not for the last iterate")
        schemes = map(study_scheme, table.scheme.unique())
        facts += [f"nothing is proved for {s.label}" for s in schemes if not s.theorems]
    return facts
