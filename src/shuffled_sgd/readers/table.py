"""The cells of a table of any format, under the names of its columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.readers.cells import is_number, is_word
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.words import INDEX_NAME, listing, quote

_FIRST_ROWS = 20  # enough to show that a column holds numbers


@dataclass
class Table:
    how: Reading
    frame: pd.DataFrame  # with distinct names, and its rows numbered from 0
    in_frame: np.ndarray  # for each row of the file; the frame lacks those without any value
    place: Callable[[int], str]  # where the file has a row of the frame, such as "line 7"
    decimal: str | None  # None if neither the options, the cells nor training show the mark
    shows_decimal: bool = False  # some cell can be read only with that mark
    header: bool = True
    separator: str | None = None  # None where the cells have types
    blank: Sequence[str] = ()  # columns with neither a name nor a value
    nested: Sequence[str] = ()  # columns whose cells are lists or records
    notes: list[Note] = field(default_factory=list)
    # The marks of a missing value in some columns, where parsing has turned them into NaN.
    marks_in: Callable[[list[int]], set[str]] | None = None

    def __post_init__(self) -> None:
        if codes := self.how.missing_codes:
            numbers = self.frame.select_dtypes("number")
            self.frame = self.frame.copy()
            self.frame[list(numbers)] = numbers.mask(numbers.isin(codes))

    def say(self, *parts: Part) -> None:
        self.notes.append(Note(*parts))

    def rows(self, numbers: np.ndarray) -> "Table":
        """The table with only these rows, which keep their numbers."""
        if len(numbers) == len(self.frame):
            return self
        return replace(self, frame=self.frame.iloc[numbers])

    def cell(self, mask: pd.Series) -> str:
        """The line and column of the first cell for which a column's `mask` is true."""
        return f"{self.place(mask.idxmax())}, column {quote(mask.name)}"

    def where(self, mask: pd.Series) -> str:
        return f"{self.how.path}, {self.cell(mask)}"

    def find_all(self, texts: Sequence[str]) -> list[str]:
        """The columns that an option lists. A name may itself have a comma."""
        names = list(self.frame) if texts else []
        parts = [part for text in texts for part in ([text] if text in names else text.split(","))]
        return list(dict.fromkeys(find_name(self.how, names, part) for part in parts))

    @cached_property
    def target(self) -> str | None:
        """The column of the option `target`, by the name that the file gives it."""
        return self.how.target and find_name(self.how, list(self.frame), self.how.target)

    def named_columns(self) -> tuple[str | None, list[str]]:
        """The columns of the options `target` and `drop`."""
        return self.target, self.find_all(self.how.drop)

    def unparsed(self, names: list[str]) -> list[str]:
        """Those of the columns whose cells are not all plain numbers."""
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

    def refuse_repeated_header(self, names: list[str]) -> None:
        """Refuse a row that holds the columns' names, as where two files were joined."""
        names = [name for name in names if not INDEX_NAME.fullmatch(name)]
        if not self.header or len(names) < 2 or self.unparsed(names) != names:
            return
        rows = self.frame[self.frame[names[0]] == names[0]]
        repeats = (rows[names] == names).all(axis=1)
        if repeats.any():
            place = f"{self.how.path}, {self.place(repeats.idxmax())}"
            raise InputError(f"{place}: the row repeats the header; delete it")

    def refuse_row_of_units(self, names: list[str]) -> None:
        """Refuse a first row that has no number, but words above several columns of numbers."""
        if len(self.unparsed(names)) < 2 or len(self.frame) < 2:
            return
        first = self.frame[names].iloc[0].dropna().map(str)
        if any(map(is_number, first)):
            return
        units = []
        for name, cell in first.items():
            below = self.frame[name].iloc[1:_FIRST_ROWS].dropna().map(str)
            if is_word(cell) and any(map(is_number, below)) and not any(map(is_word, below)):
                units.append(cell)
        # One word in each column, such as "unknown", may mark missing values instead.
        if len(set(units)) > 1:
            fault = f"{listing(units)} look like a row of units above the numbers; delete that row"
            raise InputError(f"{self.how.path}, {self.place(0)}: {fault}")


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names. Nameless columns at the left edge are an index, and get pandas' names."""
    first_named = next((k for k, name in enumerate(header) if name), 0)
    counts = Counter(header)
    names, taken = list(header), set(header)
    for k, name in enumerate(header):
        if not name or counts[name] > 1:
            index = k < first_named or name.startswith("Unnamed: ")
            names[k] = stem = f"Unnamed: {k}" if index else f"{name} (column {k + 1})".strip()
            copy = 0
            while names[k] in taken:  # as in a table that pandas saved, read and saved again
                copy += 1
                names[k] = f"{stem}.{copy}"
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
