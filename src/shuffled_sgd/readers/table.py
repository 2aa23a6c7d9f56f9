"""The cells of a table of any format, under the names of its columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.readers.cells import is_number
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.words import INDEX_NAME, listing, quote

_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum", "mean", "average")
_SUMMARIES = [case(w) for w in _TOTALS for case in (str, str.upper, str.title, str.capitalize)]


@dataclass
class Table:
    how: Reading
    frame: pd.DataFrame  # with distinct names, and its rows numbered from 0
    in_frame: np.ndarray  # for each row of the file; the frame lacks those without any value
    place: Callable[[int], str]
    decimal: str | None  # None if neither the options, the cells nor training show the mark
    shows_decimal: bool = False  # some cell can be read only with that mark
    header: bool = True
    separator: str | None = None  # None where the cells have types
    blank: Sequence[str] = ()  # columns with neither a name nor a value
    nested: Sequence[str] = ()  # columns whose cells are lists or records
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        if codes := self.how.missing_codes:
            numbers = self.frame.select_dtypes("number")
            self.frame = self.frame.copy()
            self.frame[list(numbers)] = numbers.mask(numbers.isin(codes))

    def say(self, *parts: Part) -> None:
        self.notes.append(Note(*parts))

    def where(self, mask: pd.Series) -> str:
        """The first cell of a column for which `mask` is true."""
        return f"{self.how.path}, {self.place(mask.idxmax())}, column {quote(mask.name)}"

    def find_all(self, texts: Sequence[str]) -> list[str]:
        """The columns that an option lists. A name may itself have a comma."""
        names = list(self.frame) if texts else []
        parts = [part for text in texts for part in ([text] if text in names else text.split(","))]
        return list(dict.fromkeys(find_name(self.how, names, part) for part in parts))

    def named_columns(self) -> tuple[str | None, list[str]]:
        """The columns of the options `target` and `drop`."""
        target = self.how.target and find_name(self.how, list(self.frame), self.how.target)
        return target, self.find_all(self.how.drop)

    def unparsed(self, names: list[str]) -> list[str]:
        others = {name for name, kind in self.frame.dtypes.items() if kind.kind not in "biuf"}
        return [name for name in names if name in others]

    def holds_floats(self, name: str) -> bool:
        """Whether the column has numbers that floats hold exactly, and no spelling to keep."""
        column = self.frame[name]
        is_whole = column.dtype.kind in "iu"
        return column.dtype.kind == "f" or (is_whole and not (column.abs() > 2**53).any())

    def refuse_nested(self, names: Sequence[str | None]) -> None:
        if nested := [name for name in self.nested if name in names]:
            fault = f"column {quote(nested[0])} holds lists or records; split it up, or pass "
            raise InputError(f"{self.how.path}: {fault}", Option("drop", nested[0]))

    def refuse_summaries(
        self, identifiers: Sequence[str], categories: Mapping[str, Sequence[str] | None]
    ) -> None:
        """Refuse a row of totals: it has a word like Total in its first cell, or no index.

        A word that recurs, or is among training's `categories`, names a category instead.
        """
        index = list(filter(INDEX_NAME.fullmatch, identifiers))
        for name in self.frame.columns.intersection([self.frame.columns[0], *index]):
            column, words = self.frame[name], set(_SUMMARIES).difference(categories.get(name) or ())
            odd = column.isin(words if column.dtype.kind == "O" else [])
            if name not in index:
                odd = ~column[odd].duplicated(keep=False)
            elif column.dtype.kind == "O" and is_number(str(column.iloc[0])):
                odd |= ~column.map(lambda cell: is_number(str(cell)))
            else:
                odd |= column.isna()
            if odd.any():
                fault = f"{self.where(odd)}: the row looks like a summary or a note; delete it"
                cure = ", or if it is none, pass ", Option("drop", name)
                raise InputError(fault, *cure * (name in index))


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


def find_name(how: Reading, names: list[str], text: str, kind: str = "column") -> str:
    """The name that equals `text`, else equals it in any case, else has that number from 1."""
    alike = [name for name in names if name.casefold() == text.strip().casefold()]
    if text in alike or len(alike) == 1:
        return text if text in alike else alike[0]
    if text.strip().isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    choice = f"one of {listing(names)}, or a number from 1 to {len(names)}"
    raise InputError(f"{how.path}: no {kind} {quote(text)}; give {choice}")


def without(names: Iterable[str], others: Iterable[str | None]) -> list[str]:
    left_out = set(others)
    return [name for name in names if name not in left_out]
