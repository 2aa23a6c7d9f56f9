"""A schema, applied to any rows: they get the training rows' features, or are refused."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import arrays
from shuffled_sgd.readers.columns import GAP, Cells, as_matrix, labels_of
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Column, Schema
from shuffled_sgd.readers.table import Table, without
from shuffled_sgd.words import INDEX_NAME, counted, listing

_SPARSE_WIDENING = 10  # a table is stored sparse if one-hot columns widen it more


@dataclass(frozen=True, kw_only=True)
class Encoded(Dataset):
    schema: Schema
    kept: np.ndarray  # for each row of the file, whether the matrix has it
    held_out: np.ndarray | None = None  # for each row of the matrix, whether it is for testing

    def rows(self, mask: np.ndarray) -> "Encoded":
        matrix, labels = take_rows(self.matrix, np.flatnonzero(mask)), np.asarray(self.labels)[mask]
        kept = self.kept.copy()
        kept[self.kept] = mask
        return replace(self, matrix=matrix, labels=labels, kept=kept, held_out=None)


def transform(schema: Schema, rows: Table | Dataset, how: Reading, new: bool) -> Encoded:
    """Rows that are `new` come from another file than the training rows, and are matched first."""
    if isinstance(rows, Table):
        return _encode(_match(schema, rows) if new else schema, rows)
    spare = [int(name) - 1 for name in schema.spare if not new]
    target = spare[0] if spare and schema.target else None
    if new:
        rows = arrays.conformed(rows, how, schema)
        how = replace(how, no_target=how.no_target or rows.labels is not None)
        if schema.header or schema.width > len(schema.columns) > 0:  # only the features can follow
            schema = Schema(schema.format, {}, schema.width)
        target, spare = schema.by_position(how, rows.shape[1], *arrays.named_columns(rows, how))
    if how.is_array or spare:
        rows = arrays.select_columns(rows, how, target, spare)
    return Encoded(**vars(rows), schema=schema, kept=np.ones(rows.shape[0], bool))


def _match(schema: Schema, table: Table) -> Schema:
    """Give the table's columns the schema's names, and refuse a table that lacks one."""
    how, names = table.how, list(table.frame)
    features = [column.name for column in schema.columns]
    index = [k for k, name in enumerate(names) if INDEX_NAME.fullmatch(name)]
    numbers = [int(name) for name in names if name.isdecimal()]  # as pandas' 0, 1, …
    nameless = numbers == sorted(numbers) and len(numbers) + len(index) == len(names)
    if not features or (not schema.header and (nameless or (schema.strict and how.header))):
        given, dropped = table.named_columns()
        index += map(names.index, [*dropped, *(() if features else table.blank)])
        place = names.index(given) if given else None
        target, spare = schema.by_position(how, len(names), place, index)
        if not features:
            table.say("The model has no column names, so it takes the columns in order.")
            features = without(names, [names[k] for k in spare])
            label = None if target is None else Column(names[target])
            columns = tuple(Column(name, unit=None) for name in features)
            return replace(schema, columns=columns, target=label, identifiers=())
        labels = {} if target is None or not schema.target else {target: schema.target.name}
        rest, unused = iter(features), set(spare)
        names = [labels.get(k, f"#{k}") if k in unused else next(rest) for k in range(len(names))]
    elif schema.header is False:
        raise InputError(f"{how.path}: has names for its columns, but training had none")
    else:
        known = {*features, *schema.spare}
        absent = {name.casefold(): name for name in known.difference(names)}
        names = [name if name in known else absent.pop(name.casefold(), name) for name in names]
        if extra := without(names, [*known, *table.blank, *table.find_all(how.copy)]):
            table.say(f"Left out {listing(extra)}, which the training file did not have.")
    table.frame.columns = names
    labelled = schema.target and how.labels != "unread"
    if lacking := without([*features, *schema.spare[: bool(labelled)]], names):
        fault = f"lacks the training file's columns {listing(lacking)}; it has {listing(names)}"
        raise InputError(f"{how.path}: {fault}. Its first row must name them")
    table.refuse_nested(features)
    if how.labels != "unread":
        table.refuse_summaries(schema.identifiers, {c.name: c.categories for c in schema.columns})
    return schema


def _encode(schema: Schema, table: Table) -> Encoded:
    predicting = table.how.labels == "unread"
    numeric = {column.name: column for column in schema.columns if column.categories is None}
    text = [column for column in schema.columns if column.categories is not None]
    values, names = table.frame.copy(deep=False), list(numeric)
    percent = [name for name in names if numeric[name].unit == "%"]
    for name in dict.fromkeys([*table.unparsed(names), *percent]):
        values[name] = Cells(table, name).floats(numeric[name], lenient=predicting)
    matrix = as_matrix(values, names)
    places = [Cells(table, each.name).category_numbers(each, schema.strict) for each in text]
    labels = labels_of(table, schema.target, True) if schema.target and not predicting else None

    gaps = []
    for k in np.flatnonzero(~np.isfinite(matrix).all(axis=0)):
        column = pd.Series(matrix[:, k], name=names[k])
        if np.isinf(column).any() and not predicting:
            raise InputError(f"{table.where(np.isinf(column))}: the number is not finite")
        gaps.append(column.isna())
        if table.how.missing == "mean":
            matrix[gaps[-1], k] = numeric[names[k]].mean
    usable = _usable_rows(table, [*gaps, *(each == GAP for each in places)], labels)
    features: Any = matrix if usable.all() else matrix[usable]
    if text:
        parts = map(_one_hot, (each.to_numpy()[usable] for each in places), text)
        features = sparse.hstack([sparse.csr_array(features), *parts], "csr")
        is_wide = schema.width > _SPARSE_WIDENING * len(schema.columns)
        features = features if is_wide else features.toarray()
    kept = table.in_frame.copy()
    kept[table.in_frame] = usable
    y = None if labels is None else labels.to_numpy()[usable]
    y = y.astype(str) if y is not None and y.dtype == object else y
    return Encoded(features, y, (*table.notes,), schema.feature_names, schema=schema, kept=kept)


def _usable_rows(table: Table, gaps: list[pd.Series], labels: pd.Series | None) -> np.ndarray:
    """The rows that the option `missing` leaves, given each feature's gaps. No label is filled."""
    how, unlabelled = table.how, [labels.isna()] if labels is not None and labels.hasnans else []
    needed = unlabelled if how.missing == "mean" else [*filter(np.any, gaps), *unlabelled]
    names = listing([each.name for each in needed])
    if needed and how.missing == "refuse" and how.labels != "unread":
        fault = f"{table.where(needed[0])}: the cell is empty or marked as missing; change "
        raise InputError(fault, Option("missing"), ", or ", Option("drop"), f" {names}")
    usable = ~np.any([np.zeros(len(table.frame), bool), *needed], axis=0)
    if not (usable.any() or how.labels == "unread"):
        raise InputError(f"{how.path}: every row lacks one of {names}")
    if needed:
        count = f"{(~usable).sum():,} of {len(usable):,} rows"
        verb = "Cannot score" if how.labels == "unread" else "Dropped"
        table.say(f"{verb} {count} for missing values in {names}.")
    if filled := {each.name: total for each in gaps if (total := int(each[usable].sum()))}:
        table.say(
            f"Filled in {counted(sum(filled.values()), 'missing value')} of {listing([*filled])}."
            " A number gets its column's mean, and a category gets zeros."
        )
    return usable


def _one_hot(places: np.ndarray, column: Column) -> sparse.csr_array:
    rows, shape = np.flatnonzero(places >= 0), (len(places), len(column.categories or ()))
    return sparse.csr_array((np.ones(len(rows)), (rows, places[rows])), shape)
