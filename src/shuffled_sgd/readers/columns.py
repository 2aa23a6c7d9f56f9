"""The cells of one column of a table. `numeric` and `categories` read them as one or the other."""

from collections.abc import Callable, Collection
from functools import cached_property
from math import isnan, nan
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Part
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import class_name


class Cells:
    """The distinct cells of a column, each parsed once.

    `truth` has the words that stand for numbers, such as "true".
    """

    def __init__(self, table: Table, name: str, truth: dict[str, float] = cells.TRUTH) -> None:
        self.table = table
        self.name = name
        self._truth = truth
        self.decimal = table.decimal or "."
        self._codes, distinct = pd.factorize(table.frame[name])
        self._texts = [class_name(c) if isinstance(c, float) else str(c).strip() for c in distinct]

        marks = table.how.marks or cells.MISSING
        missing_codes = table.how.missing_codes
        self.plain: dict[str, float] = {}  # numbers without any format or unit
        self.gaps: list[str] = []  # marks of a missing value
        self.others: list[str] = []
        for text, cell in dict(zip(self._texts, distinct, strict=True)).items():
            decimal = "." if isinstance(cell, float) else self.decimal
            value = cells.cell_value(text, decimal, marks, truth)
            if isinstance(value, str):
                self.others.append(text)
            elif isnan(value) or value in missing_codes:
                self.gaps.append(text)
            else:
                self.plain[text] = value

    def in_table(self, table: Table) -> "Cells":
        """The same column, in a table with other rows."""
        return Cells(table, self.name, self._truth)

    @property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self._texts))

    def each(self, function: Callable[[str], Any], empty: Any, dtype: Any = None) -> pd.Series:
        """For each row, the function of its text, or `empty` if it has none."""
        values = np.array([*map(function, self._texts), empty], dtype)[self._codes]
        return pd.Series(values, self.table.frame.index, values.dtype, self.name)

    def rows(self, texts: Collection[str]) -> pd.Series:
        """For each row, whether it holds one of the texts."""
        return self.each(set(texts).__contains__, False)

    def error(self, texts: Collection[str], *fault: Part) -> InputError:
        return InputError(f"{self.table.where(self.rows(texts))}: ", *fault)

    def names(self) -> pd.Series:
        """For each row, the name of its category or class, or None for a gap."""
        return self.each(self.name_of, None, object)

    def name_of(self, text: str) -> str | None:
        if text in self.plain:
            return class_name(text.replace(",", "."))
        return None if text in self._nameless else normalize("NFC", text)

    @cached_property
    def _nameless(self) -> set[str]:
        """The marks that are gaps among categories too. Among words, NA may be North America."""
        has_words = any(cells.formatted_number(text, self.decimal) is None for text in self.others)
        if has_words and not self.table.how.na:
            return {text for text in self.gaps if text.lower() not in cells.AMBIGUOUS_MARKS}
        return set(self.gaps)


def as_matrix(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    matrix = np.empty((len(frame), len(names)))
    step = max(64, len(names) // 16)  # all columns at once would take a third copy of the table
    for k in range(0, len(names), step):
        matrix[:, k : k + step] = frame[names[k : k + step]].to_numpy(float, na_value=nan)
    return matrix
