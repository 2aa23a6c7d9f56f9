"""The averages, scales and step schedules that a user can name, and the look-up of a name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import cos, pi
from typing import TypeVar

from shuffled_sgd.errors import InputError

Record = TypeVar("Record")

AVERAGES = {
    "epochs": "the average of the epochs' ends",
    "steps": "the average over all steps",
    "late": "the average that gives later epochs more weight",
}
SCALES = {
    "none": "columns are as given",
    "median": "a column's entries that are not zero have a root mean square of 1",
    "standardise": "columns have unit variance, and mean zero",
    "unit-rows": "rows have unit length",
}


@dataclass(frozen=True)
class Schedule:
    """How the step changes from epoch to epoch."""

    name: str
    label: str
    # What the step is multiplied by, given the share of the run that is done (from 0 to 1).
    factor: Callable[[float], float]


CONSTANT = Schedule("constant", "constant step", lambda _: 1.0)
_RECORDS = (
    CONSTANT,
    Schedule("linear", "linear decay", lambda done: 1 - done),
    Schedule("cosine", "cosine decay", lambda done: (1 + cos(pi * done)) / 2),
)
SCHEDULES = {schedule.name: schedule for schedule in _RECORDS}


def named(kind: str, name: object, records: Mapping[str, Record]) -> Record:
    """The record of that name, or an error that lists the valid names."""
    if not isinstance(name, str) or name not in records:
        raise InputError(f"{kind} must be one of {', '.join(records)}, not {name!r}")
    return records[name]
