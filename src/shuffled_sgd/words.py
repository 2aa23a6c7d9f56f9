"""Reading numbers from text, and writing numbers and names in messages."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

# The names of columns that only number the rows. pandas calls a saved index "Unnamed: 0".
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|id|index|idx|row|#", re.IGNORECASE)

_WHOLE_NUMBER = re.compile(r"\+?(?P<nonzero>-?[1-9][0-9]*)(\.0*)?|[-+]?0(\.0*)?")
_WITH_EXPONENT = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?[eE][-+][0-9]+")


def number(text: str) -> float | None:
    """The number that `text` spells, if any. Unlike Python, this takes 1_000 for no number."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def class_name(label: str | float) -> str:
    """The name of a label's class, which is "1" for all of 1, +1, 1.0 and 1e+00.

    Texts such as 01 and 1.10 may be codes, so they keep their spelling.
    """
    if isinstance(label, str):
        label = label.strip()
        if whole := _WHOLE_NUMBER.fullmatch(label):
            return whole["nonzero"] or "0"
        if not _WITH_EXPONENT.fullmatch(label):
            return label
    value = float(label) + 0.0  # adding zero turns -0.0 into 0.0
    return repr(value).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote(text: str) -> str:
    """The text in quotes, cut short to fit a one-line message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listing(texts: list[str], most: int = 8) -> str:
    """The first few texts, quoted."""
    return ", ".join(map(quote, texts[:most])) + (", ..." if len(texts) > most else "")


def round_down(value: float) -> str:
    """Rounded down, so that a printed step or lower bound is still proved."""
    rounded = Context(4, ROUND_FLOOR).create_decimal(repr(float(value)))
    return f"{float(rounded):.4g}"


def round_up(value: float, digits: int = 5) -> str:
    """Rounded up, so that a printed upper bound is still proved."""
    rounded = Context(digits, ROUND_CEILING).create_decimal(repr(float(value)))
    return f"{float(rounded):.{digits}g}"


def bound_at_printed_step(bound: float, step: float) -> str:
    """A printed bound that still holds for the printed step, which is rounded down.

    Dividing the step by some factor multiplies the bound by at most that factor.
    """
    printed_step = float(round_down(step))
    return round_up(bound * step / printed_step, digits=4)
