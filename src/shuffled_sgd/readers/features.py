"""A schema, applied to any rows: they get the training rows' features, or are refused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers import arrays
from shuffled_sgd.readers.categories import GAP, category_numbers
from shuffled_sgd.readers.cells import CURRENCY
from shuffled_sgd.readers.columns import Cells, as_matrix
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.labels import check_finite, label_cells
from shuffled_sgd.readers.numeric import Numbers
from shuffled_sgd.readers.questions import refusal, with_marks_in_use
from shuffled_sgd.readers.schema import ColumnSchema, Schema
from shuffled_sgd.readers.table import Table, without
from shuffled_sgd.readers.totals import refuse_totals, rows_of_totals
from shuffled_sgd.words import INDEX_NAME, counted, listing

_SPARSE_WIDENING = 10  # a table is stored sparse if one-hot columns widen it more


@dataclass(frozen=True, kw_only=True)
class Encoded(Dataset):
    """A file's rows as features, with the schema that made them."""

    schema: Schema
    kept: np.ndarray  # for each row of the file, whether the matrix has it
    held_out: np.ndarray | None = None  # for each row of the matrix, whether it is for testing

    def rows(self, mask: np.ndarray) -> "Encoded":
        matrix = take_rows(self.matrix, np.flatnonzero(mask))
        labels = np.asarray(self.labels)[mask]
        kept = self.kept.copy()
        kept[self.kept] = mask
        return replace(self, matrix=matrix, labels=labels, kept=kept, held_out=None)


def transform(schema: Schema, rows: Table | Dataset, how: Reading, new: bool) -> Encoded:
    """Rows that are `new` come from another file than the training rows, and are matched first."""
    if isinstance(rows, Table):
        schema = _match(schema, rows) if new else schema
        if how.labels == "unread":
            rows = _without_totals(schema, rows)
        return _encode(schema, rows, new)
    if new:
        rows = arrays.conformed(rows, how, schema)
        how = replace(how, no_target=how.no_target or rows.labels is not None)
        if schema.header or schema.width > len(schema.columns) > 0:
            # For a table with names or categories, a matrix can only hold the encoded features.
            schema = Schema(schema.format, {}, schema.width)
        target, spare = schema.by_position(how, rows.shape[1], *arrays.named_columns(rows, how))
    else:
        spare = [int(name) - 1 for name in schema.spare]
        target = spare[0] if schema.target else None
    if how.is_array or spare:
        rows = arrays.select_columns(rows, how, target, spare)
    return Encoded(**vars(rows), schema=schema, kept=np.ones(rows.shape[0], bool))


def _match(schema: Schema, table: Table) -> Schema:
    """Give the table's columns the schema's names, and refuse a table that lacks one."""
    how = table.how
    if not schema.columns:
        return _with_columns_of(table, schema)
    if not schema.header and (how.header or _is_nameless(table)):
        names = _names_by_position(schema, table)
    elif schema.header is False:
        raise InputError(f"{how.path}: has names for its columns, but training had none")
    else:
        names = _names_in_any_case(schema, table)
    table.frame.columns = names

    features = [column.name for column in schema.columns]
    needed = list(features)
    if schema.target and how.labels != "unread":
        needed.append(schema.target.name)
    if lacking := without(needed, names):
        fault = f"lacks the training file's columns {listing(lacking)}; it has {listing(names)}"
        raise InputError(f"{how.path}: {fault}. Its first row must name them")
    table.refuse_nested(features)
    if how.labels != "unread":
        refuse_totals(table, schema.identifiers, schema.columns)
    return schema


def _without_totals(schema: Schema, table: Table) -> Table:
    """The rows to predict. A row of totals keeps its place in the output, without a prediction."""
    totals = rows_of_totals(table, schema.columns).to_numpy()
    if not totals.any():
        return table
    place = f"{table.how.path}, {table.place(int(totals.argmax()))}"
    table.notes.append(Note(f"{place}: the row looks like a summary.", is_warning=True))
    others = np.flatnonzero(~totals)
    in_frame = table.in_frame.copy()
    in_frame[table.in_frame] = ~totals
    return replace(
        table,
        frame=table.frame.iloc[others].reset_index(drop=True),
        in_frame=in_frame,
        place=lambda row: table.place(int(others[row])),
    )


def _is_nameless(table: Table) -> bool:
    """Whether its columns are numbered in order, apart from any index."""
    names = [name for name in table.frame if not INDEX_NAME.fullmatch(name)]
    return all(map(str.isdecimal, names)) and names == sorted(names, key=int)


def _target_and_spare(
    schema: Schema, table: Table, blank: Sequence[str] = ()
) -> tuple[int | None, list[int]]:
    """The position of the target, and the positions of all columns that are not features."""
    names = list(table.frame)
    target, dropped = table.named_columns()
    left_out = [*filter(INDEX_NAME.fullmatch, names), *dropped, *blank]
    return schema.by_position(
        table.how,
        count=len(names),
        target=names.index(target) if target else None,
        dropped=[names.index(name) for name in left_out],
    )


def _with_columns_of(table: Table, schema: Schema) -> Schema:
    """Fill in the schema of a model that was trained on a matrix, and so has no column names.

    The table's feature columns are taken to be that matrix's columns, in order.
    """
    names = list(table.frame)
    target, spare = _target_and_spare(schema, table, table.blank)
    table.say("The model has no column names, so it takes the columns in order.")
    features = without(names, [names[k] for k in spare])
    return replace(
        schema,
        columns=tuple(ColumnSchema(name, unit=None) for name in features),
        target=None if target is None else ColumnSchema(names[target]),
        identifiers=(),
    )


def _names_by_position(schema: Schema, table: Table) -> list[str]:
    target, spare = _target_and_spare(schema, table)
    names = {k: f"#{k}" for k in spare}
    if schema.target and target is not None:
        names[target] = schema.target.name
    features = (column.name for column in schema.columns)
    return [names[k] if k in names else next(features) for k in range(table.frame.shape[1])]


def _names_in_any_case(schema: Schema, table: Table) -> list[str]:
    known = {*(column.name for column in schema.columns), *schema.spare}
    absent = {name.casefold(): name for name in known.difference(table.frame)}
    names = [name if name in known else absent.pop(name.casefold(), name) for name in table.frame]
    if extra := without(names, [*known, *table.blank, *table.find_all(table.how.copy)]):
        table.say(f"Left out {listing(extra)}, which the training file did not have.")
    return names


def _encode(schema: Schema, table: Table, new: bool) -> Encoded:
    numeric = [column for column in schema.columns if column.categories is None]
    text = [column for column in schema.columns if column.categories is not None]
    target = None if table.how.labels == "unread" else schema.target

    values = _parsed_numbers(table, numeric, target)
    matrix = as_matrix(values, [column.name for column in numeric])
    gaps = _fill_gaps(table, matrix, numeric)
    places = [category_numbers(Cells(table, column.name), column, new) for column in text]
    labels = None
    if target and target.categories is None:
        labels = values[target.name].astype(float)
        check_finite(table, labels)
    elif target:
        labels = label_cells(table, target.name).names()

    usable = _usable_rows(table, [*gaps, *(each == GAP for each in places)], labels)
    features: Any = matrix if usable.all() else matrix[usable]
    if text:
        parts = map(_one_hot, (each.to_numpy()[usable] for each in places), text)
        features = sparse.hstack([sparse.csr_array(features), *parts], "csr")
        if schema.width <= _SPARSE_WIDENING * len(schema.columns):
            features = features.toarray()
    kept = table.in_frame.copy()
    kept[table.in_frame] = usable
    y = None if labels is None else labels.to_numpy()[usable]
    if y is not None and y.dtype == object:
        y = y.astype(str)
    return Encoded(features, y, (*table.notes,), schema.feature_names, schema=schema, kept=kept)


def _parsed_numbers(
    table: Table, features: list[ColumnSchema], target: ColumnSchema | None
) -> pd.DataFrame:
    """The table's frame, with floats in these columns and in a target of numbers.

    In rows to predict, a word becomes infinity: it costs only its own row the prediction.
    """
    unparsed = set(table.unparsed([column.name for column in features]))
    columns = [
        Numbers(Cells(table, column.name), column)
        for column in features
        if column.name in unparsed or _needs_unit(column)
    ]
    names = [column.name for column in features]
    if target and target.categories is None:
        names.append(target.name)
        if _needs_unit(target) or not table.holds_floats(target.name):
            columns.append(Numbers(label_cells(table, target.name), target))

    text = table.unparsed(without(table.frame, names))
    questions = [each for numbers in columns for each in numbers.format_questions()]
    about_words = [each for numbers in columns for each in numbers.word_questions()]
    about_words = with_marks_in_use(about_words, table, names, text)
    if questions or (about_words and table.how.labels != "unread"):
        raise refusal(table.how, [*about_words, *questions])
    for question in about_words:
        table.notes.append(Note(f"{table.how.path}, ", *question.parts, ".", is_warning=True))

    values = table.frame.copy(deep=False)
    for numbers in columns:
        values[numbers.column.name] = numbers.floats(for_words=np.inf)
        table.notes += numbers.notes()
    return values


def _needs_unit(column: ColumnSchema) -> bool:
    """Whether bare numbers could be in another unit, as 0.5 or 50 could be for 50%."""
    return bool(column.unit and not CURRENCY.fullmatch(column.unit))


def _fill_gaps(table: Table, matrix: np.ndarray, columns: list[ColumnSchema]) -> list[pd.Series]:
    """Fill in training's means if the option `missing` says so. Return where the gaps were."""
    gaps = []
    for k in np.flatnonzero(~np.isfinite(matrix).all(axis=0)):
        values = pd.Series(matrix[:, k], name=columns[k].name)
        if np.isinf(values).any() and table.how.labels != "unread":
            raise InputError(f"{table.where(np.isinf(values))}: the number is not finite")
        gaps.append(values.isna())
        if table.how.missing == "mean":
            matrix[gaps[-1], k] = columns[k].mean
    return gaps


def _usable_rows(table: Table, gaps: list[pd.Series], labels: pd.Series | None) -> np.ndarray:
    """The rows that the option `missing` leaves, given each feature's gaps. No label is filled."""
    how = table.how
    predicting = how.labels == "unread"
    unfilled = [] if how.missing == "mean" else list(filter(np.any, gaps))
    if labels is not None and labels.hasnans:
        unfilled.append(labels.isna())
    names = listing([each.name for each in unfilled])
    if unfilled and how.missing == "refuse" and not predicting:
        fault = f"{table.where(unfilled[0])}: the cell is empty or marked as missing; change "
        raise InputError(fault, Option("missing"), ", or ", Option("drop"), f" {names}")

    usable = ~np.any([np.zeros(len(table.frame), bool), *unfilled], axis=0)
    if not (usable.any() or predicting):
        raise InputError(f"{how.path}: every row lacks one of {names}")
    if unfilled:
        count = f"{(~usable).sum():,} of {len(usable):,} rows"
        verb = "Cannot score" if predicting else "Dropped"
        table.say(f"{verb} {count} for missing values in {names}.")
    if filled := {each.name: total for each in gaps if (total := int(each[usable].sum()))}:
        table.say(
            f"Filled in {counted(sum(filled.values()), 'missing value')} of {listing([*filled])}."
            " A number gets its column's mean, and a category gets zeros."
        )
    return usable


def _one_hot(places: np.ndarray, column: ColumnSchema) -> sparse.csr_array:
    rows = np.flatnonzero(places >= 0)
    shape = len(places), len(column.categories or ())
    return sparse.csr_array((np.ones(len(rows)), (rows, places[rows])), shape)
