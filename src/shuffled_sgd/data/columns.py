"""From a table of any format to a matrix: the target, the features, categories and gaps."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.data.cells import TRUTH, is_number, value
from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.labels import parse_labels
from shuffled_sgd.data.text import listing, quote
from shuffled_sgd.errors import InputError

INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|id|index|idx|row|#", re.IGNORECASE)
_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum", "mean", "average")
_SUMMARIES = [case(w) for w in _TOTALS for case in (str, str.upper, str.title, str.capitalize)]
_MOST_CODES = 10  # whole numbers among a column's words, as in 0, 1, 2, 3+
_SPARSE_WIDENING = 10  # a table is stored sparse if one-hot columns widen it more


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

    def parsed(self, name: str, truth: dict[str, float] = TRUTH) -> pd.Series:
        """A column as categories, each a number or a word. A distinct text is looked at once."""
        codes, cells = pd.factorize(self.frame[name])
        values = [c if type(c) is float else value(str(c), self.decimal, truth) for c in cells]
        merged, kinds = pd.factorize(np.array([*values, np.nan], object))
        return pd.Series(pd.Categorical.from_codes(merged[codes], kinds), name=name)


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


def encode(table: Table, how: Reading, like: dict[str, Any]) -> Dataset:
    """The table as a dataset, with the training table's encoding if `like` is one."""
    plan = dict(like) if "features" in like else _choose_columns(table, how)
    frame, target, features = table.frame, plan["target"], plan["features"]
    used = [*features, target] if target else features
    if odd := sorted((set(frame) - {*plan["index"], *plan["dropped"], *table.blank}) ^ set(used)):
        raise InputError(f"{table.path}: only it or the training file has {listing(odd)}")
    texts = {*frame.select_dtypes(exclude=["number", "bool"]), *plan.get("categories", ())}
    for name in filter(texts.__contains__, features):
        frame[name] = _numbers_or_words(table, name, plan.get("categories"))
    worded = [name for name in features if name in texts and frame[name].dtype == "category"]
    if worded and not how.one_hot:
        fix = f"pass --one-hot, or --drop the text columns: {listing(worded)}"
        raise InputError(f"{table.where(frame[worded[0]].notna())}: holds text; {fix}")
    _refuse_summaries(table, plan["index"])
    if target and frame[target].dtype.kind not in "iuf":
        frame[target] = table.parsed(target, truth={})
    frame = _kept_rows(table, frame[used], target, how.missing)

    numeric = frame[[name for name in features if name not in worded]]
    matrix = np.require(numeric.to_numpy(float), requirements="CW")
    for k in np.flatnonzero(np.isinf(matrix).any(axis=0)):
        raise InputError(f"{table.where(np.isinf(numeric.iloc[:, k]))}: the number is not finite")
    if how.missing == "mean":
        means = plan.setdefault("means", numeric.mean().dropna().to_dict())
        for name in numeric.columns.difference(list(means)):
            raise InputError(f"{table.path}: column {quote(name)} has no values; use --drop")
        np.copyto(matrix, [means[name] for name in numeric], where=np.isnan(matrix))
    categories = plan.setdefault(
        "categories", {n: sorted(frame[n].dropna().unique()) for n in worded}
    )
    columns = (*numeric, *(f"{name}={each}" for name in worded for each in categories[name]))
    if worded:
        parts = [_one_hot(table, frame[name], categories[name]) for name in worded]
        matrix = sparse.hstack([matrix, *parts], "csr")
        matrix = matrix if len(columns) > _SPARSE_WIDENING * len(features) else matrix.toarray()
    labels = _labels(table, frame[target]) if target else None
    return Dataset(matrix, labels, tuple(table.notes), columns, plan)


def _choose_columns(table: Table, how: Reading) -> dict[str, Any]:
    path, names = table.path, list(table.frame)
    if how.target is None and not how.no_target:
        raise InputError(
            f"{path}: name the column of labels with --target ({listing(names)}), or pass"
            " --no-target (in a config file: target, no_target)"
        )
    target = None if how.target is None else find_column(path, names, how.target)
    texts = [part for text in how.drop for part in ([text] if text in names else text.split(","))]
    dropped = [find_column(path, names, text) for text in texts] + list(table.blank)
    rest = [name for name in names if name != target and name not in dropped]
    index = list(filter(INDEX_NAME.fullmatch, rest))
    if not (features := [name for name in rest if name not in index]):
        raise InputError(f"{path}: there is no column of features")
    table.notes[:0] = [f"The target is column {quote(target)}."] if target else []
    table.notes += [f"Left out column {quote(name)} as a row index." for name in index]
    return {"target": target, "features": features, "dropped": dropped, "index": index}


def _numbers_or_words(table: Table, name: str, known: dict[str, Any] | None) -> pd.Series:
    """Floats, or categories of text. Words in a column of numbers are a fault."""
    column = table.parsed(name)
    words = [each for each in column.cat.categories if isinstance(each, str)]
    numbers = [each for each in column.cat.categories if not isinstance(each, str)]
    rows = column.isin(words)
    codes = len(numbers) <= _MOST_CODES and all(map(float.is_integer, numbers)) and rows.sum() > 1
    plain = words and (codes or not numbers) and not any(map(is_number, words))
    if plain if known is None else name in known:
        return column.cat.rename_categories(_spelling)
    if words:
        fix = (
            "see its comma or point, and --decimal"
            if is_number(words[0])
            else "mend it, or use --drop"
        )
        raise InputError(f"{table.where(rows)}: {quote(words[0])} is text among numbers; {fix}")
    return column.astype(float)


def _refuse_summaries(table: Table, index: list[str]) -> None:
    """A row of totals would pass for a sample. Its first cell, or its index, gives it away."""
    for name in table.frame.columns.intersection([table.frame.columns[0], *index]):
        column, fault = table.frame[name], "the row looks like a summary; delete it"
        odd = column.isin(_SUMMARIES if column.dtype.kind == "O" else [])
        if name in index:
            numbered = is_number(str(column.iloc[0]))
            odd |= (pd.to_numeric(column, errors="coerce") if numbered else column).isna()
            fault += ", or if it is none, --drop the column"
        if odd.sum() == 1 or (odd.any() and name in index):
            raise InputError(f"{table.where(odd)}: {fault}")


def _kept_rows(table: Table, frame: pd.DataFrame, target: str | None, missing: str | None) -> Any:
    """The rows that --missing leaves. A label is never filled in."""
    gaps = [name for name, column in frame.select_dtypes(exclude="int").items() if column.hasnans]
    if gaps and not missing:
        fault = "the cell is empty or marked as missing; pass --missing drop or mean"
        where = table.where(frame[gaps[0]].isna())
        raise InputError(f"{where}: {fault}, or --drop the columns with gaps: {listing(gaps)}")
    needed = [name for name in gaps if missing == "drop" or name == target]
    kept = frame.dropna(subset=needed) if needed else frame
    if kept.empty:
        raise InputError(f"{table.path}: every row lacks one of {listing(needed)}; use --drop")
    if needed:
        count = f"{len(frame) - len(kept):,} of {len(frame):,} rows"
        table.notes.append(f"Dropped {count} for missing values in {listing(needed)}.")
    if filled := [name for name in gaps if name not in needed]:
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
    return sparse.csr_array(
        (np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(categories))
    )


def _labels(table: Table, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf" and np.isfinite(column).all():
        return np.array(column, float)
    codes, cells = pd.factorize(column)
    labels = parse_labels(list(map(_spelling, cells)), lambda k: table.where(column == cells[k]))
    return labels[codes]
