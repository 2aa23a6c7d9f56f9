"""A table of any format, and which of its columns are the target, an index or features."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.cells import is_number
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.words import INDEX_NAME, listing, quote

_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum", "mean", "average")
_SUMMARIES = [case(w) for w in _TOTALS for case in (str, str.upper, str.title, str.capitalize)]


@dataclass
class Table:
    path: Path | str
    frame: pd.DataFrame  # with distinct names, and its rows numbered from 0
    notes: list[str]
    marks: frozenset[str]  # the texts that mean a missing value, in lower case
    in_frame: np.ndarray  # for each row of the file; the frame lacks those without any value
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    decimal: str | None = None  # None if neither the options nor the cells show the mark
    blank: Sequence[str] = ()  # columns with neither a name nor a value
    nested: Sequence[str] = ()  # columns whose cells are lists or records
    declared: Sequence[str] = ()  # columns whose categories the format lists; NA may be one
    # The usual marks, such as NA, that were found in each column of words.
    marked: dict[str, list[str]] = field(default_factory=dict)

    def where(self, mask: pd.Series) -> str:
        """The first cell of a column for which `mask` is true."""
        return f"{self.path}, {self.place(mask.idxmax())}, column {quote(mask.name)}"


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names. Nameless columns at the left edge are an index, and get pandas' names."""
    edge, counts = next((k for k, name in enumerate(header) if name), 0), Counter(header)
    names, taken = list(header), set(header)
    for k, name in enumerate(header):
        if not name or counts[name] > 1:
            index = k < edge or name.startswith("Unnamed: ")
            names[k] = stem = f"Unnamed: {k}" if index else f"{name} (column {k + 1})".strip()
            copy = 0
            while names[k] in taken:  # as in a table that pandas saved, read and saved again
                names[k] = f"{stem}.{(copy := copy + 1)}"
            taken.add(names[k])
    return names


def find_name(path: Path | str, names: list[str], text: str, kind: str = "column") -> str:
    """The name that equals `text`, else equals it in any case, else has that number from 1."""
    alike = [name for name in names if name.casefold() == text.strip().casefold()]
    if text in alike or len(alike) == 1:
        return text if text in alike else alike[0]
    if text.strip().isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    choice = f"one of {listing(names)}, or a number from 1 to {len(names)}"
    raise InputError(f"{path}: no {kind} {quote(text)}; give {choice}")


def choose_columns(table: Table, how: Reading) -> dict[str, Any]:
    """The role of each column, by the options."""
    path, names, wanted = table.path, list(table.frame), how.target
    if how.columns_may_be_absent:
        index = [name for name in names if name in table.blank or INDEX_NAME.fullmatch(name)]
        found, width = len(names) - len(index), how.like["width"]
        if found == width:
            table.notes.append("The model has no column names, so it takes the columns in order.")
            return {"target": None, "features": _without(names, index), "index": index}
        if wanted is None and not how.drop:
            cure = "; name those to leave out with --target or --drop" * (found > width)
            raise InputError(f"{path}: has {found} columns, but the model takes {width}{cure}")
    if wanted is None and not (how.no_target or how.predicting):
        raise InputError(
            f"{path}: name the column of labels with --target ({listing(names)}), or pass"
            " --no-target (in a config file: target, no_target)"
        )
    target = None if wanted is None else find_name(path, names, wanted)
    texts = [part for text in how.drop for part in ([text] if text in names else text.split(","))]
    dropped = _without([*(find_name(path, names, text) for text in texts), *table.blank], [target])
    rest = _without(names, [target, *dropped])
    index = list(filter(INDEX_NAME.fullmatch, rest))
    if not (features := _without(rest, index)):
        raise InputError(f"{path}: there is no column of features")
    table.notes[:0] = [f"The target is column {quote(target)}."] if target else []
    table.notes += [f"Left out column {quote(name)} as a row index." for name in index]
    return {"target": target, "features": features, "dropped": dropped, "index": index}


def match_columns(table: Table, how: Reading) -> None:
    """Give the columns the training table's names, and refuse a table that lacks one."""
    features, target = how.like["features"], how.like["target"]
    known = [*features, *how.like["dropped"], *how.like["index"], *([target] if target else [])]
    names = list(table.frame)
    counted = [[str(k + first) for k in range(len(names))] for first in (0, 1)]
    if set(known) == {str(k + 1) for k in range(len(known))} and names in counted:
        # Without a header, the number of columns tells which ones are absent.
        whole = sorted(known, key=int)
        unlabelled, bare = _without(whole, [target]), features
        labelled = _without(whole, how.like["dropped"])
        layouts = [whole, unlabelled, labelled, bare] if how.predicting else [whole, labelled]
        if not (fitting := [each for each in layouts if len(each) == len(names)]):
            raise InputError(
                f"{table.path}: has {len(names)} columns, but the training file had {len(whole)}"
            )
        if len({tuple(map(each.index, features)) for each in fitting}) > 1:
            table.notes.append(
                "Warning: the rows have one column fewer than the training file, and no header."
                f" The absent one is taken to be the labels, column {target}. If it is column"
                f" {how.like['dropped'][0]}, remove the labels too."
            )
        names, table.blank = fitting[0], ()
    else:
        absent = {name.casefold(): name for name in _without(known, names)}
        listed = set(known)
        names = [name if name in listed else absent.pop(name.casefold(), name) for name in names]
    table.frame.columns = names
    needed = features if how.predicting or not target else [*features, target]
    if lacking := _without(needed, names):
        raise InputError(
            f"{table.path}: lacks the training file's columns {listing(lacking)};"
            f" it has {listing(names)}"
            + "; add a header with the training file's names"
            * (names in counted)
        )
    if extra := _without(names, [*known, *table.blank]):
        table.notes.append(f"Left out {listing(extra)}, which the training file did not have.")


def _without(names: Sequence[str], others: Sequence[str | None]) -> list[str]:
    left_out = set(others)
    return [name for name in names if name not in left_out]


def refuse_summaries(table: Table, index: list[str], categories: dict[str, list[str]]) -> None:
    """Refuse a row of totals: it has a word like Total in its first cell, or no index.

    A word that recurs, or is among the training file's `categories`, names a category instead.
    """
    for name in table.frame.columns.intersection([table.frame.columns[0], *index]):
        column, fault = table.frame[name], "the row looks like a summary; delete it"
        words = set(_SUMMARIES).difference(categories.get(name, ()))
        odd = column.isin(words if column.dtype.kind == "O" else [])
        if name not in index:
            odd = ~column[odd].duplicated(keep=False)
        else:
            numbered = column.dtype.kind == "O" and is_number(str(column.iloc[0]))
            odd |= ~column.map(lambda cell: is_number(str(cell))) if numbered else column.isna()
            fault += ", or if it is none, --drop the column"
        if odd.any():
            raise InputError(f"{table.where(odd)}: {fault}")
