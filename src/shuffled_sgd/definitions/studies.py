"""What a study of the pipeline may name, besides the schemes and step rules of the library."""

from dataclasses import replace
from typing import NamedTuple

from shuffled_sgd.definitions.schemes import SCHEMES, Scheme, Theorems, scheme_named
from shuffled_sgd.definitions.step_rules import MEASURED, STEP_RULES

ROWS = {"given": "rows as given", "sorted": "rows sorted by label"}

SGD = "sgd"  # the library's own method
FIXED = "fixed"  # the step rule of a step that is given as a number
TUNED = "tuned"  # RR's measured step, for every scheme
STUDY_STEP_RULES = STEP_RULES | {
    TUNED: replace(MEASURED, name=TUNED, label="step tuned for reshuffling")
}

# IG in the given order, and in those that `best_order` and `worst_order` find.
FIXED_ORDERS = {
    "ig_given": SCHEMES["ig"].label,
    "ig_best": "the “best” order found",
    "ig_worst": "the “worst” order found",
}


class OwnFunction(NamedTuple):
    """A scheme or a method in a file of the user's, which a study names as FILE.py:FUNCTION."""

    file: str
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.function}"


def own_function(name: str) -> OwnFunction | None:
    file, _, function = name.rpartition(":")
    return OwnFunction(file, function) if file.endswith(".py") else None


def study_scheme(name: str) -> Scheme:
    """The record for a name in a study. Orders that need the data or a file come with the job."""
    if own := own_function(name):
        return Scheme(name, own.function, lambda *_: None, Theorems.ANY_ORDERS)
    if name in FIXED_ORDERS:
        return replace(SCHEMES["ig"], name=name, label=FIXED_ORDERS[name])
    return scheme_named(name)
