"""CSV and TSV tables, as programs and spreadsheets save them. pandas parses them."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.libsvm import EXACT_FLOATS
from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES, PADDED
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.cells import COMMA_NUMBER, USUAL_MARKS, decimal_marks, is_number, is_word
from shuffled_sgd.readers.delimited_layout import Layout
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.readers.table import Table, column_names
from shuffled_sgd.words import quote

Cell = tuple[int, str]  # a column's number from 0, and a text in it


class _Decimal(NamedTuple):
    mark: str | None
    is_shown: bool  # by a cell that can be read only with this mark


def read_delimited(how: Reading, schema: Schema | None, text: str | None = None) -> Table:
    """Read the file, or `text` in its place."""
    layout = Layout(how, schema, text)
    header = layout.header
    names = column_names(header or [str(k + 1) for k in range(layout.width)])[: layout.width]
    targets = _places(names, [schema.target.name if schema and schema.target else how.target])
    as_text = _text_columns(layout, names, targets, how, schema)
    if layout.may_have_long_rows():  # pandas would cut them silently
        layout.check_rows()

    # Where commas separate cells, one in the target may also separate labels, as in "1,2".
    label_lists = targets if layout.separator == "," else []
    decimal = _Decimal(how.decimal or _decimal_mark(_sample(layout), label_lists), is_shown=True)
    frame = _parse(layout, decimal.mark or ".", how, as_text)
    if not how.decimal and decimal.mark != ",":
        # A decimal comma may first occur below the sample. pandas then left its column as text.
        later = _cells_left_as_text(layout, frame)
        if mark := _decimal_mark(later, label_lists) or decimal.mark:
            decimal = _Decimal(mark, is_shown=True)
        else:
            decimal = _undecided_mark(layout, frame, later, schema)
        if decimal.mark == ",":
            frame = _parse(layout, ",", how, as_text)
        elif how.labels != "unread":
            _refuse_label_lists(layout, chain(_sample(layout), later), label_lists)
    if text is None:
        _refuse_swallowed_rows(layout, frame)

    filled = ~_empty_rows(frame, layout.marks)
    if not filled.all():
        frame = frame[filled].reset_index(drop=True)
    first = layout.first_row
    unnamed = (k for k in range(layout.width) if not (first[k] or (header and header[k])))
    table = Table(
        how=how,
        frame=frame.set_axis(names, axis=1),
        in_frame=np.r_[np.zeros(layout.leading_empty_rows, bool), filled],
        place=layout.place,
        decimal=decimal.mark,
        shows_decimal=decimal.is_shown,
        header=bool(header),
        separator=layout.separator,
        blank=[names[k] for k in unnamed if frame[k].isna().all()],
        notes=layout.notes,
        marks_in=layout.marks_in,
    )
    if not filled.all():
        table.say(f"Skipped the rows without any value: {(~filled).sum():,}.")
    if decimal.mark == ",":
        table.say("Commas are decimal marks.")
    return table


def _places(names: list[str], wanted: Iterable[str | None]) -> list[int]:
    """The columns with these names in any case, or else with these numbers."""
    texts = {text.strip().casefold() for text in wanted if text}
    named = {k: name.casefold() for k, name in enumerate(names) if name.casefold() in texts}
    numbers = texts.difference(named.values())
    return [*named, *(k for k in range(len(names) if numbers else 0) if str(k + 1) in numbers)]


def _text_columns(
    layout: Layout, names: list[str], targets: list[int], how: Reading, schema: Schema | None
) -> set[int]:
    """The columns whose spelling matters, since 007 may be a category or a class."""
    trained = [c.name for c in (schema.columns if schema else ()) if c.categories is not None]
    if trained and schema and not schema.header:  # their places are not known yet
        return set(range(len(names)))
    columns = {k for k, cell in enumerate(layout.first_row) if is_word(cell)}
    copied = [part for text in how.copy for part in (text, *text.split(","))]
    columns.update(_places(names, [*trained, *copied]))

    labels = {cell for k, cell in _sample(layout) if k in targets}
    codes = [label for label in labels if label.isdecimal()]
    # Codes of one length may have leading zeros further down.
    may_be_padded = len(set(map(len, codes))) == 1 or any(map(PADDED.fullmatch, codes))
    may_be_classes = len(labels) <= FEW_CLASSES or (may_be_padded and "." not in "".join(labels))
    if how.labels == "classes" or (how.labels is None and may_be_classes):
        columns.update(targets)
    return columns


def _empty_rows(frame: pd.DataFrame, marks: frozenset[str]) -> np.ndarray:
    """For each row, whether all its cells are empty or marked as missing."""
    empty = np.ones(len(frame), bool)
    is_text = {k: kind.kind == "O" for k, kind in frame.dtypes.items()}
    for k in sorted(frame, key=is_text.__getitem__):  # numbers first, since they are quicker
        cells = frame[k][empty]
        marked = is_text[k] and cells.astype(str).str.strip().str.lower().isin(marks)
        empty[empty] = cells.isna() | marked
        if not empty.any():
            break
    return empty


def _cells_left_as_text(layout: Layout, frame: pd.DataFrame) -> list[Cell]:
    """The distinct cells of the text columns that do not start with a word."""
    columns = [k for k, kind in frame.dtypes.items() if kind.kind == "O"]
    return [
        (k, str(cell).strip())
        for k in columns
        if not is_word(layout.first_row[k])
        for cell in frame[k].unique()
    ]


def _sample(layout: Layout) -> Iterator[Cell]:
    return ((k, cell) for _, row in layout.sample for k, cell in enumerate(row))


def _decimal_mark(cells: Iterable[Cell], targets: list[int]) -> str | None:
    """The comma if some cell is a number only with a decimal comma; else the point, likewise."""
    found = None
    for k, cell in cells:
        if "," in cell and decimal_marks(cell) == ",":
            if not (k in targets and COMMA_NUMBER.fullmatch(cell)):
                return ","
        elif not found and ("." in cell or "," in cell) and decimal_marks(cell) == ".":
            found = "."
    return found


def _undecided_mark(
    layout: Layout, frame: pd.DataFrame, later: list[Cell], schema: Schema | None
) -> _Decimal:
    """The decimal mark of a table whose first rows show none.

    If every point could separate thousands, follow a training file that was saved alike, or refuse.
    """
    trained = None
    if schema and schema.separator == layout.separator:
        trained = schema.decimal
    elif schema and schema.separator is None and schema.decimal != layout.separator:
        trained = schema.decimal  # the training file's separator is not known
    if layout.separator == "," and trained != ",":
        return _Decimal(trained, is_shown=False)

    columns = {k for k, cell in later if "." in cell and is_number(cell)}
    columns.update(k for k, kind in frame.dtypes.items() if kind.kind == "f")
    doubt = None
    for line, row in layout.data() if columns else ():
        for cell in (row[k] for k in columns if "." in row[k] and is_number(row[k])):
            if decimal_marks(cell) == ".":
                return _Decimal(".", is_shown=True)
            fault = f"the point in {quote(cell)} may mark decimals or thousands; pass "
            doubt = doubt or layout.error(line, fault, Option("decimal"))
    if doubt and not trained:
        raise doubt
    return _Decimal(trained, is_shown=False)


def _refuse_label_lists(layout: Layout, cells: Iterable[Cell], targets: list[int]) -> None:
    for k, cell in cells if targets else ():
        if k in targets and COMMA_NUMBER.fullmatch(cell) and decimal_marks(cell) == ",":
            line = next(line for line, row in layout.data() if row[k] == cell)
            fault = f"the comma in {quote(cell)} may mark decimals or separate two labels"
            raise layout.error(line, f"{fault}; pass ", Option("decimal"))


def _refuse_swallowed_rows(layout: Layout, frame: pd.DataFrame) -> None:
    """A cell may span lines. If each has a row's cells, two stray quotes have joined the rows."""
    texts = [k for k, kind in frame.dtypes.items() if kind.kind == "O"]
    separator = layout.separator.strip(" ") or None
    separators = layout.width - 1  # in a row
    has_numbers = any(is_number(cell) for _, cell in _sample(layout))
    for k in texts if separators else ():
        for cell in (each for each in frame[k].dropna().unique() if "\n" in each):
            lines = [line.split(separator) for line in cell.split("\n")]
            whole = sum(map(len, lines)) == len(lines) + separators * (len(lines) - 1)
            if whole and has_numbers == any(map(is_number, chain(*lines))):
                line = next(line for line, row in layout.data() if row[k] == cell.strip())
                fault = f"a quote here swallows the next {len(lines) - 1} lines, which are rows"
                raise layout.error(line, f"{fault}; remove it, or quote the cell and double it")


def _parse(layout: Layout, decimal: str, how: Reading, as_text: set[int]) -> pd.DataFrame:
    """The rows from the first with a value on. Columns `as_text`, and any with words, stay text."""
    marks = list(how.marks or USUAL_MARKS)
    frame = _read_csv(layout, decimal, marks, range(layout.width), as_text)
    # pandas finds a type for each stretch of rows, so a column with a late word has lost the
    # spelling of its numbers and marks. Those columns are read as text.
    mixed = [k for k, kind in frame.dtypes.items() if kind.kind == "O" and k not in as_text]
    if mixed:
        frame[mixed] = _read_csv(layout, decimal, marks, mixed, set(mixed))
    if frame[layout.width - 1].hasnans:  # pandas pads a short row with missing values
        layout.check_rows()
    if layout.width == 1:
        frame = frame.iloc[: len(frame) - layout.trailing_blank_lines()]
    # A copy joins the columns in one block, which speeds up all later work on a wide table.
    return frame.copy() if layout.width > len(frame) else frame


def _read_csv(
    layout: Layout, decimal: str, marks: list[str], columns: Sequence[int], as_text: set[int]
) -> pd.DataFrame:
    marks_by_column = {k: [""] if k in as_text else marks for k in columns} if as_text else marks
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                **_source(layout),
                compression=None,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=range(layout.width),
                usecols=columns,
                index_col=False,
                skipinitialspace=bool(as_text),  # it is slower, and numbers do not need it
                skip_blank_lines=layout.width > 1,  # in one column, a blank line is a gap
                decimal=decimal,
                keep_default_na=False,
                na_values=marks_by_column,
                dtype=dict.fromkeys(as_text, object) or None,
                **EXACT_FLOATS,
            )
    except pd.errors.ParserError as error:
        layout.check_rows()  # which names the line, if it finds the fault
        raise InputError(f"{layout.path}: is a quote open? ({str(error).strip()})") from None


def _source(layout: Layout) -> dict[str, Any]:
    """The file's name, which pandas reads in parallel, or else a stream of its lines of data."""
    skip = layout.sample[0][0] - 1
    if layout.text is None and not layout.encoding and layout.path.suffix.lower() not in OPENERS:
        with layout.path.open(encoding="utf-8", newline="") as file:
            head = "".join(islice(file, skip + 1))
        # pandas miscounts the lines to skip if they end in CR alone, or if quotes in them hold
        # more than a single word.
        if not re.search('"|\r(?!\n)', re.sub(r'"[\w.]*"', "", head)):
            return {"filepath_or_buffer": layout.path.absolute(), "skiprows": skip}
    rest = islice(layout.lines(), skip, None)
    stream = SimpleNamespace(read=lambda size: "".join(islice(rest, 100)), __iter__=None)
    return {"filepath_or_buffer": stream}
