"""From a study's runs to its two tables: the curves, and the summary of where they end."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from shuffled_sgd.definitions.step_rules import AUTO
from shuffled_sgd.paper.report.captions import settings_sentence
from shuffled_sgd.paper.report.run_summaries import curves
from shuffled_sgd.paper.report.study_caption import study_note, study_settings
from shuffled_sgd.paper.report.study_words import NO_RENAMING, StudyWords
from shuffled_sgd.paper.report.tables import Column, write_table
from shuffled_sgd.tidy import write_csv
from shuffled_sgd.words import round_up

# The columns that tell a study's curves apart.
_CURVE = [
    "dataset",
    "loss",
    "ridge",
    "rows",
    "batch_size",
    "output",
    "scheme",
    "step_rule",
    "step",
    "schedule",
    "method",
]
# Other columns that are the same throughout a curve.
_FACTS = [
    "basis",
    "step_spacing",
    "at_edge",
    "takes_batch_size",
    "n",
    "scale",
    "intercept",
    "positive",
    "epochs",
    "passes",
    "seed",
    "infimum",
    "infimum_error",
]

_TITLES = {
    "dataset": "Problem",
    "ridge": "Ridge",
    "scheme": "Scheme",
    "batch_size": "Batch",
    "step": "Step rule",
    "method": "Method",
    "schedule": "Schedule",
    "rows": "Rows",
}
# Shares of a line in LaTeX: what the summary's numbers leave, a letter, and a gap between columns.
_SHARE_FOR_WORDS, _SHARE_OF_A_LETTER, _SHARE_OF_A_GAP = 0.55, 0.01, 0.021


def study_curves(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve and epoch, with the means over the runs."""
    each_run = per_epoch.drop_duplicates([*_CURVE, "run"])
    last_orders = _by_curve(each_run)[["l_hat", "drift"]].mean()
    costs = per_epoch.groupby([*_CURVE, "epoch"], as_index=False, dropna=False).gradients.mean()
    table = (
        curves(per_epoch, _CURVE)
        .merge(costs, on=[*_CURVE, "epoch"])
        .merge(last_orders, on=_CURVE)
        .merge(_facts(per_epoch), on=_CURVE)
    )
    return _with_loss(table)


def study_summary(per_epoch: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve, with its runs' mean result at a budget that all curves share.

    A curve of which any run diverged gets an infinite loss: a mean of the other runs, or of an
    earlier epoch, would flatter it.
    """
    runs = per_epoch.assign(budget=_common_budget(per_epoch))
    ends = runs[runs.gradients <= runs.budget].drop_duplicates([*_CURVE, "run"], keep="last")
    summary = _by_curve(ends.assign(diverged=ends.status == "diverged")).agg(
        epoch=("epoch", "mean"),
        gradients=("gradients", "mean"),
        gap_mean=("gap", "mean"),
        gap_se=("gap", "sem"),
        runs=("run", "size"),
        diverged=("diverged", "sum"),
        budget=("budget", "first"),
    )
    summary.loc[summary.diverged > 0, ["gap_mean", "gap_se"]] = np.inf, np.nan
    return _with_loss(summary.merge(_facts(per_epoch), on=_CURVE))


def _by_curve(table: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":
    return table.groupby(_CURVE, as_index=False, sort=False, dropna=False)


def _facts(per_epoch: pd.DataFrame) -> pd.DataFrame:
    facts = per_epoch.drop_duplicates(_CURVE)[[*_CURVE, *_FACTS]]
    return facts.astype({"infimum": float, "infimum_error": float, "passes": float})


def _with_loss(table: pd.DataFrame) -> pd.DataFrame:
    """Add `f_mean`. Where inf f is unknown, the runs' `gap` was the loss, and there is no gap."""
    return table.assign(
        f_mean=table.gap_mean + table.infimum.fillna(0),
        gap_mean=table.gap_mean.where(table.infimum.notna()),
    )


def _common_budget(per_epoch: pd.DataFrame) -> pd.Series:
    """For each row, the number of gradients at which its dataset's curves are compared."""
    if per_epoch.passes.notna().all():
        return np.floor(per_epoch.passes * per_epoch.n)
    # A run that diverged stopped early, which must not shorten the others.
    finished = per_epoch[per_epoch.status == "finished"]
    spent = finished.drop_duplicates([*_CURVE, "run"], keep="last")
    smallest = spent.groupby("dataset").gradients.min()
    return per_epoch.dataset.map(smallest).fillna(per_epoch.epochs * per_epoch.n)


def write_summary(
    summary: pd.DataFrame,
    documents: Sequence[str | Path],
    csv: str | Path,
    curves: Sequence[str] = (),
    labels: Mapping[str, str] = NO_RENAMING,
    note: str = "",
) -> None:
    """Write all of the summary to `csv`, and a table for readers to each .md, .tex or .html."""
    words = StudyWords(summary, curves, labels)
    write_csv(summary.assign(label=words.legend)[["label", *summary]], csv)

    # Under their columns' titles, numbers need no words.
    numbers = {key: summary[key].map("{:.10g}".format) for key in ("ridge", "batch_size")}
    schedule = words.of_setting.schedule.mask(summary.step_rule == AUTO.name, "–")
    shown = words.of_setting.assign(**numbers, schedule=schedule)[words.varying or words.curves]
    has_gap = bool(summary.infimum.notna().all())
    completed = summary.diverged == 0
    cells = shown.assign(
        step_size=summary.step,
        passes=(summary.gradients / summary.n).where(completed),
        result=[_result(row, has_gap) for row in summary.itertuples()],
        error=summary.gap_se.mask(has_gap & (summary.gap_mean < summary.infimum_error)),
    )
    columns = [
        *_word_columns(shown),
        Column("step_size", "Step", format=".3g"),
        Column("passes", "Passes", format=".4g"),
        Column("result", "Gap" if has_gap else "Loss", format="s"),
        Column("error", "Std. error", latex=r"Std.\\error", format=".1e"),
    ]
    notes = [
        *_explanations(summary, has_gap),
        study_note(summary, labels),
        settings_sentence(study_settings(summary, labels)),
        note,
    ]
    write_table(cells, columns, *documents, note=" ".join(notes))


def _result(row: pd.Series, has_gap: bool) -> str:
    if row.diverged:
        return f"{row.diverged} of {row.runs} diverged"
    if not has_gap:
        return f"{row.f_mean:#.4g}"
    if row.gap_mean < row.infimum_error:  # the true gap is then below twice that error
        return f"< {round_up(2 * row.infimum_error, digits=1)}"
    return f"{row.gap_mean:.2e}"


def _word_columns(words: pd.DataFrame) -> list[Column]:
    """If the words are too long for one line in LaTeX, their columns share it and break them."""
    texts = {key: [_TITLES[key], *words[key]] for key in words}
    room = _SHARE_FOR_WORDS - _SHARE_OF_A_GAP * len(texts)
    unbroken = {key: max(map(len, texts[key])) for key in texts}
    if _SHARE_OF_A_LETTER * sum(unbroken.values()) <= room:
        return [Column(key, _TITLES[key]) for key in texts]
    # A column needs room for its longest word, and a letter to spare.
    letters = {key: 1 + max(map(len, " ".join(texts[key]).split())) for key in texts}
    share_of_a_letter = max(room / sum(letters.values()), _SHARE_OF_A_LETTER)
    return [
        Column(key, _TITLES[key], share=round(share_of_a_letter * letters[key], 3)) for key in texts
    ]


def _explanations(summary: pd.DataFrame, has_gap: bool) -> list[str]:
    quantity = "The gap is the loss minus the lowest possible loss. It" if has_gap else "The loss"
    sentences = [
        f"{quantity} is the mean over the runs, and is given with the standard error of that mean.",
        "A pass is n gradients, where n is the number of rows.",
    ]
    if summary.step_spacing.notna().any():
        sentences.append("The standard error leaves out that tuning may have missed the best step.")
    completed = summary[summary.diverged == 0]
    if (completed.epoch < completed.epochs).any():
        passes = ", ".join(f"{each:.4g}" for each in (summary.budget / summary.n).unique())
        sentences.append(
            "An epoch costs some curves more than others, so all are compared at the smallest"
            f" budget, {passes} passes: each at its last epoch within that budget. Tuning and"
            " schedules were for the full number of epochs."
        )
    if has_gap and (summary.gap_mean < summary.infimum_error).any():
        sentences.append("A gap after < is too small to be told from zero.")
    return sentences
