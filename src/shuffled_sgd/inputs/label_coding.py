"""From the user's labels to the targets t that a loss takes: numbers, ±1, or class numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shuffled_sgd.definitions.losses import Loss
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs import checks
from shuffled_sgd.messages import Option
from shuffled_sgd.words import class_name, listing, number, quote

MAX_CLASSES = 1000
FEW_CLASSES = 20  # up to this many different whole numbers may be classes or quantities
PADDED = re.compile(r"0[0-9]+")  # such as 007, which is a code and not a quantity
LOSS_CHOICES = {
    "if they are classes": Option("loss", "softmax"),
    "if they are quantities": Option("loss", "squared"),
}


@dataclass(frozen=True)
class Coding:
    """How labels become the numbers t that a loss takes, in the training rows and in new ones."""

    classes: tuple[str, ...] = ()  # in rising order; none for regression
    positive: str | None = None  # the class that is told from all others
    sets: bool = False  # a row has any number of classes, as in "1,2,5"
    negative: float = -1.0  # the t of a row without the positive class

    @classmethod
    def fit(cls, labels: np.ndarray, loss: Loss, positive: object = None) -> Self:
        """Of exactly two classes, the larger number or the later word is positive by default."""
        if not loss.classification and positive is None:
            return cls()
        members, _ = _members(labels)
        names = sorted({name for each in members for name in each}, key=_rank)
        sets = any(len(each) != 1 for each in members)
        if loss.labels == "binary" and positive is None and set(names) <= {"-1", "1"} and not sets:
            return cls(tuple(names), "1")  # already t, even if one sign is absent
        if len({tuple(each) for each in members}) < 2:
            raise InputError(
                f"classification needs two classes, but every label is {listing(names)}"
            )
        if positive is not None:
            if (name := known_name(positive, names)) not in names:
                raise InputError(f"the positive class {quote(name)} is not among {listing(names)}")
            return cls(tuple(names), name, sets, 0.0 if loss.labels == "multiclass" else -1.0)
        if sets:
            raise InputError(
                f"rows have several labels: name the positive class, of {listing(names)}"
            )
        if loss.labels == "multiclass":
            if len(names) > MAX_CLASSES:
                raise InputError(
                    f"there are {len(names):,} classes, and {loss.name} loss takes at most"
                    f" {MAX_CLASSES:,}: are the labels meant for regression?"
                )
            return cls(tuple(names))
        if len(names) > 2:
            raise InputError(
                f"{loss.name} loss needs two classes, but there are {len(names)}: take softmax"
                f" loss, or name the positive class, of {listing(names)}"
            )
        return cls(tuple(names), names[-1])

    def encode(self, labels: np.ndarray) -> np.ndarray:
        """Each row's t: its number, the index of its class, or 1 against `negative`."""
        if not self.classes:
            return _real(labels)
        # Each distinct label is encoded once. It is a list of classes, usually of one.
        distinct, label_of_row = _members(labels, self.classes)
        index_of = {name: index for index, name in enumerate(self.classes)}
        unseen = sorted({name for label in distinct for name in label} - set(index_of))
        # With one class against several others, a new class is negative too. With only two
        # classes, a third is likely a mistake.
        if unseen and (self.positive is None or len(self.classes) == 2):
            raise InputError(f"the classes {listing(unseen)} are not among the training labels")
        if self.positive is None:
            t = np.array([index_of[name] for (name,) in distinct], np.float64)
        else:
            t = np.array([1.0 if self.positive in label else self.negative for label in distinct])
        return t[label_of_row]

    def balanced_weights(self, labels: np.ndarray) -> np.ndarray:
        """The weights that give every class the same total. Their mean is 1."""
        if not self.classes:
            raise InputError(Option("class_weight"), " needs classes: take a loss such as logistic")
        _, classes, counts = np.unique(self.encode(labels), return_inverse=True, return_counts=True)
        return len(labels) / (len(counts) * counts[classes])


def loss_for(labels: np.ndarray, positive: object = None, are_classes: bool = False) -> str:
    """The name of the loss that these labels call for. It refuses where that would be a guess.

    `are_classes` says that they are no quantities, whatever they look like.
    """
    texts = [str(label) for label in np.unique(labels)]
    if positive is not None or len(texts) == 2:
        return "logistic"
    if len(texts) == 1:
        raise InputError("every label is the same, so there is nothing to learn")
    if are_classes or _are_names(texts):
        return "softmax"
    if doubt := doubt_about_loss(labels):
        choices = (
            part for when, loss in LOSS_CHOICES.items() for part in (f"; {when}, pass ", loss)
        )
        raise InputError(doubt, *choices)
    return "squared"


def doubt_about_loss(labels: np.ndarray) -> str | None:
    """Why the labels may be classes or quantities, or None if they show which they are."""
    distinct, counts = np.unique(labels, return_counts=True)
    if labels.dtype.kind != "f" and _are_names(list(map(str, distinct))):
        return None
    values = np.unique(distinct.astype(float))
    if 2 < len(distinct) <= FEW_CLASSES and len(values) < len(set(map(class_name, distinct))):
        return "some labels differ only in their spelling, as 1.1 and 1.10 do"
    if len(values) <= 2 or (values % 1).any():
        return None
    if len(values) <= FEW_CLASSES:
        return f"the labels are {len(values)} whole numbers"
    fill_range = values[0] in (0, 1) and values[-1] - values[0] + 1 == len(values)
    if fill_range and np.median(counts) >= 2:
        return f"the labels are the whole numbers from {values[0]:.0f} to {values[-1]:.0f}"
    return None


def refuse_words_among_numbers(labels: np.ndarray) -> None:
    """A few words among many numbers may mark missing quantities, so they are not plain classes."""
    if labels.dtype.kind == "f":
        return
    texts = [str(label) for label in np.unique(labels)]
    words = [text for text in texts if number(text) is None]
    if words and len(texts) - len(words) > max(FEW_CLASSES, len(words)):
        raise InputError(
            f"the labels are mostly numbers, but also {listing(words)}: remove those rows if the"
            " labels are quantities; if they are classes, pass ",
            Option("loss", "softmax"),
        )


def _are_names(texts: list[str]) -> bool:
    return any(number(text) is None or PADDED.fullmatch(text) for text in texts)


def as_labels(y: Any, n: int) -> np.ndarray:
    """One label for each row: all float64, or all text."""
    if np.ma.is_masked(y):
        raise InputError(f"row {np.ma.getmaskarray(y).argmax() + 1} has no label")
    # NumPy would turn a NaN among words into the word "nan".
    labels = np.array(y, object) if isinstance(y, list | tuple) else checks.array("y", y)
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(f"y must hold one label for each of {n} rows; its shape is {labels.shape}")
    labels = labels.ravel()
    if labels.dtype.kind not in "biufUS":
        import pandas as pd

        if (missing := pd.isna(labels)).any():
            raise InputError(f"row {missing.argmax() + 1} has no label")
        try:
            labels = checks.real_array("y", labels)
        except InputError:
            if labels.dtype.kind not in "OT":
                raise
            labels = np.array([str(label) for label in labels])
    if labels.dtype.kind in "US":
        return labels.astype(str)
    if not (finite := np.isfinite(labels)).all():
        fault = "no label" if np.isnan(labels[finite.argmin()]) else "a label that is not finite"
        raise InputError(f"row {finite.argmin() + 1} has {fault}")
    return labels.astype(np.float64)


def distinct_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with `return_inverse`, which is several times slower for few classes."""
    distinct = np.unique(labels)
    return distinct, np.searchsorted(distinct, labels)


def known_name(label: object, known: Collection[str] = ()) -> str:
    """The name of the label's class. 7 matches a `known` 007, since spreadsheets drop zeros."""
    if isinstance(label, bool | np.bool_) and str(label) not in known:
        label = int(label)
    name = class_name(str(label))
    if name in known or (value := number(name)) is None or abs(value) >= 2**53:
        return name
    equal = [each for each in known if number(each) == value]
    return equal[0] if len(equal) == 1 else name


def _real(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "U":
        odd = next((text for text in labels.tolist() if number(text) is None), None)
        if odd == "":
            raise InputError(_unlabelled(labels))
        if odd is not None:
            raise InputError(
                f"a regression loss needs numbers as labels, not {quote(odd)};"
                " choose a classification loss such as logistic or softmax"
            )
    return checks.vector("y", labels.astype(np.float64), len(labels))


def _members(labels: np.ndarray, known: Collection[str] = ()) -> tuple[list[list[str]], np.ndarray]:
    """The class names in each distinct label, and which distinct label each row has."""
    distinct, rows = distinct_labels(labels)
    texts = [str(label) for label in distinct]
    if any("," in text and None not in map(number, text.split(",")) for text in texts):
        return [[known_name(p, known) for p in text.split(",") if p] for text in texts], rows
    if "" in texts:
        raise InputError(_unlabelled(labels))
    names = [known_name(text, known) for text in texts]
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(f"the labels {quote(other)} and {quote(name)} differ only in case")
    return [[name] for name in names], rows


def _rank(name: str) -> tuple[float, str]:
    return number(name) or 0.0, name


def _unlabelled(labels: np.ndarray) -> str:
    return f"row {(labels == '').argmax() + 1} has no label"
