"""The LIBSVM (SVMlight) text format: `label [qid:N] index:value ... [# comment]`."""

import io
import math
import re
import sys
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.datasets.text_files import blocks
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.words import class_name, number, quote

_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
# Before 3.1, pandas lost the last digit unless asked not to. Since then it warns if asked.
EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}

_HEAD = re.compile(r"(?:([^\s:]++)(?:\s++|\Z))?(?:qid:\S++\s*+)?")
_SIZES = re.compile(r"[0-9]{1,15}([ \t]+[0-9]{1,15}){0,2}")  # rows, columns, classes
_INDEX = r"[0-9]{1,15}"
_VALUE = r"[-+]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_ENTRY_TO_A_LINE = bytes.maketrans(b" \t", b"\n\n")
_INT32_MAX = 2**31 - 1


class _Rows(NamedTuple):
    """A block of rows, with each one's line number, label, and entries as one text."""

    lines: list[int]
    labels: list[str]
    entries: list[str]


def read_libsvm(
    path: Path, encoding: str | None = None, header: bool | None = None, labelled: bool = True
) -> Dataset:
    """Read a plain or compressed file as a CSR matrix, in memory proportional to its entries.

    Indices count from 1 unless a 0 occurs. Without `labelled`, any labels are passed over.
    """
    labels: list[str] = []
    lines, counts, values = array("q"), array("q"), array("d")
    index_blocks, sizes = [], []
    for rows in _blocks(path, encoding):
        if not labels:
            sizes = _take_sizes(rows, header)
        block_counts, block_indices, block_values = _parse(path, rows)
        labels += map(sys.intern, rows.labels)
        lines.extend(rows.lines)
        counts.extend(block_counts)
        values.frombytes(block_values.tobytes())
        index_blocks.append(block_indices)
    if not labels:
        raise InputError(f"{path}: the file is empty")
    if not values:
        fault = "no index:value entries, so not a LIBSVM file; for a table, pass "
        raise InputError(f"{path}: {fault}", Option("format", "csv"))

    indices = np.concatenate(index_blocks)
    base = min(int(indices.min()), 1)
    width = int(indices.max()) + 1 - base
    notes = []

    n = len(labels) - 1  # the number of rows, if the first line is a header
    if len(sizes) == 3 and (sizes[0] != n or sizes[1] < width) and sizes[1] == n:
        sizes = [n, sizes[2]]  # some programs put the number of classes first
    if len(sizes) > 1 and (sizes[0] != n or sizes[1] < width):
        raise InputError(
            f"{path}, line {lines[0]}: announces {sizes[0]:,} rows and {sizes[1]:,} columns,"
            f" but the file has {n:,} and {width:,}"
        )
    # A lone number may also be the label of a row of zeros.
    counts_rows = sizes == [n] and n > 1 and labels.count(labels[0]) == 1
    if len(sizes) > 1 or counts_rows or (sizes and header):
        fact = f"Took line {lines[0]} for a header that gives the size"
        if counts_rows and not header:
            notes.append(Note(f"{fact}; if it is a row, pass ", Option("header", False), "."))
        else:
            notes.append(Note(f"{fact}."))
        del labels[0], lines[0], counts[0]
        width = max([width, *sizes[1:2]])

    indices -= base
    starts = np.zeros(len(labels) + 1, np.int32 if len(values) <= _INT32_MAX else np.int64)
    np.cumsum(counts, out=starts[1:])
    matrix = csr_array((np.frombuffer(values), indices, starts), (len(labels), width))
    matrix.eliminate_zeros()
    if base == 0:
        notes.append(Note("Feature indices count from 0."))
    parsed = _parse_labels(path, labels, lines) if labelled else None
    return Dataset(matrix, parsed, tuple(notes), index_base=base)


def _parse_labels(path: Path, texts: list[str], lines: Sequence[int]) -> np.ndarray:
    """The labels as floats, unless that would lose something. A set of labels may be empty."""
    if not any(texts):
        fault = "no line has a label; if each starts with label:weight, remove the weights"
        raise InputError(f"{path}: {fault}, and otherwise pass ", Option("no_target", True))
    values = {text: number(text) for text in dict.fromkeys(texts)}
    numbers = [value for value in values.values() if value is not None]
    for text, value in values.items():
        parts = [number(part) for part in text.split(",") if text] if value is None else [value]
        missing = text.lower() in ("na", "n/a", "null", "?")
        if (missing or numbers) and not all(p is not None and math.isfinite(p) for p in parts):
            fault = "is missing, not finite, or a word among numbers"
            raise InputError(
                f"{path}, line {lines[texts.index(text)]}: the label {quote(text)} {fault}"
            )
    # A float would lose the zeros of 007, a very long number's last digits, and 1.10 beside 1.1.
    merged = len(values) <= FEW_CLASSES and len(set(numbers)) < len(set(map(class_name, values)))
    inexact = any(re.fullmatch(r"0\d+|-?\d{16,}", text) for text in values)
    if len(numbers) < len(values) or merged or inexact:
        return np.array(texts)
    return np.array([values[text] for text in texts], dtype=np.float64)


def _blocks(path: Path, encoding: str | None) -> Iterator[_Rows]:
    """The rows, about a megabyte at a time."""
    first = 1
    for block in blocks(path, encoding):
        block = re.sub("#.*", "", block) if "#" in block else block
        block = re.sub(r":[ \t]+", ":", block) if ": " in block else block
        texts = list(map(str.strip, block.split("\n")))
        heads: list[Any] = list(map(_HEAD.match, filter(None, texts)))  # it always matches
        if heads:
            yield _Rows(
                [line for line, text in enumerate(texts, first) if text],
                [head[1] or "" for head in heads],
                [head.string[head.end() :] for head in heads],
            )
        first += len(texts) - 1


def _take_sizes(rows: _Rows, header: bool | None) -> list[int]:
    """The sizes on the first line, if it may be a header. That line is left without entries."""
    text = f"{rows.labels[0]} {rows.entries[0]}".strip()
    sizes = list(map(int, text.split())) if header is not False and _SIZES.fullmatch(text) else []
    if sizes:
        rows.entries[0] = ""
    return sizes


def _parse(path: Path, rows: _Rows) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The number of entries in each row, and all their indices and values."""
    counts = [entries.count(":") for entries in rows.entries]
    if not any(rows.entries):
        return counts, np.zeros(0, np.int32), np.zeros(0)
    # With one entry on each line, pandas can parse them as a table of two columns.
    text = " ".join(rows.entries).encode().translate(_ENTRY_TO_A_LINE)
    if text.translate(None, b"0123456789+-.eE:\n"):
        _refuse_first_fault(path, rows)
    try:
        options = {"header": None, "na_filter": False, "low_memory": False, **EXACT_FLOATS}
        frame = pd.read_csv(io.BytesIO(text), sep=":", dtype={1: float}, **options)
    except ValueError:
        _refuse_first_fault(path, rows)
    if frame.shape != (sum(counts), 2) or frame[0].dtype != np.int64:
        _refuse_first_fault(path, rows)
    indices, values = frame[0].to_numpy(), frame[1].to_numpy()
    if indices.min() < 0 or indices.max() >= 10**15 or not np.isfinite(values).all():
        _refuse_first_fault(path, rows)

    lines = np.repeat(rows.lines, counts)  # of each entry
    for k in np.flatnonzero((np.diff(indices) <= 0) & (np.diff(lines) == 0)):
        this, following = indices[k : k + 2]
        fault = "is repeated" if this == following else f"follows {this}: indices must be sorted"
        raise InputError(f"{path}, line {lines[k]}: index {following} {fault}")
    return counts, indices.astype(np.int32 if indices.max() < _INT32_MAX else np.int64), values


def _refuse_first_fault(path: Path, rows: _Rows) -> NoReturn:
    """Name the first token that is not an entry."""
    for line, entries in zip(rows.lines, rows.entries, strict=True):
        for token in re.finditer(r"[^ \t]+", entries):
            if fault := _fault(token[0]):
                cure = () if ":" in token[0] else (" Then pass ", Option("format", "csv"))
                raise InputError(f"{path}, line {line}: {fault}", *cure)
    raise AssertionError("pandas refused well-formed entries")


def _fault(token: str) -> str | None:
    index, colon, value = token.partition(":")
    if not colon:
        return f"expected LIBSVM's index:value, found {quote(token)}; is it a table?"
    if not re.fullmatch(_INDEX, index):
        return f"the index in {quote(token)} is not a whole number from 0 to 10^15 - 1"
    if ":" in value:
        return f"{quote(token)} has two colons: a space or a value is missing between entries"
    if not re.fullmatch(_VALUE, value):
        hint = "; write decimals with a point" if "," in value else ""
        return f"the value in {quote(token)} is not a finite number{hint}"
    return None if np.isfinite(float(value)) else f"the value at index {index} overflows"
