"""Where the data lies in a delimited text file: separator, title, header and columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shuffled_sgd.data.labels import MISSING, number
from shuffled_sgd.data.text import lines, listing, quote
from shuffled_sgd.errors import InputError

# Commas come late because they may also mark decimals.
_SEPARATORS = "\t;|, "
_SAMPLE_ROWS = 50
_TYPICAL_ROWS = 5  # fewer do not show what a column is like
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|id|index|idx|row|#", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int  # of the data
    width: int
    header: list[str] | None
    features: list[int]
    target: int | None
    index: list[int]
    blank: list[int]
    notes: tuple[str, ...]

    def column(self, k: int) -> str:
        """Column k, for a message."""
        return f"column {quote(self.header[k]) if self.header and self.header[k] else k + 1}"


def rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    text = lines(path)
    if separator == " ":
        text = (line.strip() for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; is a quote open?") from None


def find_layout(path: Path, target: str | None, no_target: bool) -> Layout:
    """Work out the layout from the first rows."""
    separator = _separator(path)
    sample = [
        Row(line, [cell.strip() for cell in cells])
        for line, cells in islice(rows(path, separator), _SAMPLE_ROWS)
    ]
    if not sample:
        raise InputError(f"{path}: the file is empty")
    widths = Counter(len(row.cells) for row in sample if any(map(_is_number, row.cells)))
    width = widths.most_common(1)[0][0] if widths else len(sample[-1].cells)

    notes = []
    while len(sample) > 1 and _is_title(sample[0].cells, width):
        title = sample.pop(0)
        if separator == "," and len(title.cells) == 1 and _are_split_decimals(sample):
            raise InputError(
                f"{path}, line {sample[0].line}: the comma may mark decimals or separate two"
                " columns; use decimal points, or name both columns"
            )
        notes.append(f"Skipped line {title.line}, {quote(title.cells[0])}, as a title.")
    header = None
    if _is_header(path, sample, target):
        line, header = sample.pop(0)
        header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
        if not sample:
            raise InputError(f"{path}: there are no rows of numbers below line {line}")
        if any(header[width:]) or len(header) < width - _trailing_blanks(sample):
            raise InputError(
                f"{path}, line {sample[0].line}: the rows have {width} cells, but the header on"
                f" line {line} has {len(header)}"
            )
        header = (header + [""] * width)[:width]
        if any(map(_is_number, header)):
            notes.append(f"Took line {line} for the header.")
    else:
        notes.append("There is no header.")

    named = {k for k, name in enumerate(header or []) if name}
    filled = {k for row in sample for k, cell in enumerate(row.cells[:width]) if cell}
    features = sorted(named | filled)
    blank = sorted(set(range(width)) - named - filled)
    if target is None and not no_target:
        choice = listing([header[k] for k in sorted(named)]) if header else f"1 to {width}"
        raise InputError(
            f"{path}: name the column of labels with --target ({choice}), or pass --no-target"
            " (in a config file: target, no_target)"
        )
    chosen = None if target is None else _find_target(path, target, header, width)
    # Only at the left edge does the lack of a name mark an index.
    edge = min(named, default=0) if header and not header[features[0]] else 0
    index = [
        k
        for k in features
        if header and k != chosen and (k < edge or INDEX_NAME.fullmatch(header[k]))
    ]
    notes += [
        f"Left out column {k + 1} ({quote(header[k])}) as a row index." for k in index if header
    ]
    features = [k for k in features if k != chosen and k not in index]
    if not features:
        raise InputError(f"{path}: there is no column of features")
    return Layout(
        separator, sample[0].line, width, header, features, chosen, index, blank, tuple(notes)
    )


def _separator(path: Path) -> str:
    """The first separator that splits most of the first lines."""
    sample = list(islice(filter(str.strip, lines(path)), _SAMPLE_ROWS))
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in sample]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in unquoted) > len(sample):
            return separator
    return ","


def _is_number(cell: str) -> bool:
    return number(cell.replace(",", ".")) is not None


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_number(cell) and cell.lower() not in MISSING


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is a line of text, too short to be the header."""
    if cells[0].startswith("#") and len(cells) != width:
        return True
    filled = [cell for cell in cells if cell]
    if width == 1 or not all(map(_is_word, filled)):
        return False
    return (len(filled) == 1 and bool(cells[0])) or 2 * len(filled) < width


def _is_header(path: Path, sample: list[Row], target: str | None) -> bool:
    line, cells = sample[0]
    below = [row.cells for row in sample[1:]]
    numbers = [cell for cell in cells if _is_number(cell)]
    if not numbers:
        return any(map(_is_word, cells))
    if target in cells and _is_word(target) and not any(target in row for row in below):
        return True
    if len(numbers) < 2:
        return False
    if numbers != [str(k) for k in range(len(numbers))]:
        if _look_like_names(cells, below):
            raise InputError(
                f"{path}, line {line}: these numbers may be a header or data; start the file with"
                " a header of names that are not numbers"
            )
        return False
    # 0, 1, 2, ... is how pandas names columns that have no names.
    columns = [cells.index(cell) for cell in numbers]
    fractions = (
        any(not row[k].lstrip("+-").isdigit() for row in below if k < len(row)) for k in columns
    )
    if not cells[0] or all(fractions):
        return True
    if len(numbers) > 2 and cells not in below:
        raise InputError(
            f"{path}, line {line}: 0, 1, 2, ... may be a header or data; start the file with a"
            " header of names"
        )
    return False


def _look_like_names(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row's numbers run in order, like years or wavelengths, and are unlike the data."""
    columns = [k for k, cell in enumerate(cells) if _is_number(cell)]
    complete = [row for row in below if all(k < len(row) and _is_number(row[k]) for k in columns)]
    if len(complete) < _TYPICAL_ROWS:
        return False
    head, *rest = ([float(row[k].replace(",", ".")) for k in columns] for row in [cells, *complete])
    if sorted(set(head)) not in (head, head[::-1]):
        return False
    for value, column in zip(head, zip(*rest, strict=True), strict=True):
        low, high = min(column), max(column)
        far = not low - 3 * (high - low) <= value <= high + 3 * (high - low)
        if not far and not (value.is_integer() and not any(x.is_integer() for x in column)):
            return False
    return True


def _are_split_decimals(sample: list[Row]) -> bool:
    return all(re.fullmatch(r"[-+]?\d+,\d+", ",".join(row.cells)) for row in sample)


def _trailing_blanks(sample: list[Row]) -> int:
    """How many empty cells end every row."""
    return min(next(k for k, cell in enumerate(reversed(row.cells)) if cell) for row in sample)


def _find_target(path: Path, target: str, header: list[str] | None, width: int) -> int:
    """The column with that name, else with that name in any case, else with that number."""
    names = header or []
    matches = [k for k, name in enumerate(names) if name == target.strip()] or [
        k for k, name in enumerate(names) if name.casefold() == target.strip().casefold()
    ]
    if len(matches) > 1:
        raise InputError(f"{path}: {len(matches)} columns are named {quote(target)}")
    if matches:
        return matches[0]
    if target.isdecimal() and 1 <= int(target) <= width:
        return int(target) - 1
    choice = f"one of {listing(names)} or" if header else "as there is no header, give"
    raise InputError(
        f"{path}: no column {quote(target)} for the target; {choice} a number from 1 to {width}"
    )
