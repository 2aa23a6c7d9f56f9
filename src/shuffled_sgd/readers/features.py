"""From a table to a matrix and labels: missing values, and a 0/1 column for each category."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.column_values import feature_values, labels_of, target_values
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.identifiers import counter_warnings, identifier_warnings
from shuffled_sgd.readers.table import Table, choose_columns, match_columns, refuse_summaries
from shuffled_sgd.words import counted, listing, number, quote

_SPARSE_WIDENING = 10  # a table is stored sparse if one-hot columns widen it more
_FEW_VALUES = 10  # as few as these, such as 36 months and 60 months, may well be categories


def encode(table: Table, how: Reading) -> Dataset:
    """The table as a dataset. It gets the training table's encoding if `how.like` is one."""
    if table.frame.empty and not how.predicting:
        raise InputError(f"{table.path}: the table is empty")
    if trained := "features" in how.like:
        match_columns(table, how)
    encoding = dict(how.like) if trained else choose_columns(table, how)
    features, target = encoding["features"], None if how.predicting else encoding["target"]
    text = _parse_columns(table, how, encoding, target)
    numeric = [name for name in features if name not in text]
    matrix = _numbers(table.frame, numeric)
    if not how.like:
        table.notes += counter_warnings(matrix, numeric)

    with_gaps = [numeric[k] for k in np.flatnonzero(~np.isfinite(matrix).all(axis=0))]
    frame = table.frame[[*with_gaps, *text, *([target] if target else [])]]
    for name in with_gaps:
        if (infinite := np.isinf(table.frame[name].astype(float))).any():
            if not how.predicting:
                raise InputError(f"{table.where(infinite)}: the number is not finite")
            frame = frame[~infinite[frame.index]]
    frame = _complete_rows(table, frame, target, how)
    matrix = matrix if len(frame) == len(matrix) else matrix[frame.index]
    if how.missing == "mean":
        _fill_with_means(table, matrix, numeric, encoding)

    if not trained:
        encoding["categories"] = {name: sorted(frame[name].dropna().unique()) for name in text}
        encoding["decimal"] = table.decimal
        table.notes += [note for name in text for note in identifier_warnings(frame[name])]
    categories = encoding["categories"]
    columns = (*numeric, *(f"{name}={each}" for name in text for each in categories[name]))
    if text:
        parts = [_one_hot(table, frame[name], categories[name], trained) for name in text]
        matrix = sparse.hstack([sparse.csr_array(matrix), *parts], "csr")
        matrix = matrix if len(columns) > _SPARSE_WIDENING * len(features) else matrix.toarray()
    labels = labels_of(table, frame[target]) if target else None
    kept = np.zeros(len(table.in_frame), bool)
    kept[np.flatnonzero(table.in_frame)[frame.index]] = True
    return Dataset(matrix, labels, tuple(table.notes), columns, encoding, kept)


def _parse_columns(
    table: Table, how: Reading, encoding: dict[str, Any], target: str | None
) -> list[str]:
    """Turn the cells in use into floats or categories. Returns the features that are categories."""
    frame, features = table.frame, encoding["features"]
    if nested := [name for name in table.nested if name == target or name in features]:
        raise InputError(
            f"{table.path}: column {quote(nested[0])} holds lists or records; save each of their"
            " entries as a column of its own, or --drop it"
        )
    unparsed = {name for name, kind in frame.dtypes.items() if kind.kind not in "biuf"}
    unparsed.update(encoding.get("categories", ()))
    for name in filter(unparsed.__contains__, features):
        frame[name] = feature_values(table, name, how)
    text = [name for name in features if name in unparsed and frame[name].dtype == "category"]
    if text and not how.one_hot:
        cure = f"pass --one-hot, or --drop the text columns: {listing(text)}"
        if unit := _shared_unit(frame[text[0]]):
            cure = f"if these are numbers, remove {quote(unit)} from them; or --drop the column"
        if all(re.fullmatch(r"\d+:[^:]+", str(cell)) for cell in frame[text].iloc[0]):
            cure += "; if this is a LIBSVM file, leave out --target"
        if not how.missing and frame[features].isna().any(axis=None):
            cure += ". Some cells are empty too, so also pass --missing drop or mean"
        raise InputError(f"{table.where(frame[text[0]].notna())}: holds text; {cure}")
    if not how.predicting:
        refuse_summaries(table, encoding["index"], encoding.get("categories", {}))
    if target and frame[target].dtype.kind not in "iuf":
        frame[target] = target_values(table, target, how)
    if codes := [number(mark) for mark in how.marks or () if number(mark) is not None]:
        for name in [*features, *([target] if target else [])]:  # such as -999, also as -999.0
            if frame[name].dtype.kind in "iuf":
                frame[name] = frame[name].mask(frame[name].isin(codes))
    return text


def _shared_unit(column: pd.Series) -> str | None:
    """The text beside the number in each cell, as in 1.5 kg or CHF 20, if it is always the same."""
    parts = column.cat.categories.str.extract(r"^(?:(\D+) )?-?\d[\d.,]*(?: (\D+))?$").fillna("")
    units = set(parts[0] + parts[1])
    return units.pop() if len(units) == 1 and len(parts) > _FEW_VALUES else None


def _numbers(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    matrix, step = np.empty((len(frame), len(names))), max(64, len(names) // 16)
    for k in range(0, len(names), step):  # all at once would take a third copy of the table
        matrix[:, k : k + step] = frame[names[k : k + step]].to_numpy(float, na_value=np.nan)
    return matrix


def _complete_rows(table: Table, frame: pd.DataFrame, target: str | None, how: Reading) -> Any:
    """The rows that --missing leaves. A label is never filled in."""
    gaps = [name for name, column in frame.items() if column.hasnans]
    marked = [name for name in gaps if name in table.marked and not how.na]
    marks = listing(list(dict.fromkeys(mark for name in marked for mark in table.marked[name])))
    hint = f"{marks} in {listing(marked)} counts as missing; if it is a category, pass --na ''"
    if gaps and not (how.missing or how.predicting):
        raise InputError(
            f"{table.where(frame[gaps[0]].isna())}: the cell is empty or marked as missing; pass"
            f" --missing drop or mean, or --drop the columns with gaps: {listing(gaps)}"
            + (f". The text {hint}" if marked else "")
        )
    needed = [name for name in gaps if how.missing != "mean" or name == target]
    kept = frame.dropna(subset=needed) if needed else frame
    if not (len(kept) or how.predicting):
        raise InputError(f"{table.path}: every row lacks one of {listing(needed)}; use --drop")
    if needed:
        count = f"{len(frame) - len(kept):,} of {len(frame):,} rows"
        verb = "Cannot score" if how.predicting else "Dropped"
        table.notes.append(f"{verb} {count} for missing values in {listing(needed)}.")
    if filled := [name for name in gaps if kept[name].hasnans]:
        cells = counted(int(kept[filled].isna().sum().sum()), "missing value")
        table.notes.append(
            f"Filled in {cells} of {listing(filled)}. A number gets its column's mean, and a"
            " category gets zeros."
        )
    if marked and not how.like:
        table.notes.append(f"The text {hint}.")
    return kept


def _fill_with_means(
    table: Table, matrix: np.ndarray, names: list[str], encoding: dict[str, Any]
) -> None:
    """Put the encoding's means in the gaps. A training file first adds its own to the encoding."""
    gaps = np.isnan(matrix)
    if "means" not in encoding:
        if empty := [names[k] for k in np.flatnonzero(gaps.all(axis=0))]:
            raise InputError(f"{table.path}: there are no values in {listing(empty)}; use --drop")
        encoding["means"] = dict(zip(names, matrix.mean(axis=0, where=~gaps).tolist(), strict=True))
    np.copyto(matrix, [encoding["means"][name] for name in names], where=gaps)


def _one_hot(
    table: Table, column: pd.Series, categories: list[str], trained: bool
) -> sparse.csr_array:
    codes = column.cat.set_categories(categories).cat.codes.to_numpy()
    name, rows = quote(column.name), np.flatnonzero(codes >= 0)
    if unseen := column[codes < 0].dropna().unique().tolist():
        table.notes.append(
            f"Warning: column {name} has categories unseen in training: {listing(unseen)}. They get"
            " 0 in all of its one-hot columns."
        )
    if not trained:
        table.notes.append(f"Column {name} became {len(categories):,} columns.")
        plain = pd.Series(categories, dtype=object).str.normalize("NFKC").str.casefold()
        repeated = plain.str.rstrip(".").duplicated(keep=False)
        if alike := [categories[k] for k in np.flatnonzero(repeated)]:
            table.notes.append(
                f"Warning: {listing(alike)} look alike, but are separate categories."
            )
    return sparse.csr_array(
        (np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(categories))
    )
