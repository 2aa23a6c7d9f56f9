"""The studies of the config, with their defaults filled in and their names checked."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline.schema import unknown
from shuffled_sgd.definitions.choices import CONSTANT
from shuffled_sgd.definitions.methods import SGD
from shuffled_sgd.definitions.studies import (
    FIXED_ORDERS,
    SEARCHED_ORDERS,
    STUDY_STEP_RULES,
    TUNING_RULES,
    own_function,
    step_multiple,
    study_method,
    study_scheme,
)
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import number

SUMMARY = "_summary"  # follows a study's name in the file names of its summary

_NAME = re.compile(r"\w[\w.-]{0,99}")
_DEFAULT_PASSES = 50
_DEFAULTS: dict[str, Any] = {
    "problem": None,
    "loss": None,
    "ridge": [0.0],
    "scale": None,
    "intercept": False,
    "rows": ["given"],
    "batch_sizes": [1],
    "schemes": ["rr"],
    "steps": ["tuned"],
    "schedules": [CONSTANT.name],
    "methods": [SGD.name],
    "average": None,
    "epochs": None,
    "passes": None,
    "runs": 10,
    "curves": [],
    "labels": {},
}


def study_configs(studies: Mapping[str, Mapping[str, Any]], seed: int) -> dict[str, "StudyConfig"]:
    """Every study by its name. Raises an InputError that names the faulty key."""
    for name in studies:
        for other in studies:
            if name.lower() == f"{other}{SUMMARY}".lower():  # some file systems ignore the case
                raise InputError(
                    f"studies: {name}: its files would overwrite the summary of the study {other};"
                    " choose another name"
                )
    return {name: StudyConfig(name, given, seed) for name, given in studies.items()}


class StudyConfig:
    """One study of the config. `study[key]` is a key's value, or its default."""

    def __init__(self, name: str, given: Mapping[str, Any], seed: int) -> None:
        self._keys = {**_DEFAULTS, "seed": seed, **given}
        if self["epochs"] is None and self["passes"] is None:
            self._keys["passes"] = _DEFAULT_PASSES
        with _under(f"studies: {name}"):
            if not _NAME.fullmatch(name):
                raise InputError("a name has letters, digits, dots, dashes and underscores")
            self._check()

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    @property
    def problem_options(self) -> dict[str, Any]:
        """The options of `problem_of` that all jobs share. Each ridge has a job of its own."""
        return {key: self[key] for key in ("loss", "scale", "intercept") if self[key] is not None}

    @property
    def design(self) -> dict[str, Any]:
        """The fields of `Study` that all jobs share."""
        keys = ("schemes", "steps", "schedules", "methods", "average", "epochs", "passes", "runs")
        return {key: self[key] for key in keys} | {"seed": self["seed"], "model": self["problem"]}

    @property
    def presentation(self) -> dict[str, Any]:
        """What changes the figure and the summary, but no run."""
        labels = {self._name_in_tables(name): label for name, label in self["labels"].items()}
        return {"curves": self["curves"], "labels": labels}

    @property
    def own_files(self) -> list[str]:
        """The user's Python files that the study names."""
        names = [*self["schemes"], *self["methods"], self["problem"] or ""]
        return sorted({own.file for own in map(own_function, names) if own})

    @property
    def step_rules(self) -> list[str]:
        """The rules that the steps name, without their factors."""
        return [step_multiple(step).rule for step in self["steps"] if isinstance(step, str)]

    def _check(self) -> None:
        if self["epochs"] is not None and self["passes"] is not None:
            raise InputError("give either epochs or passes, not both")
        for file in self.own_files:
            if not Path(file).is_file():
                raise InputError(f"there is no file {file}")
        with _under("schemes"):
            self._check_schemes()
        with _under("methods"):
            self._check_methods()
        with _under("steps"):
            self._check_steps()
        with _under("problem"):
            self._check_problem()
        with _under("labels"):
            self._check_labels()

    def _check_schemes(self) -> None:
        for name in self["schemes"]:
            try:
                study_scheme(name)
            except InputError as error:
                others = f"a study also takes {', '.join(FIXED_ORDERS)} and FILE.py:FUNCTION"
                raise InputError(f"{error}; {others}") from None

    def _check_methods(self) -> None:
        for name in self["methods"]:
            try:
                method = study_method(name)
            except InputError as error:
                raise InputError(f"{error}; a study also takes FILE.py:FUNCTION") from None
            if method is not SGD and self["average"] == "steps":
                raise InputError(
                    f"{name} shows only the ends of its epochs, so it has no average over the"
                    " steps; take the average epochs or late"
                )
            if method.passes and self["passes"] and method.passes > self["passes"]:
                raise InputError(
                    f"an epoch of {name} takes {method.passes} passes, but the budget is"
                    f" {self['passes']:g}"
                )

    def _check_steps(self) -> None:
        for rule in self.step_rules:
            if rule not in STUDY_STEP_RULES:
                raise InputError(unknown("step rule", rule, STUDY_STEP_RULES))

    def _check_problem(self) -> None:
        """A user's model has a loss of its own, and no smoothness constants."""
        if self["problem"] is None:
            return
        if not own_function(self["problem"]):
            raise InputError(f"{self['problem']!r} must be written like network.py:build")
        if self["loss"] is not None:
            raise InputError("your model defines its own loss, so leave out the key `loss`")
        for rule in self.step_rules:
            if rule not in TUNING_RULES:
                raise InputError(
                    f"the step rule {rule} needs the constants of a linear model, which yours does"
                    f" not have; take a number, {' or '.join(TUNING_RULES)}"
                )
        for scheme in self["schemes"]:
            if scheme in SEARCHED_ORDERS:
                raise InputError(
                    f"the scheme {scheme} needs the constant L̂ of a linear model, which yours does"
                    " not have"
                )

    def _check_labels(self) -> None:
        labels, groups = self.presentation["labels"], self._names_that_take_labels()
        known = [name for names in groups for name in names]
        for name in labels:
            if name not in known:
                raise InputError(unknown("name", name, known))
        for names in groups:
            used = [labels[name] for name in names if name in labels]
            for label in used:
                if used.count(label) > 1:
                    raise InputError(f"two curves or panels would both be called {label!r}")

    def _names_that_take_labels(self) -> list[list[str]]:
        """The values of each setting, as the study's tables name them."""
        steps = [step if isinstance(step, str) else f"{step:.10g}" for step in self["steps"]]
        listed = [self[key] for key in ("datasets", "schemes", "methods", "schedules", "rows")]
        return [*listed, steps, [self["problem"]] if self["problem"] else []]

    def _name_in_tables(self, name: str) -> str:
        """A step that is a number has one spelling there, so that 1e-2 finds 0.01."""
        value = number(name)
        return f"{value:.10g}" if value in self["steps"] else name


@contextmanager
def _under(key: str) -> Iterator[None]:
    """Put the config's key in front of an error's message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
