"""Tables that one library call reads: Excel, Parquet and ARFF."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shuffled_sgd.data.columns import Table, column_names
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.table import read_table
from shuffled_sgd.data.text import blocks
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import quote


def read_excel(path: Path, how: Reading) -> Table:
    """The first sheet, as if saved as text: it has titles and headers as a CSV file does."""
    engine = "openpyxl" if path.suffix.lower() in (".xlsx", ".xlsm") else "calamine"
    package = engine.replace("calamine", "python-calamine")
    with _library(path, "a spreadsheet", package), pd.ExcelFile(path.absolute(), engine) as book:
        sheets = book.sheet_names
        frame = pd.read_excel(book, header=None, dtype=object, na_filter=False)
    text = frame.to_csv(sep=",", header=False, index=False, lineterminator="\n")
    table = read_table(path, replace(how, separator=","), text)
    if len(sheets) > 1:
        table.notes.append(f"Read only the first sheet, {quote(sheets[0])}.")
    return table


def read_parquet(path: Path) -> Table:
    with _library(path, "a Parquet file", "pyarrow"):
        frame = pd.read_parquet(path.absolute())
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(str, na_action="ignore")  # a list has no hash
    return _table(path, frame)


def read_arff(path: Path) -> Table:
    from scipy.io.arff import loadarff

    text = io.StringIO("".join(blocks(path)))
    with _library(path, "a dense ARFF file without string attributes"):
        rows, _ = loadarff(text)
    columns = {
        n: rows[n].astype(str) if rows[n].dtype.kind == "S" else rows[n] for n in rows.dtype.names
    }
    return _table(path, pd.DataFrame(columns))


def _table(path: Path, frame: pd.DataFrame) -> Table:
    frame.columns = column_names([str(name).strip() for name in frame])
    return Table(path, frame, [])


@contextmanager
def _library(path: Path, kind: str, package: str | None = None) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise InputError(f"{path}: to read {kind}, pip install {package}") from None
    except MemoryError:
        raise
    except Exception as error:  # these libraries share no class for a bad file
        cause = " ".join(str(error).split()) or "it ends early"
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from None
