"""Labels: from a file's text to values, and from values to what a loss needs."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from shuffled_sgd.data.text import listing, quote
from shuffled_sgd.errors import InputError

# How spreadsheets, R and pandas write a missing value.
MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "?"}


def number(text: str) -> float | None:
    """The number that `text` spells, if any."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def parse_labels(texts: Sequence[str], where: Callable[[int], str]) -> np.ndarray:
    """Floats if every text is a number, else the texts. `where(i)` locates text i for an error."""
    values = {text: number(text) for text in dict.fromkeys(texts)}
    for text, value in values.items():
        if text.lower() in MISSING or (value is not None and not math.isfinite(value)):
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


def real_labels(labels: np.ndarray | None) -> np.ndarray:
    """The labels as regression targets."""
    labels = _present(labels)
    if labels.dtype.kind == "U":
        odd = next((text for text in labels.tolist() if number(text) is None), None)
        if odd == "":
            raise InputError(_unlabelled(labels))
        if odd is not None:
            raise InputError(
                f"a regression loss needs numbers as labels, not {quote(odd)};"
                " choose a classification loss such as logistic"
            )
    values = labels.astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError(f"the label of row {np.isfinite(values).argmin() + 1} is not finite")
    return values


def binary_labels(labels: np.ndarray | None, positive: str | None = None) -> np.ndarray:
    """+1 for the class `positive` and -1 for the rest.

    Of exactly two classes, the default is the larger number or the later word.
    """
    chosen = positive_class(labels, positive)
    classes, rows = _classes(labels)
    return np.array([1.0 if chosen in members else -1.0 for members in classes])[rows]


def positive_class(labels: np.ndarray | None, positive: str | None = None) -> str:
    """The name of the class that `binary_labels` maps to +1."""
    classes, _ = _classes(labels)
    names = list(dict.fromkeys(name for members in classes for name in members))
    if len(classes) < 2:
        raise InputError(f"classification needs two classes, but every label is {listing(names)}")
    if positive is not None:
        if _name(str(positive)) not in names:
            raise InputError(
                f"the positive class {quote(str(positive))} is not among {listing(names)}"
            )
        return _name(str(positive))
    if any(len(members) != 1 for members in classes):
        raise InputError(f"rows have several labels: name the positive class, of {listing(names)}")
    if len(names) > 2:
        raise InputError(
            f"there are {len(names)} classes: name the positive class, of {listing(names)}"
        )
    return max(names, key=lambda name: (number(name) or 0, name))


def _classes(labels: np.ndarray | None) -> tuple[list[list[str]], np.ndarray]:
    """The class names in each distinct label, and which distinct label each row has."""
    labels = _present(labels)
    if labels.dtype.kind != "U":
        labels = real_labels(labels)
    distinct, rows = np.unique(labels, return_inverse=True)
    texts = [str(label) for label in distinct]
    if any("," in text and _is_set(text) for text in texts):
        return [[_name(part) for part in text.split(",") if part] for text in texts], rows
    if "" in texts:
        raise InputError(_unlabelled(labels))
    names = [_name(text) for text in texts]
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(f"the labels {quote(other)} and {quote(name)} differ only in case")
    return [[name] for name in names], rows


def _name(text: str) -> str:
    """One spelling for 1, +1 and 1.0."""
    value = number(text)
    return text.strip() if value is None else repr(value + 0.0).removesuffix(".0")


def _is_set(text: str) -> bool:
    return all(number(part) is not None for part in text.split(","))


def _present(labels: np.ndarray | None) -> np.ndarray:
    if labels is None:
        raise InputError("the data has no labels: name a target")
    labels = np.asarray(labels)
    return labels if labels.dtype.kind in "biuf" else labels.astype(str)


def _unlabelled(labels: np.ndarray) -> str:
    return f"row {(labels == '').argmax() + 1} has no label"
