"""CSV and TSV tables, as programs and spreadsheets save them. pandas parses them."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.libsvm import EXACT_FLOATS
from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.cells import (
    COMMA_NUMBER,
    TRUTH,
    USUAL_MARKS,
    decimal_marks,
    is_number,
    is_word,
)
from shuffled_sgd.readers.delimited_layout import Layout
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.table import Table, column_names
from shuffled_sgd.words import quote

Cell = tuple[int, str]  # a column's number from 0, and a text in it


def read_delimited(path: Path, how: Reading, text: str | None = None) -> Table:
    """Read the file, or `text` in its place."""
    layout = Layout(path, how, text)
    header, first = layout.header, (layout.sample[0][1] + [""] * layout.width)[: layout.width]
    names = column_names(header or [str(k + 1) for k in range(layout.width)])[: layout.width]
    marks = _marks_for_pandas(layout, names, how)
    # Where commas separate cells, one in the target may also separate labels, as in "1,2".
    wanted = (how.target or "").strip().casefold() if layout.separator == "," else ""
    targets = [k for k, name in enumerate(names) if wanted == name.casefold()]
    targets = targets or [k for k in range(len(names)) if wanted == str(k + 1)]

    decimal = how.decimal or _decimal_mark(_sample(layout), targets)
    frame = _parse(layout, decimal or ".", marks)
    if not how.decimal and decimal != ",":
        odd = (k for k, kind in frame.dtypes.items() if kind.kind == "O" and not is_word(first[k]))
        later = [(k, str(cell).strip()) for k in odd for cell in frame[k].unique()]
        decimal = _decimal_mark(later, targets) or decimal or _undecided_mark(layout, how)
        if decimal == ",":
            frame = _parse(layout, decimal, marks)
        else:
            _refuse_label_lists(layout, chain(_sample(layout), later), targets, how)

    in_frame = ~_empty_rows(frame, layout.marks)
    if not in_frame.all():
        frame = frame[in_frame].reset_index(drop=True)
        layout.notes.append(f"Skipped the rows without any value: {(~in_frame).sum():,}.")
    in_frame = np.r_[np.zeros(layout.leading_empty_rows, bool), in_frame]
    unnamed = (k for k, cell in enumerate(first) if not (cell or (header and header[k])))
    blank = [names[k] for k in unnamed if frame[k].isna().all()]
    frame = frame.set_axis(names, axis=1)
    notes = [
        *layout.notes,
        *["Commas are decimal marks."] * (decimal == ","),
        *_joined_lines(frame),
    ]
    return Table(path, frame, notes, layout.marks, in_frame, layout.place, decimal, blank)


def _marks_for_pandas(layout: Layout, names: list[str], how: Reading) -> Any:
    """pandas' `na_values`. Columns of words keep their marks, which may be categories."""
    marks = list(how.marks or USUAL_MARKS)
    categories, rows = how.like.get("categories", ()), [row for _, row in layout.sample]

    def has_words(k: int) -> bool:
        cells = [row[k] for row in rows if k < len(row) and row[k]]
        return names[k] in categories or (bool(cells) and not any(map(is_number, cells)))

    worded = set(filter(has_words, range(len(names))))
    if not worded:
        return marks
    return {k: [""] if k in worded else marks for k in range(max(len(rows[0]), len(names)) + 1)}


def _empty_rows(frame: pd.DataFrame, marks: frozenset[str]) -> np.ndarray:
    empty = np.ones(len(frame), bool)
    for k in sorted(frame, key=(frame.dtypes.map(lambda kind: kind.kind) == "O").get):
        cells = frame[k][empty]
        empty[empty] = cells.isna() | (
            cells.dtype.kind == "O" and cells.astype(str).str.strip().str.lower().isin(marks)
        )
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


def _undecided_mark(layout: Layout, how: Reading) -> str | None:
    """Where every point could separate thousands, follow the training file, or else warn."""
    dotted = (cell for _, cell in _sample(layout) if "." in cell and is_number(cell))
    if layout.separator == "," or not (example := next(dotted, None)):
        return how.like.get("decimal") if layout.separator != "," else None
    if not how.like.get("decimal"):
        layout.notes.append(
            f"Warning: took the point in {quote(example)} for a decimal mark. If it separates"
            " thousands, pass --decimal ','."
        )
    return how.like.get("decimal")


def _refuse_label_lists(
    layout: Layout, cells: Iterable[Cell], targets: list[int], how: Reading
) -> None:
    for k, cell in cells if targets and not how.predicting else ():
        if k in targets and COMMA_NUMBER.fullmatch(cell) and decimal_marks(cell) == ",":
            line = next(line for line, row in layout.data() if row[k] == cell)
            fault = f"the comma in {quote(cell)} may mark decimals or separate two labels"
            raise layout.error(line, f"{fault}; pass --decimal")


def _joined_lines(frame: pd.DataFrame) -> Iterator[str]:
    """A cell may span lines, but two stray quotes look the same, and swallow the rows between."""
    for name in (name for name, kind in frame.dtypes.items() if kind.kind == "O"):
        if count := "".join(map(str, frame[name].unique().tolist())).count("\n"):
            yield (
                f"Warning: quotes in column {quote(name)} join {count:,} lines to those above."
                " If these are rows of their own, remove the quotes."
            )


def _parse(
    layout: Layout, decimal: str, marks: Any, spare: bool = True, trim: bool = False
) -> pd.DataFrame:
    """The rows from the first with a value on, with the columns numbered from 0."""
    cells, last = layout.sample[0][1], layout.width - 1
    # pandas may cut a long row without a word. A spare column shows what it would have cut.
    names = range(max(len(cells), layout.width) + 1 if spare else layout.width)
    spelt = [k for k, cell in enumerate(cells) if cell.lower() in TRUTH and not cell.istitle()]
    trim = trim or any(map(is_word, cells))  # it is slower, and numbers do not need it
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                **_source(layout),
                compression=None,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=names,
                usecols=None if spare else names,
                index_col=False,
                skipinitialspace=trim,
                decimal=decimal,
                keep_default_na=False,
                na_values=marks,
                dtype=dict.fromkeys(spelt, str) or None,  # the label TRUE must not become True
                **EXACT_FLOATS,
            )
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        layout.check_rows()  # raises at a bad line; else rows only end in empty cells
        if spare:
            return _parse(layout, decimal, marks, spare=False, trim=True)
        raise InputError(f"{layout.path}: is a quote open? ({str(error).strip()})") from None
    if not trim and any(kind.kind == "O" for kind in frame.dtypes):
        return _parse(layout, decimal, marks, trim=True)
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
