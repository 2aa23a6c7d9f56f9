"""Tables that one library call reads: Excel, Parquet and ARFF."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.data.columns import Table, column_names, encode
from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.table import read_table
from shuffled_sgd.data.text import blocks, quote
from shuffled_sgd.errors import InputError


def read_excel(path: Path, how: Reading, like: dict[str, Any]) -> Dataset:
    """The first sheet, as if saved as text: it has titles and headers as a CSV file does."""
    with _library(path, "a spreadsheet", "excel"), pd.ExcelFile(path.absolute()) as book:
        sheets = book.sheet_names
        frame = book.parse(header=None, dtype=object, na_filter=False)
    text = frame.to_csv(sep=",", header=False, index=False, lineterminator="\n")
    dataset = read_table(path, replace(how, separator=","), like, text)
    notes = [f"Read only the first sheet, {quote(sheets[0])}."] if len(sheets) > 1 else []
    return replace(dataset, notes=(*dataset.notes, *notes))


def read_parquet(path: Path, how: Reading, like: dict[str, Any]) -> Dataset:
    with _library(path, "a Parquet file", "parquet"):
        frame = pd.read_parquet(path.absolute())
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(str, na_action="ignore")  # a list has no hash
    return _encode(path, frame, how, like)


def read_arff(path: Path, how: Reading, like: dict[str, Any]) -> Dataset:
    from scipy.io.arff import loadarff

    text = io.StringIO("".join(blocks(path)))
    with _library(path, "a dense ARFF file without string attributes"):
        rows, _ = loadarff(text)
    columns = {
        n: rows[n].astype(str) if rows[n].dtype.kind == "S" else rows[n] for n in rows.dtype.names
    }
    return _encode(path, pd.DataFrame(columns), how, like)


def _encode(path: Path, frame: pd.DataFrame, how: Reading, like: dict[str, Any]) -> Dataset:
    if frame.empty:
        raise InputError(f"{path}: the table is empty")
    frame.columns = column_names([str(name).strip() for name in frame])
    return encode(Table(path, frame, []), how, like)


@contextmanager
def _library(path: Path, kind: str, extra: str | None = None) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise InputError(f"{path}: to read {kind}, pip install 'shuffled-sgd[{extra}]'") from None
    except MemoryError:
        raise
    except Exception as error:  # these libraries share no class for a bad file
        cause = " ".join(str(error).split()) or "it ends early"
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from None
