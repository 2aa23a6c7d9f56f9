"""A table's column of labels: whether it holds numbers or the names of classes."""

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES, LOSS_CHOICES, PADDED, doubt_about_loss
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.columns import Cells
from shuffled_sgd.readers.identifiers import names_its_rows
from shuffled_sgd.readers.numeric import Numbers
from shuffled_sgd.readers.questions import Answer, Question
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import class_name, number, quote


def label_cells(table: Table, name: str) -> Cells:
    """Among labels, "true" is a class and not the number 1."""
    return Cells(table, name, truth={})


def are_class_names(numbers: Numbers) -> bool:
    """Whether labels must stay text: words, sets like 1,2, or spellings like 007 and 5%."""
    column, words = numbers.column, numbers.words
    role = numbers.table.how.labels
    if words and all(cells.is_label_set(word) and number(word) is None for word in words):
        return True
    if role == "numbers":
        return bool(words) and not numbers.values
    if not numbers.are_most_cells():
        return True
    if words:
        return False  # they are refused as text among numbers
    if any(map(PADDED.fullmatch, column.plain)):
        return True
    if role is None and len(numbers.values) > FEW_CLASSES:
        return False
    if numbers.formatted:
        return not column.plain or all(map(cells.is_label_set, numbers.formatted))

    names = {column.name_of(text): value for text, value in column.plain.items()}
    all_differ = len(names) == len(set(names.values()))  # unlike 1.1 and 1.10
    if role is None and not numbers.are_whole and len(names) > 2 and all_differ:
        return False
    return any(name != class_name(value) for name, value in names.items())


def _doubt_about_labels(table: Table, labels: pd.Series) -> str | None:
    """As `doubt_about_loss`. A few numbers with a unit may be classes or quantities too."""
    if labels.dtype.kind != "f" and 2 < labels.nunique() <= FEW_CLASSES:
        numbers = Numbers(label_cells(table, labels.name))
        if numbers.unit and not numbers.words and numbers.are_most_cells():
            return f"the labels are {labels.nunique()} numbers with a unit"
    return doubt_about_loss(labels.to_numpy())


def label_questions(table: Table, labels: pd.Series) -> list[Question]:
    """What `train` must ask before it chooses a loss for these labels."""
    place = f"column {quote(labels.name)}"
    are_words = labels.dtype.kind != "f" and any(map(cells.is_word, labels.unique()))
    if are_words and labels.nunique() > FEW_CLASSES and names_its_rows(labels):
        # The model would store them all, with weights that describe each one's row.
        fault = "most labels occur once, so they look like names; check the target"
        answer = Answer("if they are classes", Option("loss", "softmax"))
        return [Question(place, fault, [answer])]
    return loss_questions(place, _doubt_about_labels(table, labels))


def loss_questions(place: str, doubt: str | None) -> list[Question]:
    answers = [Answer(condition, option) for condition, option in LOSS_CHOICES.items()]
    return [Question(place, doubt, answers)] if doubt else []


def check_finite(table: Table, labels: pd.Series) -> None:
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError(f"{table.where(np.isinf(labels))}: the label is not finite")
