"""The training rows, and the schema that they show. No other row decides anything in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers import arrays
from shuffled_sgd.readers.cells import AMBIGUOUS_MARKS, MISSING, likeness
from shuffled_sgd.readers.columns import Cells, as_matrix, labels_of
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Column, Schema
from shuffled_sgd.readers.table import Table, without
from shuffled_sgd.words import INDEX_NAME, counted, listing, number, quote

_SPLIT = 2**40  # the random order of this number splits the rows; no epoch gets that far
_MANY_CATEGORIES, _RARE = 50, 5  # among more than 50, a category needs 5 rows to be stored
_FEWEST_ROWS = 8  # fewer may differ, or count up, by chance
_FIRST_ROWS = 16  # they rule out nearly every column, without a pass over the matrix
_LONGEST_COUNT = 1.25  # times the file's rows, since some may have been deleted
_ID_NAME = re.compile(r"(?i:(\b|_|user|customer|patient|row)id\b|^id_)|[a-z\d]I[dD]$")


def held_out_rows(rows: Table | Dataset, how: Reading, share: float, seed: int) -> np.ndarray:
    """For each row, whether it is held out. One row of each class stays for training."""
    from shuffled_sgd.orders import permutation  # it loads numba

    if isinstance(rows, Table):
        labels = rows.frame.get(rows.named_columns()[0])
    else:
        k = arrays.named_columns(rows, how)[0]
        labels = rows.labels if k is None else arrays.column(rows.matrix, k)
    if labels is None or how.no_target:
        raise InputError(f"{how.path}: has no labels; name them with ", Option("target"))
    (codes, distinct), marks = pd.factorize(labels), how.marks or MISSING
    n, shuffled = len(codes), permutation(len(codes), seed, _SPLIT)
    count = round(share * n) if 0 < share < 1 else 0
    named = len(distinct) <= FEW_CLASSES or number(str(distinct[0])) is None
    if how.labels == "classes" or (how.labels is None and named and len(distinct) <= n - count):
        # Its last row in this order, so that a held-out label seldom changes the choice.
        is_gap = np.array([*(str(label).lower() in marks for label in distinct), True])
        codes = codes[shuffled]
        shuffled = shuffled[pd.Series(codes).duplicated(keep="last") | is_gap[codes]]
    if not 0 < count <= min(len(shuffled), n - 1):
        fault = f" of {n} rows leaves too few for training or for testing"
        raise InputError(f"{how.path}: ", Option("holdout", share), fault)
    return np.isin(np.arange(n), shuffled[:count])


def fit_schema(
    rows: Table | Dataset, how: Reading, training: np.ndarray
) -> tuple[Schema, list[Note]]:
    """`training` has the numbers of the training rows. The notes say what was decided."""
    notes: list[Note] = []
    if isinstance(rows, Table):
        schema = _fit_table(rows, training, notes)
    else:
        schema = _fit_matrix(rows, how, training)
    if schema.identifiers:
        fact = f"Left out {listing([*schema.identifiers])} as naming or counting the rows; "
        notes.insert(0, Note(fact, Option("keep"), " makes such a column a feature."))
    if not schema.width:
        parts = (part for note in notes for part in (" ", *note.parts))
        raise InputError(f"{how.path}: there is no column of features.", *parts)
    if schema.target:
        notes.insert(0, Note(f"The target is column {quote(schema.target.name)}."))
    return schema, notes


def _fit_matrix(rows: Dataset, how: Reading, training: np.ndarray) -> Schema:
    (n, d), (target, dropped) = rows.shape, arrays.named_columns(rows, how)
    keep = arrays.find_all(rows, how, how.keep)
    matrix, has_names = rows.matrix, how.is_array and isinstance(rows.matrix, np.ndarray)
    first = matrix[training[:_FIRST_ROWS]] if has_names else ()
    counters = _counters(first, lambda k: matrix[training, k], n)
    found = [str(k + 1) for k in counters if k not in (target, *dropped, *keep)]
    label = None if target is None else Column(str(target + 1))
    unused = tuple(str(k + 1) for k in dropped), tuple(found)
    kinds = {key: getattr(rows, key) for key in ("index_base", "image", "transposed")}
    width = d - len(dropped) - len(found) - bool(label)
    return Schema(how.format, how.given, width, (), label, *unused, **kinds)


def _fit_table(whole: Table, training: np.ndarray, notes: list[Note]) -> Schema:
    how, n, (target, dropped) = whole.how, len(whole.frame), whole.named_columns()
    if whole.frame.empty:
        raise InputError(f"{how.path}: the table is empty")
    if not (target or how.no_target):
        fault = f"{how.path}: name the column of labels ({listing(list(whole.frame))}) with "
        raise InputError(fault, Option("target"), ", or pass ", Option("no_target", True))
    table = replace(whole, frame=whole.frame.iloc[training] if len(training) < n else whole.frame)
    keep, dropped = whole.find_all(how.keep), without([*dropped, *whole.blank], [target])
    names = without(list(table.frame), [target, *dropped])
    whole.refuse_nested([target, *names])
    found = without([name for name in names if _is_named_id(table.frame, name)], keep)
    whole.refuse_summaries(found, {})

    names, values = without(names, found), table.frame.copy(deep=False)
    columns = {name: Column(name, grouped=bool(how.decimal)) for name in names}
    for name in table.unparsed(names):
        columns[name], values[name] = _fit_feature(Cells(table, name), name in keep)
    text = [name for name in names if columns[name].categories is not None]
    numeric = without(names, text)
    unique = [n for n in text if values[n].nunique() == values[n].count() >= _FEWEST_ROWS]
    first = as_matrix(values.head(_FIRST_ROWS), numeric)
    counters = [numeric[k] for k in _counters(first, lambda k: as_matrix(values, [numeric[k]]), n)]
    found += without([*counters, *unique], keep)
    if (text := without(text, found)) and not how.one_hot:
        cure = Option("one_hot", True), ", or ", Option("drop"), f" for {listing(text)}"
        raise InputError(f"{table.where(values[text[0]].notna())}: holds text; pass ", *cure)

    label = _fit_target(table, target, target in keep) if target else None
    if label:
        labels = labels_of(table, label)
        values = values[labels.notna()] if labels.hasnans else values
        notes += _marks_among(labels.unique() if label.categories == () else (), label.name)
    first_row = zip(numeric, as_matrix(values.head(1), numeric).T, strict=True)
    empty = [name for name, cell in first_row if np.isnan(cell).all() and not values[name].count()]
    if how.missing == "drop":
        values = values.dropna(subset=without(names, [*found, *empty]))
    if values.empty:
        fault = f"{how.path}: every row lacks a label or a value; see "
        raise InputError(fault, Option("missing"), " and ", Option("drop"))
    for name, mean in values[numeric].mean(skipna=False).items():  # which is much faster
        mean = values[name].mean() if pd.isna(mean) else mean
        columns[name] = replace(columns[name], mean=None if name in empty else float(mean))
    for name in text:
        columns[name] = _fit_categories(values[name], name in keep, notes)
    if empty := without([n for n in names if n in empty or columns[n].categories == ()], found):
        notes.append(Note(f"Left out {listing(empty)}, with no values to learn from."))
    features = tuple(columns[name] for name in without(names, [*found, *empty]))
    width = sum(len(each.categories or [each]) for each in features)
    schema = Schema(how.format, how.given, width, features, label, (*dropped, *empty), (*found,))
    return replace(schema, header=table.header, separator=table.separator, decimal=table.decimal)


def _is_named_id(frame: pd.DataFrame, name: str) -> bool:
    """Whether its name says so, and its whole numbers or texts never repeat."""
    if not (INDEX_NAME.fullmatch(name) or _ID_NAME.search(name)):
        return False
    values = frame[name].dropna()
    is_index = name.startswith("Unnamed: ")  # pandas', which repeats where frames were joined
    return is_index or (values.is_unique and not (values.dtype.kind == "f" and (values % 1).any()))


def _counters(first_rows: Any, column: Callable[[int], Any], n: int) -> Iterator[int]:
    """The columns of distinct whole numbers with few gaps between them, in any order."""

    @np.errstate(all="ignore")
    def are_counts(values: np.ndarray) -> np.ndarray:
        ordered = np.sort(values, axis=0).astype(float)
        short = ordered[-1] - ordered[0] < _LONGEST_COUNT * n - 1
        return short & (ordered[1:] > ordered[:-1]).all(axis=0) & (ordered % 1 == 0).all(axis=0)

    likely = np.flatnonzero(are_counts(first_rows)) if len(first_rows) >= _FEWEST_ROWS else ()
    return (k for k in map(int, likely) if are_counts(column(k)))


def _fit_feature(cells: Cells, keep: bool) -> tuple[Column, pd.Series]:
    if not (cells.words and (keep or cells.are_categories())):
        return cells.as_column(), cells.floats()
    entries = all(re.fullmatch(r"\d+:[^:]+", word) for word in cells.words)
    if entries and not keep and cells.table.separator == " ":
        raise cells.error(cells.words, "if this is a LIBSVM file, leave out ", Option("target"))
    if not keep and (unit := cells.measure()):
        fault = f"if these are numbers, remove {quote(unit)} from them; if not, pass "
        raise cells.error(cells.words, fault, Option("keep", cells.name))
    return Column(cells.name, ()), cells.texts()


def _fit_categories(values: pd.Series, keep: bool, notes: list[Note]) -> Column:
    counts, name = values.value_counts(), quote(values.name)
    rare = (counts < _RARE) & (len(counts) > _MANY_CATEGORIES and not keep)
    if categories := sorted(counts.index[~rare]):
        notes.append(Note(f"Column {name} became {counted(len(categories), 'column')}."))
    if rare.any():
        fact = f"Left out {rare.sum():,} categories of {name}, each in fewer than {_RARE} rows; "
        notes.append(Note(fact, Option("keep", values.name), " keeps them."))
    repeated = pd.Index([likeness(each, ".") for each in categories]).duplicated(keep=False)
    if alike := [categories[k] for k in np.flatnonzero(repeated)]:
        notes.append(Note(f"{listing(alike)} look alike, but stay separate categories."))
    notes += _marks_among(categories, values.name)
    return Column(values.name, tuple(categories), bool(rare.any()))


def _marks_among(texts: Iterable[str], name: str) -> Iterator[Note]:
    for mark in [text for text in texts if str(text).lower() in AMBIGUOUS_MARKS][:1]:
        fact = f"{mark!r} is a category of {quote(name)}; if it marks a missing value, pass "
        yield Note(fact, Option("na", mark), ".")


def _fit_target(table: Table, name: str, keep: bool) -> Column:
    if table.holds_floats(name):
        return Column(name)
    cells = Cells(table, name, truth={})
    is_text = (keep and cells.words) or cells.are_class_names()
    return Column(name, ()) if is_text else cells.as_column()
