"""A study's settings in words, which its figure, its caption and its summary share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import pandas as pd

from shuffled_sgd.definitions.choices import CONSTANT, SCHEDULES
from shuffled_sgd.definitions.methods import SGD
from shuffled_sgd.definitions.studies import (
    FIXED,
    ROWS,
    SETTINGS,
    STUDY_STEP_RULES,
    own_function,
    step_multiple,
    study_method,
    study_scheme,
)
from shuffled_sgd.paper.report.markup import one_line

NO_RENAMING: Mapping[str, str] = MappingProxyType({})
UPDATE_SETTINGS: tuple[str, ...] = ("method", "schedule")  # they change SGD's update

# The tables of the paper's figures leave out the settings that have these values.
_DEFAULTS = {
    "ridge": 0.0,
    "scale": "none",
    "intercept": False,
    "rows": "given",
    "scheme": "rr",
    "batch_size": 1,
    "method": SGD.name,
    "schedule": CONSTANT.name,
    "output": "last",
    "step_spacing": float("nan"),
    "at_edge": False,
    "takes_batch_size": True,
}


class StudyWords:
    """The rows of a study's table in words.

    `curves` names the settings that tell a panel's curves apart. By default they are the method
    and the schedule if either varies, or else the scheme if it varies, or else the step.
    `labels` gives the user's own words for some names, such as that of a method.

    Attributes
    ----------
    table : DataFrame
        The given table, with a column for every setting.
    names, of_setting : DataFrame
        With a column for each of `SETTINGS`: each row's value by name, and in words.
    varying, curves : list of str
        The settings that have several values, and those that tell a panel's curves apart.
    legend : Series
        Each row's entry in the legend, as plain text.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        curves: Sequence[str] = (),
        labels: Mapping[str, str] = NO_RENAMING,
    ) -> None:
        self.table = _completed(table)
        self.labels = {name: one_line(label) for name, label in labels.items()}
        self.names = self.table.assign(step=_step_names(self.table))[list(SETTINGS)]
        self.of_setting = pd.DataFrame({key: self._in_words(key) for key in SETTINGS})
        self.varying = [key for key in SETTINGS if self.of_setting[key].nunique() > 1]
        self.curves = list(curves) or self._default_curves()
        self.legend = self.of_setting[self.curves].agg(", ".join, axis="columns")

    def _default_curves(self) -> list[str]:
        if updates := [key for key in UPDATE_SETTINGS if key in self.varying]:
            return updates
        return ["scheme" if "scheme" in self.varying else "step"]

    def _in_words(self, setting: str) -> pd.Series:
        words = self.names[setting].map(self.of_values(setting))
        if setting == "dataset":
            return words + ", " + self.table.loss.map(self._loss_in_words)
        return words

    def of_values(self, setting: str) -> dict[str, str]:
        """The words for each of a setting's values, by its name."""
        words = {
            name: self.labels.get(name) or self.default_words(setting, name)
            for name in self.names[setting].unique()
        }
        # Two files may each have a function of the same name. Their curves must stay apart.
        uses = Counter(words.values())
        return {name: text if uses[text] == 1 else str(name) for name, text in words.items()}

    def default_words(self, setting: str, name: str | float) -> str:
        """The words for one value of a setting, if the user gives it no label."""
        match setting:
            case "ridge":
                return f"ridge {name:.10g}"
            case "scheme":
                return study_scheme(str(name)).label
            case "batch_size":
                return f"b = {name}"
            case "step":
                return self._step_in_words(str(name))
            case "method":
                return study_method(str(name)).label
            case "schedule":
                return SCHEDULES[str(name)].label
            case "rows":
                return f"rows {ROWS[str(name)]}"
        return str(name)

    def _loss_in_words(self, loss: str) -> str:
        """The column `loss` names a loss, or the function that builds a user's model."""
        if own_function(loss):
            return self.labels.get(loss, loss)
        return f"{loss.replace('_', ' ')} loss"

    def _step_in_words(self, name: str) -> str:
        """A step's basis, such as "(proved)", is given only if it holds for all of its curves."""
        rows = self.table[self.names.step == name]
        if rows.step_rule.iloc[0] == FIXED:
            return f"step {name}"
        factor, rule_name = step_multiple(name)
        rule = STUDY_STEP_RULES[rule_name]
        if factor != 1:
            return f"{factor:.10g} × {rule.label}"
        bases = set(rows.basis)
        if bases in ({rule.basis}, {"proved"}):
            return f"{rule.label} ({bases.pop()})"
        return rule.label


def _completed(table: pd.DataFrame) -> pd.DataFrame:
    absent = {key: value for key, value in _DEFAULTS.items() if key not in table}
    table = table.reset_index(drop=True).assign(**absent)
    if "basis" in table:
        return table
    rules = {name: rule.basis for name, rule in STUDY_STEP_RULES.items()}
    has_theorem = table.scheme.map(lambda name: bool(study_scheme(name).theorems))
    basis = table.step_rule.map(rules)
    return table.assign(basis=basis.mask((basis == "proved") & ~has_theorem, "heuristic"))


def _step_names(table: pd.DataFrame) -> pd.Series:
    """The step's rule or, where a number was given, that number."""
    is_number = table.step_rule == FIXED
    if not is_number.any():
        return table.step_rule
    return table.step_rule.mask(is_number, table.step.map("{:.10g}".format))
