"""Rows that sum up a table. They are no data: training refuses them, and `predict` skips them."""

from collections.abc import Sequence
from math import nan

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.cells import as_number, is_number, split_quantity
from shuffled_sgd.readers.columns import as_matrix
from shuffled_sgd.readers.schema import ColumnSchema
from shuffled_sgd.readers.table import Table, without
from shuffled_sgd.words import INDEX_NAME


def _in_any_case(*words: str) -> set[str]:
    return {case(word) for word in words for case in (str, str.upper, str.title, str.capitalize)}


_SURE_WORDS = _in_any_case("subtotal", "grand total", "total:")
# These may also be a category or a name, such as a grade Average or the company Total.
_LIKELY_WORDS = _in_any_case("total", "totals", "sum", "mean", "average")
_LAST_ROWS = 5  # where a table has its totals, means and notes
_FEWEST_TERMS = 5  # fewer numbers may add up to the next by chance
_FIRST_ROWS = 50
_ROUNDING = 1e-4  # a spreadsheet adds up the exact values, and saves rounded ones


def rows_of_totals(table: Table, trained: Sequence[ColumnSchema] = ()) -> pd.Series:
    """For each row, whether it starts with a word like Total, or ends the table with its sums.

    Such a word names a category if it is among the `trained` ones. Unless it is sure, it also does
    if it recurs, or if its row is complete and lies amid the others.
    """
    first = table.frame.iloc[:, 0]
    found = pd.Series(False, first.index)
    if first.dtype.kind == "O":
        categories = next((each.categories for each in trained if each.name == first.name), None)
        found = first.isin(_SURE_WORDS.difference(categories or ()))
        likely = first[first.isin(_LIKELY_WORDS.difference(categories or ()))]
        for row in likely.drop_duplicates(keep=False).index:
            is_amid = 0 < row < len(first) - _LAST_ROWS
            cells = table.frame.loc[row].drop(table.blank, errors="ignore")
            found[row] = not is_amid or cells.hasnans
    if _ends_with_sums(table):
        found.iloc[-1] = True
    return found


def refuse_totals(
    table: Table, identifiers: Sequence[str], trained: Sequence[ColumnSchema] = ()
) -> None:
    """Refuse a row of totals, and a row that lacks the index which the others have."""
    fault = "the row looks like a summary or a note; delete it"
    for name in filter(INDEX_NAME.fullmatch, table.frame.columns.intersection(identifiers)):
        index = table.frame[name]
        if index.dtype.kind == "O" and is_number(str(index.iloc[0])):
            odd = ~index.map(lambda cell: is_number(str(cell)))
        else:
            odd = index.isna() | index.isin(_SURE_WORDS | _LIKELY_WORDS)
        if odd.any():
            cure = ", or if it is none, pass ", Option("drop", name)
            raise InputError(f"{table.where(odd)}: {fault}", *cure)
    if (totals := rows_of_totals(table, trained)).any():
        raise InputError(f"{table.how.path}, {table.place(totals.idxmax())}: {fault}")


def _ends_with_sums(table: Table) -> bool:
    """Whether at least two of the last row's numbers, and half of them, are their columns' sums."""
    frame = table.frame
    if len(frame) <= _FEWEST_TERMS:
        return False
    last = _numbers(table, frame.tail(1), list(frame))[0]
    filled = np.isfinite(last) & (last != 0)
    names, last = frame.columns[filled], last[filled]
    needed = max(2, len(names) / 2)

    # A sum is larger than its terms, which spares nearly all tables a pass over their rows.
    start = _numbers(table, frame.iloc[:-1].head(_FIRST_ROWS), list(names))
    is_large = np.abs(last) > np.fmax.reduce(np.abs(start))
    if is_large.sum() < needed:
        return False
    terms = np.nan_to_num(
        _numbers(table, frame.iloc[:-1], list(names[is_large])), posinf=0, neginf=0
    )
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(terms.sum(axis=0), last[is_large], rtol=_ROUNDING, atol=0)
    return bool((is_sum & (np.count_nonzero(terms, axis=0) >= _FEWEST_TERMS)).sum() >= needed)


def _numbers(table: Table, rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """These columns of some of the table's rows, without units, and with NaN for any word."""

    def number(cell: object) -> float:
        text = str(cell).strip()
        decimal = (table.decimal or ".") if isinstance(cell, str) else "."
        value = as_number(text, decimal)
        if value is None and (quantity := split_quantity(text)) and not quantity.may_be_code:
            value = as_number(quantity.digits, decimal)
        return nan if value is None else value

    text = table.unparsed(names)
    is_text = pd.Index(names).isin(text)
    matrix = np.empty((len(rows), len(names)))
    matrix[:, ~is_text] = as_matrix(rows, without(names, text))
    matrix[:, is_text] = np.vectorize(number, otypes=[float])(rows[text].to_numpy(object))
    return matrix
