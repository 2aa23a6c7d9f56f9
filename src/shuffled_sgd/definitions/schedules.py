"""The schedules: by what factor each epoch multiplies the step."""

from collections.abc import Callable
from dataclasses import dataclass
from math import cos, pi


@dataclass(frozen=True)
class Schedule:
    name: str
    label: str
    factor: Callable[[float], float]  # of k/K, in epoch k of K, counted from 0


CONSTANT = Schedule("constant", "constant step", lambda _: 1.0)
_RECORDS = (
    CONSTANT,
    Schedule("linear", "linear decay", lambda done: 1 - done),
    Schedule("cosine", "cosine decay", lambda done: (1 + cos(pi * done)) / 2),
)
SCHEDULES = {schedule.name: schedule for schedule in _RECORDS}
