"""What a piece of text in a file means: a number, a word, or nothing."""

import math
import re

import pandas as pd

from shuffled_sgd.data.labels import MISSING
from shuffled_sgd.words import number

COMMA_NUMBER = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
TRUTH = {"true": 1.0, "false": 0.0}
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
# Before 3.1, pandas lost the last digit unless asked not to. Since then it warns if asked.
EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def value(text: str, decimal: str = ".", truth: dict[str, float] = TRUTH) -> float | str:
    """A number, NaN if the value is missing, or else the text."""
    text = text.strip()
    if text.lower() in MISSING:
        return math.nan
    spelt = number(text if decimal == "." else text.replace(".", "_").replace(",", "."))
    return truth.get(text.lower(), text) if spelt is None else spelt


def is_word(text: str) -> bool:
    return isinstance(value(text.replace(",", ".")), str)


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return not is_word(text) and text.strip().lower() not in MISSING
