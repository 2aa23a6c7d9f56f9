"""Labels: from a file's text to values."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from shuffled_sgd.errors import InputError
from shuffled_sgd.words import number, quote

# How spreadsheets, R and pandas write a missing value. Any other case counts too.
MISSING_SPELLINGS = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "?")
MISSING = {text.lower() for text in MISSING_SPELLINGS}


def parse_labels(texts: Sequence[str], where: Callable[[int], str]) -> np.ndarray:
    """Floats if every text is a number, else the texts. `where(i)` locates text i for an error."""
    values = {text: number(text) for text in dict.fromkeys(texts)}
    for text, value in values.items():
        # An empty text is an empty set of labels.
        if (text and text.lower() in MISSING) or (value is not None and not math.isfinite(value)):
            raise InputError(
                f"{where(texts.index(text))}: the label {quote(text)} is missing or not finite"
            )
    if None not in values.values():
        return np.array([values[text] for text in texts], dtype=np.float64)
    words = [text for text in values if text and not _is_set(text)]
    if words and any(value is not None for value in values.values()):
        raise InputError(
            f"{where(texts.index(words[0]))}: the label {quote(words[0])} is not a number,"
            " though others are"
        )
    return np.array(texts)


def _is_set(text: str) -> bool:
    return all(number(part) is not None for part in text.split(","))
