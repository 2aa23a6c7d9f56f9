"""CSV and TSV tables, as programs and spreadsheets save them. pandas parses them."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.libsvm import EXACT_FLOATS
from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.cells import COMMA_NUMBER, USUAL_MARKS, decimal_marks, is_number, is_word
from shuffled_sgd.readers.delimited_layout import Layout
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.readers.table import Table, column_names
from shuffled_sgd.words import number, quote

Cell = tuple[int, str]  # a column's number from 0, and a text in it


def read_delimited(how: Reading, schema: Schema | None, text: str | None = None) -> Table:
    """Read the file, or `text` in its place."""
    layout = Layout(how, schema, text)
    header, first = layout.header, (layout.sample[0][1] + [""] * layout.width)[: layout.width]
    names = column_names(header or [str(k + 1) for k in range(layout.width)])[: layout.width]
    targets = _places(names, [schema.target.name if schema and schema.target else how.target])
    spelt = _text_columns(layout, names, targets, how, schema)
    # Where commas separate cells, one in the target may also separate labels, as in "1,2".
    targets = targets if layout.separator == "," else []

    decimal = how.decimal or _decimal_mark(_sample(layout), targets)
    frame, shown = _parse(layout, decimal or ".", how, spelt), True
    if not how.decimal and decimal != ",":
        odd = (k for k, kind in frame.dtypes.items() if kind.kind == "O" and not is_word(first[k]))
        later = [(k, str(cell).strip()) for k in odd for cell in frame[k].unique()]
        if not (decimal := _decimal_mark(later, targets) or decimal):
            decimal, shown = _undecided_mark(layout, frame, later, schema)
        if decimal == ",":
            frame = _parse(layout, decimal, how, spelt)
        elif how.labels != "unread":
            _refuse_label_lists(layout, chain(_sample(layout), later), targets)
    if text is None:
        _refuse_swallowed_rows(layout, frame)

    filled = ~_empty_rows(frame, layout.marks)
    frame = frame if filled.all() else frame[filled].reset_index(drop=True)
    in_frame = np.r_[np.zeros(layout.leading_empty_rows, bool), filled]
    unnamed = (k for k, cell in enumerate(first) if not (cell or (header and header[k])))
    blank = [names[k] for k in unnamed if frame[k].isna().all()]
    frame, found = frame.set_axis(names, axis=1), (decimal, shown, bool(header), layout.separator)
    table = Table(how, frame, in_frame, layout.place, *found, blank, notes=layout.notes)
    if not filled.all():
        table.say(f"Skipped the rows without any value: {(~filled).sum():,}.")
    if decimal == ",":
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
) -> dict[int, bool]:
    """The columns to keep as text, as 007 may be a category; and whether each may hold words."""
    trained = [c.name for c in (schema.columns if schema else ()) if c.categories is not None]
    if trained and schema and not schema.header:  # their places are not known yet
        return dict.fromkeys(range(len(names)), True)
    rows = [row for _, row in layout.sample]
    words = (k for k, cell in enumerate(rows[0][: len(names)]) if is_word(cell))
    copied = [part for text in how.copy for part in (text, *text.split(","))]
    few = len({row[k] for k in targets for row in rows if k < len(row)}) <= FEW_CLASSES
    classes = targets if how.labels == "classes" or (how.labels is None and few) else []
    worded = [*words, *_places(names, [*trained, *copied])]
    return dict.fromkeys(classes, False) | dict.fromkeys(worded, True)


def _empty_rows(frame: pd.DataFrame, marks: frozenset[str]) -> np.ndarray:
    empty = np.ones(len(frame), bool)
    for k in sorted(frame, key=(frame.dtypes.map(lambda kind: kind.kind) == "O").get):
        cells = frame[k][empty]
        marked = cells.dtype.kind == "O" and cells.astype(str).str.strip().str.lower().isin(marks)
        empty[empty] = cells.isna() | marked
        if not empty.any():
            break
    return empty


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
) -> tuple[str | None, bool]:
    """The mark where the first rows show none, and whether a later row shows it.

    If every point could separate thousands, follow a training file that was saved alike, or refuse.
    """
    trained, strict = (schema.decimal, schema.strict) if schema else (None, True)
    alike = schema and schema.separator == layout.separator
    trained = trained if alike or not (strict or trained == layout.separator) else None
    columns = {k for k, cell in later if "." in cell and is_number(cell)}
    columns.update(k for k, kind in frame.dtypes.items() if kind.kind == "f")
    doubt = None
    may_group = columns and (layout.separator != "," or trained == ",")
    for line, row in layout.data() if may_group else ():
        for cell in (row[k] for k in columns if "." in row[k] and is_number(row[k])):
            if decimal_marks(cell) == ".":
                return ".", True
            fault = f"the point in {quote(cell)} may mark decimals or thousands; pass "
            doubt = doubt or layout.error(line, fault, Option("decimal"))
    if doubt and strict and not trained:
        raise doubt
    return trained, False


def _refuse_label_lists(layout: Layout, cells: Iterable[Cell], targets: list[int]) -> None:
    for k, cell in cells if targets else ():
        if k in targets and COMMA_NUMBER.fullmatch(cell) and decimal_marks(cell) == ",":
            line = next(line for line, row in layout.data() if row[k] == cell)
            fault = f"the comma in {quote(cell)} may mark decimals or separate two labels"
            raise layout.error(line, f"{fault}; pass ", Option("decimal"))


def _refuse_swallowed_rows(layout: Layout, frame: pd.DataFrame) -> None:
    """A cell may span lines. If each has a row's cells, two stray quotes have joined the rows."""
    texts = [k for k, kind in frame.dtypes.items() if kind.kind == "O"]
    separator, commas = layout.separator.strip(" ") or None, layout.width - 1
    has_numbers = any(is_number(cell) for _, cell in _sample(layout))
    for k in texts if commas else ():
        for cell in (each for each in frame[k].dropna().unique() if "\n" in each):
            lines = [line.split(separator) for line in cell.split("\n")]
            whole = sum(map(len, lines)) == len(lines) + commas * (len(lines) - 1)
            if whole and has_numbers == any(map(is_number, chain(*lines))):
                line = next(line for line, row in layout.data() if row[k] == cell.strip())
                fault = f"a quote here swallows the next {len(lines) - 1} lines, which are rows"
                raise layout.error(line, f"{fault}; remove it, or quote the cell and double it")


def _parse(
    layout: Layout, decimal: str, how: Reading, spelt: dict[int, bool], spare: bool = True
) -> pd.DataFrame:
    """The rows from the first with a value on. The columns `spelt` and any with words stay text."""
    cells, last = layout.sample[0][1], layout.width - 1
    # pandas may cut a long row without a word. A spare column shows what it would have cut.
    names = range(max(len(cells), layout.width) + 1 if spare else layout.width)
    marks, worded = list(how.marks or USUAL_MARKS), any(spelt.values())
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                **_source(layout),
                compression=None,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=names,
                usecols=None if spare else names,
                index_col=False,
                skipinitialspace=worded,  # it is slower, and numbers do not need it
                decimal=decimal,
                keep_default_na=False,
                na_values={k: [""] if k in spelt else marks for k in names} if worded else marks,
                dtype=dict.fromkeys(spelt, object) or None,
                **EXACT_FLOATS,
            )
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        layout.check_rows()  # raises at a bad line; else rows only end in empty cells
        if spare:
            return _parse(layout, decimal, how, spelt, spare=False)
        raise InputError(f"{layout.path}: is a quote open? ({str(error).strip()})") from None
    texts = [k for k, kind in frame.dtypes.items() if kind.kind == "O" and not spelt.get(k)]
    if any(k not in spelt or None in map(number, frame[k].dropna().unique()) for k in texts):
        return _parse(layout, decimal, how, spelt | dict.fromkeys(texts, True), spare)
    if frame[last].hasnans or frame.iloc[:, last + 1 :].notna().any(axis=None):
        layout.check_rows()  # pandas pads a short row with missing values
    # A copy joins the columns in one block, which speeds up all later work on a wide table.
    return (frame.copy() if last > len(frame) else frame).iloc[:, : last + 1]


def _source(layout: Layout) -> dict[str, Any]:
    """The file's name, which pandas reads in parallel, or else a stream of its lines of data."""
    skip = layout.sample[0][0] - 1
    if layout.text is None and not layout.encoding and layout.path.suffix.lower() not in OPENERS:
        with layout.path.open(encoding="utf-8", newline="") as file:
            head = "".join(islice(file, skip + 1))
        # pandas miscounts the lines to skip if they end in CR alone, or quote more than a word.
        if not re.search('"|\r(?!\n)', re.sub(r'"[\w.]*"', "", head)):
            return {"filepath_or_buffer": layout.path.absolute(), "skiprows": skip}
    rest = islice(layout.lines(), skip, None)
    stream = SimpleNamespace(read=lambda size: "".join(islice(rest, 100)), __iter__=None)
    return {"filepath_or_buffer": stream}
