"""A table of any format, and which of its columns are the target, an index or features."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.data.cells import is_number
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import INDEX_NAME, listing, quote

_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum", "mean", "average")
_SUMMARIES = [case(w) for w in _TOTALS for case in (str, str.upper, str.title, str.capitalize)]


@dataclass
class Table:
    path: Path
    frame: pd.DataFrame  # with distinct names, and its rows numbered from 0
    notes: list[str]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    decimal: str = "."
    blank: Sequence[str] = ()  # columns with neither a name nor a value

    def where(self, mask: pd.Series) -> str:
        """The first cell of a column for which `mask` is true."""
        return f"{self.path}, {self.place(mask.idxmax())}, column {quote(mask.name)}"


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names. Only at the left edge does the lack of one mark an index."""
    edge, counts = next((k for k, name in enumerate(header) if name), 0), Counter(header)
    return [f"Unnamed: {k}" for k in range(edge)] + [
        name if name and counts[name] == 1 else f"{name} (column {k})".strip()
        for k, name in enumerate(header[edge:], edge + 1)
    ]


def find_column(path: Path, names: list[str], text: str) -> str:
    """The column with that name, else with that name in any case, else with that number."""
    alike = [name for name in names if name.casefold() == text.strip().casefold()]
    if text in alike or len(alike) == 1:
        return text if text in alike else alike[0]
    if text.strip().isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    choice = f"one of {listing(names)}, or a number from 1 to {len(names)}"
    raise InputError(f"{path}: no column {quote(text)}; give {choice}")


def choose_columns(table: Table, how: Reading) -> dict[str, Any]:
    path, names = table.path, list(table.frame)
    if how.target is None and not how.no_target:
        raise InputError(
            f"{path}: name the column of labels with --target ({listing(names)}), or pass"
            " --no-target (in a config file: target, no_target)"
        )
    target = None if how.target is None else find_column(path, names, how.target)
    texts = [part for text in how.drop for part in ([text] if text in names else text.split(","))]
    dropped = [find_column(path, names, text) for text in texts] + list(table.blank)
    dropped = [name for name in dropped if name != target]
    rest = [name for name in names if name != target and name not in dropped]
    index = list(filter(INDEX_NAME.fullmatch, rest))
    if not (features := [name for name in rest if name not in index]):
        raise InputError(f"{path}: there is no column of features")
    table.notes[:0] = [f"The target is column {quote(target)}."] if target else []
    table.notes += [f"Left out column {quote(name)} as a row index." for name in index]
    return {"target": target, "features": features, "dropped": dropped, "index": index}


def refuse_summaries(table: Table, index: list[str], categories: dict[str, list[str]]) -> None:
    """A row of totals would pass for a sample. Its first cell, or its index, gives it away.

    A word that recurs, or is among the training file's `categories`, names a category instead.
    """
    for name in table.frame.columns.intersection([table.frame.columns[0], *index]):
        column, fault = table.frame[name], "the row looks like a summary; delete it"
        words = set(_SUMMARIES).difference(categories.get(name, ()))
        odd = column.isin(words if column.dtype.kind == "O" else [])
        if name not in index:
            odd = ~column[odd].duplicated(keep=False)
        else:
            numbered = is_number(str(column.iloc[0]))
            odd |= (pd.to_numeric(column, errors="coerce") if numbered else column).isna()
            fault += ", or if it is none, --drop the column"
        if odd.any():
            raise InputError(f"{table.where(odd)}: {fault}")
