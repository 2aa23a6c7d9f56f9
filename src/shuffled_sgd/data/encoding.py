"""From a table to a matrix: numbers, one-hot categories, missing values and labels."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.data.cells import TRUTH, is_number, value
from shuffled_sgd.data.columns import Table, choose_columns, refuse_summaries
from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.labels import parse_labels
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import listing, number, quote

_MOST_CODES = 10  # whole numbers among a column's words, as in 0, 1, 2, 3+
_MIXED = "is text among numbers; mend it, or --drop the column (--one-hot is for categories)"
_OTHER_MARK = "has the other decimal mark; use comma or point alone, and see --decimal"
_SPARSE_WIDENING = 10  # a table is stored sparse if one-hot columns widen it more


def encode(table: Table, how: Reading, like: dict[str, Any]) -> Dataset:
    """The table as a dataset, with the training table's encoding if `like` is one."""
    if table.frame.empty:
        raise InputError(f"{table.path}: the table is empty")
    plan = dict(like) if "features" in like else choose_columns(table, how)
    frame, target, features = table.frame, plan["target"], plan["features"]
    used = [*features, target] if target else features
    if odd := sorted((set(frame) - {*plan["index"], *plan["dropped"], *table.blank}) ^ set(used)):
        raise InputError(
            f"{table.path}: its columns and the training file's differ in {listing(odd)}"
        )
    texts = {name for name, kind in frame.dtypes.items() if kind.kind not in "biuf"}
    texts.update(plan.get("categories", ()))
    for name in filter(texts.__contains__, features):
        frame[name] = _numbers_or_words(table, name, plan.get("categories"))
    worded = [name for name in features if name in texts and frame[name].dtype == "category"]
    if worded and not how.one_hot:
        fix = f"pass --one-hot, or --drop the text columns: {listing(worded)}"
        if all(re.fullmatch(r"\d+:[^:]+", str(cell)) for cell in frame[worded].iloc[0]):
            fix += "; if this is a LIBSVM file, leave out --target"
        raise InputError(f"{table.where(frame[worded[0]].notna())}: holds text; {fix}")
    refuse_summaries(table, plan["index"], plan.get("categories", {}))
    if target and frame[target].dtype.kind not in "iuf":
        frame[target] = _parsed(table, target, truth={})

    numeric = [name for name in features if name not in worded]
    matrix, step = np.empty((len(frame), len(numeric))), max(64, len(numeric) // 16)
    for k in range(0, len(numeric), step):  # all at once would take a third copy of the table
        matrix[:, k : k + step] = frame[numeric[k : k + step]].to_numpy(float)
    gaps = [numeric[k] for k in np.flatnonzero(~np.isfinite(matrix).all(axis=0))]
    for name in gaps:
        if (infinite := np.isinf(frame[name].astype(float))).any():
            raise InputError(f"{table.where(infinite)}: the number is not finite")
    frame = frame[[*gaps, *worded, *used[len(features) :]]]
    frame = _kept_rows(table, frame, target, how.missing)
    matrix = matrix if len(frame) == len(matrix) else matrix[frame.index]
    if how.missing == "mean":
        _fill(table, matrix, numeric, plan)
    seen = {name: sorted(frame[name].dropna().unique()) for name in worded}
    categories = plan.setdefault("categories", seen)
    columns = (*numeric, *(f"{name}={each}" for name in worded for each in categories[name]))
    if worded:
        parts = [_one_hot(table, frame[name], categories[name]) for name in worded]
        matrix = sparse.hstack([sparse.csr_array(matrix), *parts], "csr")
        matrix = matrix if len(columns) > _SPARSE_WIDENING * len(features) else matrix.toarray()
    labels = _labels(table, frame[target]) if target else None
    return Dataset(matrix, labels, tuple(table.notes), columns, plan)


def _parsed(table: Table, name: str, truth: dict[str, float] = TRUTH) -> pd.Series:
    """A column as categories, each a number or a word. A distinct text is looked at once."""
    codes, cells = pd.factorize(table.frame[name])
    # Of a long column, pandas may have read some stretches as numbers and others as text.
    values = [c if type(c) is float else value(str(c), table.decimal, truth) for c in cells]
    merged, kinds = pd.factorize(np.array([*values, np.nan], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], kinds), name=name)


def _numbers_or_words(table: Table, name: str, known: dict[str, Any] | None) -> pd.Series:
    """Floats, or categories of text. Words in a column of numbers are a fault."""
    column = _parsed(table, name)
    words = [each for each in column.cat.categories if isinstance(each, str)]
    numbers = [each for each in column.cat.categories if not isinstance(each, str)]
    rows = column.isin(words)
    codes = len(numbers) <= _MOST_CODES and all(map(float.is_integer, numbers)) and rows.sum() > 1
    plain = words and (codes or not numbers) and not any(map(is_number, words))
    if plain if known is None else name in known:
        return column.cat.rename_categories(_spelling)
    if words:
        fault = _OTHER_MARK if is_number(words[0]) else _MIXED
        raise InputError(f"{table.where(rows)}: {quote(words[0])} {fault}")
    return column.astype(float)


def _fill(table: Table, matrix: np.ndarray, names: list[str], plan: dict[str, Any]) -> None:
    """Put the plan's means in the gaps. A training file first gives the plan its own."""
    gaps = np.isnan(matrix)
    if "means" not in plan:
        if empty := [names[k] for k in np.flatnonzero(gaps.all(axis=0))]:
            raise InputError(f"{table.path}: there are no values in {listing(empty)}; use --drop")
        plan["means"] = dict(zip(names, matrix.mean(axis=0, where=~gaps).tolist(), strict=True))
    np.copyto(matrix, [plan["means"][name] for name in names], where=gaps)


def _kept_rows(table: Table, frame: pd.DataFrame, target: str | None, missing: str | None) -> Any:
    """The rows that --missing leaves. A label is never filled in."""
    gaps = [name for name, column in frame.items() if column.hasnans]
    if gaps and not missing:
        fault = "the cell is empty or marked as missing; pass --missing drop or mean"
        where = table.where(frame[gaps[0]].isna())
        raise InputError(f"{where}: {fault}, or --drop the columns with gaps: {listing(gaps)}")
    needed = [name for name in gaps if missing == "drop" or name == target]
    kept = frame.dropna(subset=needed) if needed else frame
    if not len(kept):
        raise InputError(f"{table.path}: every row lacks one of {listing(needed)}; use --drop")
    if needed:
        count = f"{len(frame) - len(kept):,} of {len(frame):,} rows"
        table.notes.append(f"Dropped {count} for missing values in {listing(needed)}.")
    if filled := [name for name in gaps if kept[name].hasnans]:
        count = f"{kept[filled].isna().sum().sum():,} missing values in {listing(filled)}"
        table.notes.append(f"Took the mean, or no category, for {count}.")
    return kept


def _spelling(cell: float | str) -> str:
    return cell if isinstance(cell, str) else repr(float(cell)).removesuffix(".0")


def _one_hot(table: Table, column: pd.Series, categories: list[str]) -> sparse.csr_array:
    codes = column.cat.set_categories(categories).cat.codes.to_numpy()
    rows, unseen = np.flatnonzero(codes >= 0), column[codes < 0].dropna().unique().tolist()
    left = f", without the unseen {listing(unseen)}" if unseen else ""
    table.notes.append(f"Column {quote(column.name)} became {len(categories):,} columns{left}.")
    plain = pd.Series(categories, dtype=object).str.normalize("NFKC").str.casefold().str.rstrip(".")
    if alike := [categories[k] for k in np.flatnonzero(plain.duplicated(keep=False))]:
        table.notes.append(f"Warning: {listing(alike)} look alike, but are separate categories.")
    return sparse.csr_array(
        (np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(categories))
    )


def _labels(table: Table, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf" and np.isfinite(column).all():
        return np.array(column, float)
    codes, cells = pd.factorize(column)
    for cell in cells if table.decimal == "," else []:
        if isinstance(cell, str) and number(cell) is not None:
            raise InputError(f"{table.where(column == cell)}: {quote(cell)} {_OTHER_MARK}")
    labels = parse_labels(list(map(_spelling, cells)), lambda k: table.where(column == cells[k]))
    return labels[codes]
