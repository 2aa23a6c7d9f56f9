"""What the caption of a study's figure says: what is shown, its limits, and every setting."""

from collections.abc import Mapping

import pandas as pd

from shuffled_sgd.definitions.choices import AVERAGES, CONSTANT, SCALES
from shuffled_sgd.definitions.methods import SGD
from shuffled_sgd.definitions.step_rules import AUTO, MEASURED, TUNING_RUNS
from shuffled_sgd.definitions.studies import (
    FIXED,
    ROWS,
    SEARCHED_ORDERS,
    STUDY_STEP_RULES,
    TUNED,
    own_function,
    step_multiple,
    study_method,
    study_scheme,
)
from shuffled_sgd.paper.report.captions import BAND
from shuffled_sgd.paper.report.study_words import NO_RENAMING, StudyWords
from shuffled_sgd.paper.report.style import FLOOR

_OUTPUTS = {"last": "the last iterate"} | AVERAGES
_MOST_STEPS_LISTED = 12


def study_description(table: pd.DataFrame) -> str:
    """The first paragraph: what the curves and bands are."""
    if table.gap_mean.notna().all():
        sentences = ["The gap between the loss f and its lowest possible value, inf f."]
        if (table.gap_mean < table.infimum_error).any():
            sentences.append("A gap below the verified error of inf f is drawn at that error.")
    else:
        sentences = ["The loss f, whose lowest possible value is not known."]
    if floor := floor_sentence(table):
        sentences.append(floor)
    if table.runs.max() > 1:
        band = "A band is one standard deviation." if (table.f_mean < 0).any() else BAND
        sentences += ["A curve is the mean over the runs.", band]
    if (table.diverged > 0).any():
        sentences.append("A curve ends with a cross where the first of its runs diverged.")
    costs_differ = table.groupby(["dataset", "epoch"]).gradients.nunique().max() > 1
    if costs_differ and table.passes.isna().all():
        sentences.append(
            "All curves have the same number of epochs, but an epoch costs some more than others."
            " So their budgets of gradients differ, in the runs and in any tuning."
        )
    return " ".join(sentences)


def floor_sentence(table: pd.DataFrame) -> str:
    """Said only if some curve lies on the floor of its logarithmic axis."""
    if "f_mean" in table and table.gap_mean.isna().any():
        drawn = table.f_mean
    else:
        drawn = table.gap_mean.clip(lower=table.get("infimum_error", 0.0))
    return f"A value below {FLOOR:g} is drawn at {FLOOR:g}." if 0 <= drawn.min() < FLOOR else ""


def study_note(table: pd.DataFrame, labels: Mapping[str, str] = NO_RENAMING) -> str:
    """How the steps were tuned, and what a reader might mistake."""
    if table.empty:
        return ""
    words = StudyWords(table, labels=labels)
    sentences = _tuning(words.table)
    if at_edge := edge_sentence(table, labels):
        sentences.append(at_edge)
    sentences += _costs(words)
    ignores_batches = ~words.table.takes_batch_size & (words.table.batch_size > 1)
    for method in words.of_setting.method[ignores_batches].unique():
        sentences.append(f"The batch size does not apply to {method}.")
    if words.table.scheme.isin(SEARCHED_ORDERS).any():
        sentences.append("“Best” and “worst” refer to L̂, not to the loss.")
    return " ".join([*sentences, *_limits_of_proofs(words)])


def edge_sentence(table: pd.DataFrame, labels: Mapping[str, str] = NO_RENAMING) -> str:
    """The curves whose tuning ended at the smallest or the largest step that it tried."""
    if table.empty:
        return ""
    words = StudyWords(table, labels=labels)
    at_edge = words.table.at_edge
    if not at_edge.any():
        return ""
    warning = "best step was at the edge of the sweep, so a step beyond it may do better"
    if at_edge.all():
        return f"The {warning}."
    listed = _case_names(words.of_setting, at_edge)[at_edge].unique()
    if len(listed) > _MOST_STEPS_LISTED:
        return f"For many curves the {warning}. The column at_edge of the CSV marks them."
    return f"For these curves the {warning}: {'; '.join(listed)}."


def steps_sentence(table: pd.DataFrame, labels: Mapping[str, str] = NO_RENAMING) -> str:
    """The steps that the rules gave, each with the settings that tell it from the others."""
    words = StudyWords(table, labels=labels)
    from_rule = ~words.table.step_rule.isin([FIXED, AUTO.name])
    steps = words.table.step[from_rule].map("{:.3g}".format)
    if steps.empty:
        return ""
    if steps.nunique() == 1:
        return f"The step is {steps.iloc[0]}."
    listed = (steps + " for " + _case_names(words.of_setting[from_rule], steps)).unique()
    if len(listed) > _MOST_STEPS_LISTED:
        return "The summary table lists the step of each curve."
    return f"The steps are {'; '.join(listed)}."


def _case_names(settings: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Each row's settings in words, without those on which `values` does not depend."""
    needed = list(settings)
    for setting in settings:
        others = [key for key in needed if key != setting]
        if _determines(settings[others], values):
            needed = others
    return settings[needed].agg(", ".join, axis="columns")


def _determines(settings: pd.DataFrame, values: pd.Series) -> bool:
    """Whether rows that agree in these settings have the same value."""
    combinations = set(map(tuple, settings.to_numpy()))
    return len(settings.assign(value=values).drop_duplicates()) == len(combinations)


def study_settings(
    table: pd.DataFrame, labels: Mapping[str, str] = NO_RENAMING
) -> dict[str, object]:
    """Every setting that affects the numbers, for `write_caption`.

    The seed and the positive class are stated only if the table has their columns.
    """
    if table.empty:
        return {}
    words = StudyWords(table, labels=labels)
    table = words.table
    has_model = own_function(table.loss.iloc[0]) is not None
    datasets = table.dataset.map(lambda name: words.labels.get(name, name))

    def by_dataset(column: pd.Series) -> dict[str, object]:
        return dict(zip(datasets, column.astype(object).where(column.notna(), None), strict=True))

    objective: dict[str, object]
    if has_model:
        objective = {"model": table.loss.map(lambda name: words.labels.get(name, name))}
    else:
        objective = {"loss": by_dataset(table.loss.str.replace("_", " "))}
    return {
        "dataset": _values(words, "dataset"),
        **objective,
        "positive class": by_dataset(table.positive) if "positive" in table else None,
        "ridge": table.ridge,
        "scaling": table.scale.map(_scale_in_words),
        "intercept": table.intercept.map({True: "yes", False: "no"}),
        "rows": table.rows.map(ROWS),
        "scheme": _values(words, "scheme"),
        "method": _values(words, "method"),
        "batch size": table.batch_size,
        "step": _values(words, "step"),
        "schedule": _values(words, "schedule"),
        "start": "the model's, the same in every run" if has_model else "zero",
        **_budget(table),
        "measured at": _outputs(table),
        "runs": _runs(table),
        "seed": table.get("seed"),
    }


def _tuning(table: pd.DataFrame) -> list[str]:
    rules = {step_multiple(name).rule for name in table.step_rule.unique()}
    if not rules & {TUNED, MEASURED.name}:
        return []
    sentences = [
        f"Tuning takes the step with the lowest mean final loss in {TUNING_RUNS} trial runs, which"
        " are as long as the curve's runs and have seeds of their own."
    ]
    spacings = table.step_spacing.dropna().sort_values()
    if len(shares := (spacings - 1).map("{:.0%}".format).unique()):
        apart = shares[0] if len(shares) == 1 else f"{shares[0]} to {shares[-1]}"
        sentences.append(f"The steps that it tries are about {apart} apart.")
    if MEASURED.name in rules:
        sentences.append("The sweep is made for each curve.")
        if not all(study_scheme(name).seeded for name in table.scheme.unique()):
            sentences.append("A fixed order needs only one trial run.")
    if TUNED in rules and (table.scheme != "rr").any():
        sentences.append("A step tuned for reshuffling is not tuned again for the other schemes.")
    return sentences


def _costs(words: StudyWords) -> list[str]:
    """How gradients are counted, where an epoch does not simply take one for each row."""
    sentences = []
    for name, method in words.of_values("method").items():
        if (passes := study_method(name).passes) and passes > 1:
            sentences.append(f"An epoch of {method} counts as {passes} passes.")
    for name, scheme in words.of_values("scheme").items():
        if study_scheme(name).adaptive:
            sentences.append(f"Making {scheme} takes one more pass in each epoch after the first.")
    if (words.table.step_rule == AUTO.name).any():
        sentences.append("The passes by which the automatic step steers are not counted.")
    return sentences


def _limits_of_proofs(words: StudyWords) -> list[str]:
    """What the theorems do not cover, if a step comes from one."""
    table = words.table
    proved_rules = [name for name, rule in STUDY_STEP_RULES.items() if rule.basis == "proved"]
    rows = table[table.step_rule.isin(proved_rules) | (table.basis == "proved")]
    sentences = []
    if ((rows.method != SGD.name) | (rows.schedule != CONSTANT.name)).any():
        sentences.append("The theorems cover only SGD at a constant step.")
    if ((rows.basis == "proved") & (rows.output == "last")).any():
        sentences.append("A proved step has a bound for an average, not for the last iterate.")
    # Only random reshuffling also has a bound for the average over all steps.
    unbounded = (rows.output == "late") | ((rows.output == "steps") & (rows.scheme != "rr"))
    if ((rows.basis == "proved") & unbounded).any():
        sentences.append("A proved step has a bound for another average, not for the one shown.")
    for name in rows.scheme.unique():
        if not study_scheme(name).theorems:
            scheme = words.labels.get(name, study_scheme(name).label)
            sentences.append(f"No theorem here covers {scheme}.")
    return sentences


def _values(words: StudyWords, setting: str) -> list[str]:
    """A setting's values. A label is followed by what it stands for, which may hold a number."""
    values = []
    for name, text in words.of_values(setting).items():
        if name in words.labels and not own_function(name):
            text += f" ({words.default_words(setting, name)})"
        values.append(text.removeprefix(f"{setting} "))  # or it would read "step step 0.1"
    if len(values) > 1 and any(", " in value for value in values):
        return [f"“{value}”" for value in values]
    return values


def _scale_in_words(scale: str) -> str:
    return scale if scale == "none" else f"{scale} ({SCALES[scale]})"


def _budget(table: pd.DataFrame) -> dict[str, object]:
    if "passes" in table and table.passes.notna().all():
        return {"budget": f"{table.passes.iloc[0]:.10g} passes of n gradients, in whole epochs"}
    return {"epochs": table.epochs if "epochs" in table else table.epoch.max()}


def _outputs(table: pd.DataFrame) -> str:
    """`auto` always shows its own average, whatever the other curves show."""
    is_auto = table.step_rule == AUTO.name
    outputs = dict.fromkeys([*table.output[~is_auto], *table.output[is_auto]])
    return ", but for the automatic step ".join(_OUTPUTS[output] for output in outputs)


def _runs(table: pd.DataFrame) -> str:
    most = table.runs.max()
    return f"{most}" if table.runs.min() == most else f"{most}, but 1 of a fixed order"
