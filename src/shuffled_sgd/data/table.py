"""CSV and TSV tables, as programs and spreadsheets save them. pandas parses them."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from shuffled_sgd.data.cells import COMMA_NUMBER, EXACT_FLOATS, TRUTH, is_word
from shuffled_sgd.data.columns import Table, column_names, find_column
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.labels import MISSING_SPELLINGS
from shuffled_sgd.data.table_layout import Layout
from shuffled_sgd.data.text import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import quote

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_table(path: Path, how: Reading, text: str | None = None) -> Table:
    """Read the file, or `text` in its place."""
    layout = Layout(path, how, text)
    header, first = layout.header, (layout.sample[0][1] + [""] * layout.width)[: layout.width]
    names = column_names(header or [str(k + 1) for k in range(layout.width)])[: layout.width]
    early = any(COMMA_NUMBER.fullmatch(c) for _, row in layout.sample for c in row if "," in c)
    decimal = how.decimal or (_decimal(layout, names, how) if early else ".")
    frame = _parse(layout, decimal)
    odd = (k for k, kind in frame.dtypes.items() if kind.kind == "O" and not is_word(first[k]))
    late = (COMMA_NUMBER.fullmatch(str(cell)) for k in odd for cell in frame[k].unique())
    if not (how.decimal or early) and any(late):
        frame = _parse(layout, decimal := _decimal(layout, names, how))
    unnamed = (k for k, cell in enumerate(first) if not (cell or (header and header[k])))
    blank = [names[k] for k in unnamed if frame[k].isna().all()]
    notes = list(dict.fromkeys(layout.notes)) + ["Commas are decimal marks."] * (decimal == ",")
    frame = frame.set_axis(names, axis=1)
    return Table(path, frame, [*notes, *_joined_lines(frame)], layout.place, decimal, blank)


def _joined_lines(frame: pd.DataFrame) -> Iterator[str]:
    """A cell may span lines, but two stray quotes look the same, and swallow the rows between."""
    for name in (name for name, kind in frame.dtypes.items() if kind.kind == "O"):
        if count := "".join(map(str, frame[name].unique().tolist())).count("\n"):
            yield (
                f"Warning: quotes in column {quote(name)} join {count:,} lines to those above."
                " If these are rows of their own, remove the quotes."
            )


def _parse(layout: Layout, decimal: str, spare: bool = True, trim: bool = False) -> pd.DataFrame:
    """One row for each of `layout.data()`, with the columns numbered from 0."""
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
                na_values=MISSING_SPELLINGS,
                dtype=dict.fromkeys(spelt, str) or None,  # the label TRUE must not become True
                **EXACT_FLOATS,
            )
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        sum(1 for _ in layout.data())  # raises at a bad line; else rows only end in empty cells
        if spare:
            return _parse(layout, decimal, spare=False, trim=True)
        raise InputError(f"{layout.path}: is a quote open? ({str(error).strip()})") from None
    if not trim and any(kind.kind == "O" for kind in frame.dtypes):
        return _parse(layout, decimal, trim=True)
    if frame[last].hasnans and (empty := frame.isna().all(axis=1)).any():
        frame = frame[~empty].reset_index(drop=True)
        layout.notes.append(f"Skipped the rows without any value: {empty.sum():,}.")
    if frame[last].hasnans or frame.iloc[:, last + 1 :].notna().any(axis=None):
        sum(1 for _ in layout.data())  # pandas pads a short row with missing values
    # A copy joins the columns in one block, which speeds up all later work on a wide table.
    return (frame.copy() if last > len(frame) else frame).iloc[:, : last + 1]


def _source(layout: Layout) -> dict[str, Any]:
    """The file's name, which pandas reads in parallel, or else a stream of its lines of data."""
    skip = layout.sample[0][0] - 1
    if layout.text is None and layout.path.suffix.lower() not in OPENERS:
        with layout.path.open(encoding="utf-8", newline="") as file:
            head = "".join(islice(file, skip + 1))
        # pandas miscounts the lines to skip if they end in CR alone, or quote more than a word.
        if not re.search('"|\r(?!\n)', re.sub(r'"[\w.]*"', "", head)):
            return {"filepath_or_buffer": layout.path.absolute(), "skiprows": skip}
    rest = islice(layout.lines(), skip, None)
    stream = SimpleNamespace(read=lambda size: "".join(islice(rest, 100)), __iter__=None)
    return {"filepath_or_buffer": stream}


def _decimal(layout: Layout, names: list[str], how: Reading) -> str:
    """The decimal mark of a table with commas in its numbers, if they can be nothing else."""
    target = how.target and find_column(layout.path, names, how.target)
    doubt = None
    for line, cells in layout.data():
        for name, cell in zip(names, cells, strict=False):
            if COMMA_NUMBER.fullmatch(cell):
                several = name == target and layout.separator == ","
                if not several and not _THOUSANDS.fullmatch(cell):
                    return ","
                other = "part two labels" if several else "thousands"
                doubt = doubt or (line, f"the comma in {quote(cell)} may mark decimals or {other}")
    if doubt:
        raise layout.error(doubt[0], f"{doubt[1]}; pass --decimal, and use no thousands separators")
    return "."
