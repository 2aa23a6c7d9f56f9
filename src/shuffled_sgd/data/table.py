"""CSV and TSV tables, as programs and spreadsheets save them. pandas parses them."""

import re
import warnings
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from shuffled_sgd.data.cells import COMMA_NUMBER, EXACT_FLOATS, MISSING_SPELLINGS
from shuffled_sgd.data.columns import Table, column_names, encode, find_column
from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.table_layout import Layout
from shuffled_sgd.data.text import OPENERS, quote
from shuffled_sgd.errors import InputError

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_table(path: Path, how: Reading, like: dict[str, Any], text: str | None = None) -> Dataset:
    """Read the file, or `text` in its place."""
    layout = Layout(path, how, text)
    header = layout.header or [str(k + 1) for k in range(layout.width)]
    names = column_names(header[: layout.width])
    commas = any(COMMA_NUMBER.fullmatch(cell) for _, cells in layout.sample for cell in cells)
    decimal = how.decimal or (_decimal(layout, names, how) if commas else ".")
    frame = _parse(layout, decimal)
    if not (how.decimal or commas) and any(map(_has_commas, (c for _, c in frame.items()))):
        frame = _parse(layout, decimal := _decimal(layout, names, how))
    notes = layout.notes + ["Commas are decimal marks."] * (decimal == ",")
    frame.columns = names
    gaps = [k for k, cell in enumerate(layout.sample[0][1][: layout.width]) if not cell]
    blank = [k for k in gaps if not (layout.header and header[k]) and frame.iloc[:, k].isna().all()]

    def place(row: int) -> str:
        return f"line {next(islice(layout.data(), row, None))[0]}"

    return encode(Table(path, frame, notes, place, decimal, [names[k] for k in blank]), how, like)


def _parse(layout: Layout, decimal: str, spare: bool = True) -> pd.DataFrame:
    """One row for each of `layout.data()`, with the columns numbered from 0."""
    cells = layout.sample[0][1]
    # pandas may cut a long row without a word. A spare column shows what it would have cut.
    names = range(max(len(cells), layout.width) + 1 if spare else layout.width)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                **_source(layout),
                compression=None,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                names=names,
                usecols=None if spare else names,
                index_col=False,
                skipinitialspace=True,
                decimal=decimal,
                keep_default_na=False,
                na_values=MISSING_SPELLINGS,
                # Labels keep their spelling.
                dtype={
                    k: str for k, c in enumerate(cells) if re.fullmatch("TRUE|FALSE|true|false", c)
                },
                **EXACT_FLOATS,
            )
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        sum(1 for _ in layout.data())  # raises at a bad line; else rows only end in empty cells
        if spare:
            return _parse(layout, decimal, spare=False)
        raise InputError(f"{layout.path}: is a quote open? ({str(error).strip()})") from None
    last = layout.width - 1
    if frame[last].hasnans:
        frame = frame.dropna(how="all", ignore_index=True)
    # pandas pads a short row with missing values.
    if frame[last].hasnans or frame.iloc[:, last + 1 :].notna().any(axis=None):
        sum(1 for _ in layout.data())
    return frame.iloc[:, : last + 1]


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


def _has_commas(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and any(COMMA_NUMBER.fullmatch(str(c)) for c in column.unique())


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
