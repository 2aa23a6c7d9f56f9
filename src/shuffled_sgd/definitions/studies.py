"""The names that a study may use, besides the library's schemes, methods and step rules."""

from dataclasses import replace
from math import inf
from typing import NamedTuple

from shuffled_sgd.definitions.methods import Method, method_named, users_method
from shuffled_sgd.definitions.schemes import SCHEMES, Scheme, Theorems, scheme_named
from shuffled_sgd.definitions.step_rules import AUTO, MEASURED, STEP_RULES
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import number

# What may vary within a study. Panels are sorted by these settings, in this order.
SETTINGS = ("dataset", "ridge", "scheme", "batch_size", "step", "method", "schedule", "rows")

ROWS = {"given": "as given", "sorted": "sorted by label"}

FIXED = "fixed"  # the step rule of a step that is given as a number
TUNED = "tuned"  # the measured step of random reshuffling, used for every scheme
STUDY_STEP_RULES = STEP_RULES | {
    TUNED: replace(MEASURED, name=TUNED, label="step tuned for reshuffling")
}
TUNING_RULES = (TUNED, MEASURED.name)  # they need trial runs, but no constants of the problem

# Schemes that repeat one order: the given one, or the result of `best_order` or `worst_order`.
SEARCHED_ORDERS = {"ig_best": "the “best” order found", "ig_worst": "the “worst” order found"}
FIXED_ORDERS = {"ig_given": SCHEMES["ig"].label} | SEARCHED_ORDERS


class OwnFunction(NamedTuple):
    """A scheme, a method or a model in a user's file, which a study names as FILE.py:FUNCTION."""

    file: str
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.function}"


class StepMultiple(NamedTuple):
    """`factor` times the step that the step rule named `rule` gives."""

    factor: float
    rule: str


def own_function(name: str) -> OwnFunction | None:
    """None unless the name has the form FILE.py:FUNCTION."""
    file, _, function = name.rpartition(":")
    return OwnFunction(file, function) if file.endswith(".py") else None


def study_scheme(name: str) -> Scheme:
    """The record for a name. Orders that need the data or a user's file are added by the job."""
    if own := own_function(name):
        return Scheme(name, own.function, lambda *_: None, Theorems.ANY_ORDERS)
    if name in FIXED_ORDERS:
        return replace(SCHEMES["ig"], name=name, label=FIXED_ORDERS[name])
    return scheme_named(name)


def study_method(name: str) -> Method:
    """The record for a name. A user's function is loaded only by the job."""
    if own := own_function(name):
        return users_method(name, own.function)
    return method_named(name)


def step_multiple(name: str) -> StepMultiple:
    """Read a step such as "4*triangle". A rule's name alone has the factor 1."""
    if "*" not in name:
        return StepMultiple(factor=1.0, rule=name)
    before, _, after = name.partition("*")
    factor, rule = number(before), after.strip()
    if factor is None or not 0 < factor < inf:
        raise InputError(f"{name!r} must be written like 4*triangle, with a positive number first")
    if rule == AUTO.name:
        raise InputError(f"{AUTO.name} changes its step during the run, so it has no multiple")
    return StepMultiple(factor=factor, rule=rule)
