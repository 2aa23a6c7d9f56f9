"""A study of the config, with its defaults filled in and its names checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.schema import unknown
from shuffled_sgd.definitions.choices import CONSTANT
from shuffled_sgd.definitions.studies import (
    FIXED_ORDERS,
    SGD,
    STUDY_STEP_RULES,
    own_function,
    study_scheme,
)
from shuffled_sgd.errors import InputError

_NAME = re.compile(r"\w[\w.-]{0,99}")
_PROBLEM: dict[str, Any] = {"loss": None, "ridge": 0.0, "scale": None, "intercept": False}
_JOBS: dict[str, Any] = {"rows": ["given"], "batch_sizes": [1]}  # each value has a job of its own
_DESIGN: dict[str, Any] = {
    "schemes": ["rr"],
    "steps": ["tuned"],
    "schedules": [CONSTANT.name],
    "methods": [SGD],
    "average": None,
    "epochs": 50,
    "runs": 10,
}


class Study:
    """Raises an InputError that names the faulty key."""

    def __init__(self, name: str, given: Mapping[str, Any], seed: int) -> None:
        self._keys = {**_PROBLEM, **_JOBS, **_DESIGN, "seed": seed, **given}
        self.problem = {key: self[key] for key in _PROBLEM if self[key] is not None}
        self.design = {key: self[key] for key in (*_DESIGN, "seed")}
        self.own_methods = [method for method in self["methods"] if method != SGD]
        own = map(own_function, [*self["schemes"], *self.own_methods])
        self.own_files = sorted({function.file for function in own if function})
        try:
            self._check(name)
        except InputError as error:
            raise InputError(f"studies: {name}: {error}") from None

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def _check(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InputError("a name has letters, digits, dots, dashes and underscores")
        for file in self.own_files:
            if not Path(file).is_file():
                raise InputError(f"there is no file {file}")
        for scheme in self["schemes"]:
            try:
                study_scheme(scheme)
            except InputError as error:
                others = f"a study also takes {', '.join(FIXED_ORDERS)} and FILE.py:FUNCTION"
                raise InputError(f"schemes: {error}; {others}") from None
        for method in self.own_methods:
            if not own_function(method):
                raise InputError(f"methods: {method!r} is neither {SGD} nor FILE.py:FUNCTION")
            if self["average"] == "steps":
                raise InputError(
                    f"average: {method} shows only the ends of its epochs, so it has no average"
                    " over the steps; take epochs or late"
                )
        for step in self["steps"]:
            if isinstance(step, str) and step not in STUDY_STEP_RULES:
                raise InputError(f"steps: {unknown('step rule', step, STUDY_STEP_RULES)}")
