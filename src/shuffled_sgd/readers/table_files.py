"""Tables that a library reads whole: spreadsheets, Parquet, ARFF, and frames in memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.text_files import lines
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option, Part
from shuffled_sgd.readers.delimited import read_delimited
from shuffled_sgd.readers.formats import Reading, parquet_parts, splits_among
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.readers.table import Table, column_names, find_name, without
from shuffled_sgd.readers.workbooks import UNSAVED, engine_for, read_cells, visible_sheets
from shuffled_sgd.words import listing, quote

MOST_SPARSE_ARFF_CELLS = 50_000_000  # sparse rows are filled in with their zeros
_CELLS_IN_A_CHUNK = 2**20  # an ARFF file's cells are Python objects until their chunk is a frame

# ARFF's syntax. Atomic groups, (?>...), keep a bad line from taking exponential time. Possessive
# groups would too, but Python 3.11.2 matches those wrongly.
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_UNQUOTED = r"(?>(?:(?!\s%)[^,\t])*)"  # up to a comma, a tab or a remark
_AFTER_CELL = r"\s++%.*|\s*+,\s*+|\s*+"  # a remark, a comma, or blanks
_CELL = re.compile(rf"(?!$) *+({_QUOTED}|{_UNQUOTED})(?:{_AFTER_CELL})")
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*?)\s*", re.IGNORECASE)
_CATEGORIES = re.compile(rf"\{{((?>(?:{_QUOTED}|[^}}])*))\}}")
_UNTIDY = re.compile(r"[^, ] |\t|,$")  # a space after text, a tab, or a last comma
# The fields of a date in Java's notation, which ARFF uses, and in Python's.
_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
}


def read_excel(how: Reading, schema: Schema | None) -> Table:
    """One sheet, as if saved as text: it has titles and headers as a CSV file does."""
    path, engine = how.path, engine_for(how.path)
    package = engine.replace("calamine", "python-calamine")
    with _library(path, "a spreadsheet", package), pd.ExcelFile(path.absolute(), engine) as book:
        sheets = book.sheet_names
        default = (visible_sheets(book) or sheets)[0]
        sheet = find_name(how, sheets, how.sheet, "sheet") if how.sheet else default
        cells = read_cells(book, path, sheet)
    hint = [] if how.sheet else _other_sheets_hint(sheet, sheets)
    try:
        table = _cells_as_table(cells, how, schema)
        if not schema:
            table.named_columns()  # a column that is not found may be on another sheet
    except InputError as error:
        if hint:
            raise InputError(*error.args, ". ", *hint) from None
        raise
    if hint:
        table.say(*hint)
    _refuse_unsaved_formulas(table, schema)
    return table


def _other_sheets_hint(sheet: str, sheets: list[str]) -> list[Part]:
    if not (others := listing(without(sheets, [sheet]))):
        return []
    which = "first" if sheet == sheets[0] else "first visible"
    return [
        f"Read only the {which} sheet, {quote(sheet)}; ",
        Option("sheet"),
        f" takes {others} too.",
    ]


def _cells_as_table(cells: pd.DataFrame, how: Reading, schema: Schema | None) -> Table:
    def read(cells: pd.DataFrame, decimal: str | None) -> Table:
        text = cells.to_csv(sep=",", header=False, index=False, lineterminator="\n")
        return read_delimited(replace(how, separator=",", decimal=decimal), schema, text)

    table = read(cells, how.decimal)
    if table.decimal == ",":
        # Text cells have decimal commas, so number cells need them too, or 1.125 would be 1125.
        table = read(cells.map(_with_decimal_comma), ",")
    return replace(table, how=how)


def _refuse_unsaved_formulas(table: Table, schema: Schema | None) -> None:
    """Refuse them in every column that is used. As missing values, they would change the model."""
    names = table.unparsed(list(table.frame))
    if not schema:
        names = without(names, table.find_all(table.how.drop))
    elif schema.header:
        used = [*schema.columns, None if table.how.labels == "unread" else schema.target]
        used_names = {column.name.casefold() for column in used if column}
        names = [name for name in names if name.casefold() in used_names]
    unsaved = table.frame[names] == UNSAVED
    if not (columns := [name for name in names if unsaved[name].any()]):
        return
    advice: list[Part] = [". Open the workbook in a spreadsheet program, and save it"]
    if not schema and table.named_columns()[0] not in columns:
        advice += ["; or pass ", Option("drop", ",".join(columns))]
    place = table.where(unsaved[columns[0]])
    raise InputError(f"{place}: formulas without saved values in {listing(columns)}", *advice)


def _with_decimal_comma(cell: object) -> str:
    return str(cell).replace(".", ",") if isinstance(cell, float) else str(cell)


def read_parquet(how: Reading, schema: Schema | None) -> Table:
    """A file, or a folder of parts. A sub-folder named like year=2020 gives a column."""
    path = how.path
    parts = parquet_parts(path) if path.is_dir() else []
    if splits := splits_among([part.relative_to(path).as_posix() for part in parts]):
        raise InputError(
            f"{path}: holds the splits {listing(splits)}, which must not be joined; pass the"
            " training part alone, or a folder with only its files"
        )
    with _library(path, "a Parquet file", "pyarrow"):
        if path.is_dir():
            from shuffled_sgd.readers.parquet_folders import join_parts  # it needs pyarrow

            frame = join_parts(path, parts)
        else:
            frame = pd.read_parquet(path.absolute())
    table = frame_table(frame, how, schema)
    if len(parts) > 1:
        table.say(f"Joined {len(parts):,} Parquet files, in the order of their names.")
    return table


def read_arff(how: Reading, schema: Schema | None) -> Table:
    import arff

    date_patterns: dict[int, str] = {}
    line_numbers = count()  # advances with each line that is read, for the message of an error
    text = (line for line, _ in zip(_arff_lines(how, date_patterns), line_numbers, strict=False))
    with _library(how.path, "an ARFF file"):
        try:
            content = arff.load(text, return_type=arff.DENSE_GEN)
            names = [name for name, _ in content["attributes"]]
            rows_in_a_chunk = max(1, _CELLS_IN_A_CHUNK // len(names))
            frames = []
            while rows := list(islice(content["data"], rows_in_a_chunk)):
                frames.append(pd.DataFrame(rows, columns=names))
        except arff.ArffException as error:
            # str(error) itself fails on a percent sign, and has no line number for a row of data.
            cause = re.sub(r",? (at|in) line %d\.?", "", error.message).replace("%%", "%")
            raise ValueError(f"line {next(line_numbers)}: {cause}") from None
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=names)
    for k, pattern in date_patterns.items():
        frame[names[k]] = _as_dates(frame[names[k]], pattern)
    return frame_table(frame, how, schema)


def _as_dates(column: pd.Series, pattern: str) -> pd.Series:
    """Parse dates, so that 20200131 is no number. Text stays text if the Java pattern fails."""
    format = re.sub("|".join(_DATE_FIELDS), lambda field: _DATE_FIELDS[field[0]], pattern)
    try:
        return pd.to_datetime(column, format=re.sub("['\"]", "", format) or "ISO8601")
    except (ValueError, re.error):
        return column


def _arff_lines(how: Reading, date_patterns: dict[int, str]) -> Iterator[str]:
    """The file's lines, rewritten in the part of ARFF that liac-arff reads correctly.

    The pattern of each column of dates is stored in `date_patterns`, under the column's position.
    """
    path, width = how.path, 0
    text = lines(path, how.encoding)
    for line in text:
        start = line.lower().lstrip()
        if attribute := _ATTRIBUTE.fullmatch(line):
            name, kind = attribute.groups()
            if kind.lower().startswith("date"):
                date_patterns[width] = kind[len("date") :].strip()
            width += 1
            yield f"@attribute {name} {_arff_type(path, name, kind)}"
        else:
            yield "@relation data" if start.startswith("@relation") else line.strip()
        if start.startswith("@data"):
            break
    sparse_rows = sum(line.lstrip().startswith("{") for line in lines(path, how.encoding))
    if sparse_rows * width > MOST_SPARSE_ARFF_CELLS:
        raise InputError(
            f"{path}: its sparse rows have over {MOST_SPARSE_ARFF_CELLS:,} cells with their zeros;"
            " save it as LIBSVM"
        )
    for line in map(str.strip, text):
        yield line if line.startswith(("{", "%")) else _tidy_arff_cells(line)


def _arff_type(path: Path, name: str, kind: str) -> str:
    """liac-arff refuses dates, and cuts the fractions off an `integer`, which Weka keeps."""
    if categories := _CATEGORIES.match(kind):
        return f"{{{_tidy_arff_cells(categories[1])}}}"
    if kind.lower().startswith(("numeric", "real", "integer")):
        return "numeric"
    if kind.lower().startswith(("date", "string")):
        return "string"
    raise InputError(
        f"{path}: the attribute {quote(name)} has the type {quote(kind)}, which is not"
        " numeric, string, date or a list of categories"
    )


def _tidy_arff_cells(text: str) -> str:
    """The cells without tabs, a last comma or a remark, and in quotes where they hold spaces."""
    if not _UNTIDY.search(text):
        return text
    cells = (cell.strip() for cell in _CELL.findall(text.strip()))
    return ",".join(f'"{cell}"' if " " in cell and cell[0] not in "'\"" else cell for cell in cells)


def frame_table(frame: pd.DataFrame, how: Reading, schema: Schema | None) -> Table:
    """A frame as a table, with any named index as columns."""
    named = any(name and not str(name).startswith("__") for name in frame.index.names)
    frame = frame.reset_index(drop=not named, allow_duplicates=True)
    frame.columns = column_names([str(name).strip() for name in frame])
    objects = (name for name, kind in frame.dtypes.items() if kind == "O")
    nested = [name for name in objects if not all(map(pd.api.types.is_scalar, frame[name]))]
    for name in nested:
        frame[name] = "nested"  # pandas cannot count or compare lists; using the column is refused
    # Rows without any value are skipped, unless each row is to get a prediction.
    in_frame = frame.notna().any(axis=1).to_numpy() | (how.labels != "unread")
    frame = frame if in_frame.all() else frame[in_frame].reset_index(drop=True)
    numbers = np.flatnonzero(in_frame) + 1
    decimal = how.decimal or (schema.decimal if schema else None)
    return Table(how, frame, in_frame, lambda k: f"row {numbers[k]}", decimal, nested=nested)


@contextmanager
def _library(path: Path, kind: str, package: str | None = None) -> Iterator[None]:
    """Turn a missing `package`, and any error of the library that reads, into an InputError."""
    try:
        yield
    except ImportError:
        raise InputError(f"{path}: to read {kind}, pip install {package}") from None
    except (MemoryError, InputError):
        raise
    except Exception as error:  # these libraries share no class for a bad file
        cause = " ".join(str(error).split()) or "it ends early"
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from None
