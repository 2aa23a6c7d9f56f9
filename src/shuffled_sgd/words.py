"""Between text and numbers: a user's cells and names, and values in messages."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|id|index|idx|row|#", re.IGNORECASE)


def number(text: str) -> float | None:
    """The number that `text` spells, if any."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def class_name(label: str | float) -> str:
    """One spelling for 1, +1, 1.0 and 1e+00. The texts 01 and 1.10 are not those of 1 and 1.1."""
    if isinstance(label, str):
        label = label.strip()
        if whole := re.fullmatch(r"\+?(-?[1-9][0-9]*)(\.0*)?|[-+]?0(\.0*)?", label):
            return whole[1] or "0"
        if not re.fullmatch(r"[-+]?[0-9]+(\.[0-9]*)?[eE][-+][0-9]+", label):
            return label
    return repr(float(label) + 0.0).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote(text: str) -> str:
    """For a one-line message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listing(texts: list[str], most: int = 8) -> str:
    """The first few texts, quoted."""
    return ", ".join(map(quote, texts[:most])) + (", ..." if len(texts) > most else "")


def down(value: float) -> str:
    """Rounded down, so that a printed step or lower bound is still proved."""
    return f"{float(Context(4, ROUND_FLOOR).create_decimal(repr(float(value)))):.4g}"


def up(value: float, digits: int = 5) -> str:
    """Rounded up, so that a printed upper bound is still proved."""
    rounded = Context(digits, ROUND_CEILING).create_decimal(repr(float(value)))
    return f"{float(rounded):.{digits}g}"


def bound_at_printed_step(bound: float, step: float) -> str:
    """The bound for the step rounded down. A step smaller by a factor raises it by at most that."""
    return up(bound * step / float(down(step)), 4)
