"""A user's text: as a number, as a column's name, and in a message."""

import re

INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|id|index|idx|row|#", re.IGNORECASE)


def number(text: str) -> float | None:
    """The number that `text` spells, if any."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def quote(text: str) -> str:
    """For a one-line message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listing(texts: list[str], most: int = 8) -> str:
    """The first few texts, quoted."""
    return ", ".join(map(quote, texts[:most])) + (", ..." if len(texts) > most else "")
