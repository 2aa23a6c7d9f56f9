"""CSV and TSV tables, as programs and spreadsheets save them."""

import math
import re
from array import array
from collections import Counter
from pathlib import Path

import numpy as np

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.labels import number, parse_labels
from shuffled_sgd.data.table_layout import Layout, Row, find_layout, rows
from shuffled_sgd.data.text import quote
from shuffled_sgd.errors import InputError

_TRUTH = {"true": 1.0, "false": 0.0}
_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# A shorter column may count 1, 2, 3, ... by chance.
_SHORTEST_INDEX = 10


def read_table(path: Path, target: str | None = None, no_target: bool = False) -> Dataset:
    """Read a table of numbers, with labels in the column `target` (a name, or a number from 1)."""
    layout = find_layout(path, target, no_target)
    values, line_numbers, texts = array("d"), array("q"), []
    marks, numbered = _DecimalMarks(path), None
    for row in rows(path, layout.separator):
        if row.line < layout.first_line:
            continue
        cells = _cells(path, layout, row)
        if layout.index:
            name = cells[layout.index[0]].strip()
            numbered = number(name) is not None if numbered is None else numbered
            if not name or _TOTALS.fullmatch(name) or (numbered and number(name) is None):
                raise _summary_row(path, row.line, name)
        values.extend(_features(path, layout, row.line, cells, marks))
        line_numbers.append(row.line)
        if layout.target is not None:
            texts.append(cells[layout.target].strip())
    matrix = np.frombuffer(values).reshape(len(line_numbers), -1)
    if layout.target == 0:
        for name, count in Counter(texts).items():
            if count == 1 and _TOTALS.fullmatch(name):
                raise _summary_row(path, line_numbers[texts.index(name)], name)

    labels, notes = None, list(layout.notes)
    if layout.target is not None:
        column = layout.column(layout.target)
        if "" in texts:
            line = line_numbers[texts.index("")]
            raise InputError(f"{path}, line {line}, {column}: the cell is empty")
        sets = (k for k, text in enumerate(texts) if re.fullmatch(r"\d+,\d+", text))
        if layout.separator == "," and not marks.first_comma and (k := next(sets, -1)) >= 0:
            raise InputError(
                f"{path}, line {line_numbers[k]}, {column}: {quote(texts[k])} may be a decimal or"
                " two labels; use decimal points, or LIBSVM's format for several labels"
            )
        texts = [marks.to_point(text, line) for text, line in zip(texts, line_numbers, strict=True)]
        labels = parse_labels(texts, lambda i: f"{path}, line {line_numbers[i]}, {column}")
        notes.insert(0, f"The target is {column}.")
    notes += marks.verdict() + _counter_notes(path, layout, matrix)
    return Dataset(matrix, labels, tuple(notes))


class _DecimalMarks:
    """Reads commas as decimal marks, and checks in the end that they can be nothing else."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.first_comma: tuple[int, str] | None = None
        self.first_point: int | None = None
        self.may_be_thousands = True

    def to_point(self, cell: str, line: int) -> str:
        pointed = cell.replace(",", ".")
        if number(pointed) is None:
            return cell
        if "," in cell:
            self.first_comma = self.first_comma or (line, cell)
            self.may_be_thousands &= bool(_THOUSANDS.fullmatch(cell))
        elif "." in cell:
            self.first_point = self.first_point or line
        return pointed

    def verdict(self) -> list[str]:
        if self.first_comma is None:
            return []
        line, cell = self.first_comma
        if self.first_point:
            raise InputError(
                f"{self.path}, line {line}: {quote(cell)} has a comma, but line {self.first_point}"
                " has a point; use one decimal mark and no thousands separators"
            )
        if self.may_be_thousands:
            raise InputError(
                f"{self.path}, line {line}: the comma in {quote(cell)} may mark decimals or"
                " thousands; use decimal points and no thousands separators"
            )
        return ["Commas are decimal marks."]


def _cells(path: Path, layout: Layout, row: Row) -> list[str]:
    """The row's cells, if they fill the table's columns and no others."""
    line, cells = row
    missing = set(range(len(cells), layout.width))
    if any(map(str.strip, cells[layout.width :])) or not missing.issubset(layout.blank):
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells where other rows have {layout.width}"
        )
    for k in layout.blank:
        if k < len(cells) and cells[k].strip():
            raise InputError(f"{path}, line {line}, {layout.column(k)}: the cells above are empty")
    return cells


def _features(
    path: Path, layout: Layout, line: int, cells: list[str], marks: _DecimalMarks
) -> list[float]:
    texts = [cells[k] for k in layout.features]
    joined = "".join(texts)
    try:  # The common row needs no look at each cell.
        values = list(map(float, texts))
        if math.isfinite(sum(values)) and "_" not in joined:
            if "." in joined:
                marks.first_point = marks.first_point or line
            return values
    except ValueError:
        pass
    values = []
    for k, text in zip(layout.features, map(str.strip, texts), strict=True):
        value = _TRUTH.get(text.lower(), number(marks.to_point(text, line)))
        if value is None or not math.isfinite(value):
            fault = f"{quote(text)} is not a finite number" if text else "the cell is empty"
            raise InputError(f"{path}, line {line}, {layout.column(k)}: {fault}")
        values.append(value)
    return values


def _summary_row(path: Path, line: int, name: str) -> InputError:
    return InputError(f"{path}, line {line}: the row {quote(name)} looks like a summary; delete it")


def _counter_notes(path: Path, layout: Layout, matrix: np.ndarray) -> list[str]:
    """A feature that numbers the rows would dominate every constant."""
    if len(matrix) < _SHORTEST_INDEX:
        return []
    notes = []
    for k in np.flatnonzero(matrix[-1] - matrix[0] == len(matrix) - 1):
        if (np.diff(matrix[:, k]) == 1).all():
            fact = f"{layout.column(layout.features[k])} counts the rows like an index"
            if layout.header is None:
                raise InputError(f"{path}: {fact}; delete it, or add a header that names it")
            notes.append(
                f"Warning: {fact}, but is read as a feature; name it 'id' to leave it out."
            )
    return notes
