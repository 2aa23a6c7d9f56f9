"""One column of text, as numbers, categories or labels."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import listing, number, quote

_MOST_CODES = 10  # whole numbers among a column's words, as in 0, 1, 2, 3+
_CLASS_LIST = re.compile(r"\d+(,\d+)+")


def feature_values(table: Table, name: str, how: Reading) -> pd.Series:
    """Floats, or categories of text. Words in a column of numbers are a fault.

    In rows to predict, such a word becomes infinity, so that only its row goes unscored.
    """
    trained = how.like.get("categories")
    if trained and name in trained:
        column = _distinct_values(table, name, categories=trained[name])
        return column.cat.rename_categories(_spelling)
    column = _distinct_values(table, name)
    words, numbers = _words_and_numbers(column)
    formatted = _formatted(table, words)
    if not (odd := [word for word in words if word not in formatted]):
        return _with_formatted(table, column, formatted, how)
    rows = column.isin(odd)
    mostly_numbers = 2 * rows.sum() < column.count()
    if trained is None and not any(map(_has_other_decimal, odd)):
        if not (numbers or mostly_numbers) and any(map(_is_name, odd) if formatted else odd):
            return column.cat.rename_categories(_spelling)
        few = len(numbers) + len(formatted) <= _MOST_CODES and all(map(float.is_integer, numbers))
        coded = few and rows.sum() > 1 and any(map(_is_name, odd))
        if coded and (how.one_hot or not mostly_numbers):
            if mostly_numbers:
                table.notes.append(
                    f"Warning: column {quote(name)} is mostly numbers, but is read as categories"
                    f" since it also holds {listing(odd)}. If that means a missing value, name it"
                    " with --na."
                )
            return column.cat.rename_categories(_spelling)
    fault = f"{table.where(rows)}: {_text_among_numbers(table, odd[0])}"
    if not how.predicting:
        raise InputError(f"{fault}, or --drop the column")
    table.notes.append(f"Warning: {fault}.")
    return _with_formatted(table, column, formatted, how).mask(rows, np.inf)


def target_values(table: Table, name: str, how: Reading) -> pd.Series:
    """Floats, or else the labels as categories.

    Outside regression, 5% may name a class, and 1,200 may list two.
    """
    column = _distinct_values(table, name, truth={})
    words, numbers = _words_and_numbers(column)
    formatted = _formatted(table, words)
    classes = words and (not numbers or all(map(_CLASS_LIST.fullmatch, words)))
    odd = [word for word in words if word not in formatted]
    if not odd and (how.regression or not classes):
        return _with_formatted(table, column, formatted, how)
    for word in odd:
        other_decimal = table.decimal == "," and number(word) is not None
        if other_decimal or (numbers and not cells.is_label_set(word)):
            raise InputError(f"{table.where(column == word)}: {_text_among_numbers(table, word)}")
    return column


def labels_of(table: Table, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf" and np.isfinite(column).all():
        return np.array(column, float)
    codes, distinct = pd.factorize(column)
    texts = list(map(_spelling, distinct))
    return cells.parse_labels(texts, lambda k: table.where(column == distinct[k]), ())[codes]


def _distinct_values(
    table: Table, name: str, truth: dict[str, float] = cells.TRUTH, categories: Sequence[str] = ()
) -> pd.Series:
    """The column as categories, each a plain number or a word. Each text is parsed once.

    A category is never a mark of a missing value if it is among the training file's `categories`,
    or if the format declares it. The exception is a declared ?, which abbreviates nothing.
    """
    if name in table.declared:
        categories = [*categories, *cells.MISSING - {"", "?"}]
    codes, texts = pd.factorize(table.frame[name])
    marks, decimal = table.marks - {each.lower() for each in categories}, table.decimal or "."
    # Of a long column, pandas may have read some stretches as numbers and others as text.
    values = [
        text if isinstance(text, float) else cells.cell_value(str(text), decimal, marks, truth)
        for text in texts
    ]
    if any(isinstance(value, str) for value in values):
        found = [str(t).strip() for t, value in zip(texts, values, strict=True) if value != value]
        if usual := [mark for mark in found if mark and mark.lower() in cells.MISSING]:
            table.marked[name] = usual
    merged, kinds = pd.factorize(np.array([*values, np.nan], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], kinds), name=name)


def _words_and_numbers(column: pd.Series) -> tuple[list[str], list[float]]:
    values = column.cat.categories.tolist()
    words = [each for each in values if isinstance(each, str)]
    return words, [float(each) for each in values if not isinstance(each, str)]


def _formatted(table: Table, words: list[str]) -> dict[str, float]:
    """The words that are numbers as a spreadsheet shows them, with their values."""
    values = {word: cells.formatted_number(word, table.decimal or ".") for word in words}
    return {word: value for word, value in values.items() if value is not None}


def _with_formatted(
    table: Table, column: pd.Series, formatted: dict[str, float], how: Reading
) -> pd.Series:
    """The column as floats, unless its formatted numbers are ambiguous."""
    values = [formatted.get(c, np.nan) if isinstance(c, str) else c for c in column.cat.categories]
    floats = pd.Series(np.array([*values, np.nan], float)[column.cat.codes], name=column.name)
    if not formatted:
        return floats

    def refuse(word: str, fault: str) -> InputError:
        return InputError(f"{table.where(column == word)}: {quote(word)} {fault}")

    thousands = cells.OTHER_MARK[table.decimal or "."]
    grouped = [word for word in formatted if thousands in word]
    if grouped and not how.decimal and all(len(cells.decimal_marks(w)) == 2 for w in grouped):
        # Among 1.5 and 0.25, the comma of 1,125 may be a slip of the pen.
        as_trained = how.like.get("decimal") == (table.decimal or ".")
        if not as_trained and (not table.decimal or (floats.dropna() % 1).any()):
            mark = "comma" if thousands == "," else "point"
            raise refuse(
                grouped[0], f"has a {mark} that may mark decimals or thousands; pass --decimal"
            )
    units = {unit: word for word in formatted for unit in cells.UNIT.findall(word)}
    if len(units) > 1:
        first, second, *_ = units.values()
        raise refuse(second, f"and {quote(first)} have different units; convert one of them")
    percent = column.isin([word for word in formatted if "%" in word])
    if "%" in units and (bare := ~percent & floats.notna() & (floats != 0)).any():
        raise InputError(
            f"{table.where(bare)}: the number lacks the percent sign of {quote(units['%'])};"
            " write the whole column in one way"
        )
    example = grouped[0] if grouped else next(iter(formatted))
    table.notes.append(
        f"Column {quote(column.name)} holds formatted numbers: {quote(example)} is"
        f" {_spelling(formatted[example])}."
    )
    return floats


def _is_name(word: str) -> bool:
    """Whether it has a letter or a digit. Among numbers, a lone - or . marks a gap."""
    return bool(re.search(r"[^\W_]", word))


def _has_other_decimal(word: str) -> bool:
    """For a word that is no number with the table's mark. 10.100.200.100 is an address."""
    return cells.is_number(word) and word.count(".") < 3


def _text_among_numbers(table: Table, word: str) -> str:
    if cells.is_number(word):
        mark = table.decimal or "."
        return (
            f"{quote(word)} is no number if the decimal mark is {mark!r}; use one decimal mark in"
            f" the whole table, and if that is not {mark!r}, pass --decimal"
            f" {cells.OTHER_MARK[mark]!r}"
        )
    return (
        f"{quote(word)} is text among numbers; if it marks a missing value, pass --na"
        f" {quote(word)}; otherwise mend it"
    )


def _spelling(cell: float | str) -> str:
    return cell if isinstance(cell, str) else repr(float(cell)).removesuffix(".0")
