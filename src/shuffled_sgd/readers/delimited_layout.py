"""Where the data lies in a delimited text: its separator, title and header."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile, zip_longest

from shuffled_sgd.datasets.text_files import lines
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.readers.cells import COMMA_NUMBER, MISSING, UNIT, any_number, is_number, is_word
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.words import quote

Row = tuple[int, list[str]]  # a line's number, and its cells
_SAMPLE_ROWS = 50
_MOST_COLUMNS = 500_000  # pandas has a cost for each
_TYPICAL_ROWS = 5  # fewer do not show what a column is like
_HEADER_OR_DATA = (
    "this may be a header or data; pass ",
    Option("header"),
    " or ",
    Option("header", False),
)


class Layout:
    """What the options, the schema and the first rows show. Any `text` stands in for the file."""

    def __init__(self, how: Reading, schema: Schema | None, text: str | None) -> None:
        self.path, self.text, self.notes = how.path, text, list[Note]()
        columns = schema.columns if schema else ()
        self._known = {each.lower() for column in columns for each in column.categories or ()}
        self.encoding, self.marks = how.encoding, (how.marks or MISSING) - self._known
        self.separator = how.separator or _separator(self.lines())
        rows = self.sample = list(islice(self._rows(), _SAMPLE_ROWS))
        if not rows:
            raise InputError(f"{how.path}: the file is empty")
        if max(len(cells) for _, cells in rows) > _MOST_COLUMNS:
            raise InputError(
                f"{how.path}: has over {_MOST_COLUMNS:,} columns; save it as .npy or .npz"
            )
        widths = Counter(len(cells) for _, cells in rows if any(map(is_number, cells)))
        width = widths.most_common(1)[0][0] if widths else len(rows[-1][1])
        line = self._skip_titles(how, schema, width)  # the last one above the data
        self.width = max(_filled(cells[:width]) for _, cells in rows)
        if schema and schema.header is False:  # the last columns may be empty in these rows
            self.width = max(self.width, min(width, len(columns) + len(schema.spare)))
        named = self._has_header(how, schema) if how.header is None else how.header
        line = rows[0][0] if named else line
        self.header = self._header(*rows.pop(0), bool(how.header)) if named else None
        self.width = max(self.width, _filled(self.header or []))
        above = takewhile(lambda row: row[0] < rows[0][0], self._rows(empty=True))
        self.leading_empty_rows = sum(number > line for number, _ in above)

    def error(self, line: int, *fault: Part) -> InputError:
        return InputError(f"{self.path}, line {line}: ", *fault)

    def lines(self) -> Iterator[str]:
        return lines(self.path, self.encoding) if self.text is None else io.StringIO(self.text)

    def _rows(self, empty: bool = False) -> Iterator[Row]:
        """The rows with some text. With `empty`, also those with separators or quotes alone."""
        text, line = self.lines(), 1
        if self.separator == " ":
            text = (each.replace("\t", " ").strip() for each in text)
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True)
        try:
            for cells in reader:
                if any(stripped := list(map(str.strip, cells))) or (empty and cells):
                    yield line, stripped
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; is a quote open?") from None

    def data(self) -> Iterator[Row]:
        """The rows that hold a value. This is slow: it serves to find the place of a fault."""
        for line, cells in self._rows():
            if line >= self.sample[0][0] and not all(cell.lower() in self.marks for cell in cells):
                if len(cells) < self.width or any(cells[self.width :]):
                    fault = f"{len(cells)} cells where the table has {self.width}"
                    raise self.error(line, f"{fault}; mend the line, or pass ", Option("separator"))
                yield line, cells

    def check_rows(self) -> None:
        """Refuse the first row with too few or too many cells."""
        for _ in self.data():
            pass

    def place(self, row: int) -> str:
        return f"line {next(islice(self.data(), row, None))[0]}"

    def _skip_titles(self, how: Reading, schema: Schema | None, width: int) -> int:
        rows, line = self.sample, 0
        while len(rows) > 1 and _is_title(title := rows[0][1], width):
            below = [cells[0] for _, cells in rows[1:]]
            if len(title) == width and title[0] and not (schema and schema.header is not False):
                if title[0] in below or title[0].lower() in self._known:
                    break  # a row with gaps
                if schema and all(map(is_word, below)):
                    fault = "this may be a title or a row with gaps; delete it, or fill it with NA"
                    raise self.error(rows[0][0], fault)
            line = rows.pop(0)[0]
            split = all(COMMA_NUMBER.fullmatch(self.separator.join(row)) for _, row in rows)
            if split and len(title) == 1 and not how.separator:
                fault = "the comma may mark decimals or separate two columns; pass "
                raise self.error(rows[0][0], fault, Option("separator", ";"), " or ','")
            self.notes.append(Note(f"Skipped line {line}, {quote(title[0])}, as a title."))
        return line

    def _has_header(self, how: Reading, schema: Schema | None) -> bool:
        (line, cells), target = self.sample[0], how.target
        if schema and schema.header:
            return True
        given = how.marks or ()  # such a mark is neither a word nor a number
        first, *below = ([c * (c.lower() not in given) for c in row] for _, row in self.sample)
        columns = [(c[0], list(filter(None, c[1:]))) for c in zip_longest(first, *below) if c[0]]
        words = [each for each in columns if is_word(each[0]) or _has_lone_unit(*each)]
        numbers = [each for each in columns if is_number(each[0]) and not _has_lone_unit(*each)]
        new = [cell for cell, column in words if column and cell not in column]
        any_numbers_below = any(is_number(cell) for _, column in words for cell in column)
        # 0, 1, 2, ... is how pandas names columns that have no names.
        names = [cell for cell, _ in numbers]
        zero, one = (names == [str(k + first) for k in range(len(names))] for first in (0, 1))
        fractions = [any(not cell.lstrip("+-").isdigit() for cell in c) for _, c in numbers]
        counting = len(names) + len(new) > 2 and (zero or (one and any(fractions)))
        if schema and schema.header is False:  # only a row that is unlike any data is in doubt
            strange = words and not (numbers or self._known.intersection(map(str.lower, cells)))
            counting = counting and "header" not in schema.options
            if (
                (strange and (len(cells) > 1 or any_numbers_below))
                or counting
                or (zero and names and not cells[0])
            ):
                raise self.error(line, *_HEADER_OR_DATA)
            return False
        if not numbers and (target in new or any_numbers_below or not below):
            return True
        if target in new or (zero and len(names) > 1 and (not cells[0] or all(fractions))):
            fact = f"Took line {line} for the header; if it is data, pass "
            self.notes.append(Note(fact, Option("header", False), "."))
            return True
        heads_numbers = any(column and all(map(is_number, column)) for _, column in words)
        like_names = (counting and first not in below) or _look_like_names(numbers)
        if not numbers or heads_numbers or like_names:
            raise self.error(line, *_HEADER_OR_DATA)
        fact = f"There is no header; if line {line} is one, pass "
        self.notes.append(Note(fact, Option("header"), "."))
        return False

    def _header(self, line: int, names: list[str], given: bool) -> list[str]:
        if not self.sample:
            raise self.error(line, "there are no rows of data below this header")
        names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
        if len(names) >= self.width:
            return names
        # R writes no name above its row names.
        first = [cells[0] for _, cells in self.sample]
        r_names = all(is_word(cell) or cell == str(k) for k, cell in enumerate(first, 1))
        if len(names) + 1 == self.width and (given or (r_names and len(set(first)) == len(first))):
            return ["", *names]
        fault = f"the header has {len(names)} cells, but the rows have {self.width}"
        cure = Option("separator"), ", or ", Option("header"), " if they start with a name"
        raise self.error(line, f"{fault}; pass ", *cure)


def _separator(text: Iterator[str]) -> str:
    """Of the separators that split most of the first lines, the one that yields most numbers."""
    sample = list(islice(filter(str.strip, text), _SAMPLE_ROWS))
    bare = ["x".join(line.split('"')[::2]).strip(" \n") for line in sample]

    def numbers(separator: str) -> float:
        count = sum(is_number(cell) for line in bare for cell in line.split(separator, 20)[:20])
        return min(count, 0.5) if separator == " " else count  # text has spaces anyway

    # Commas lose a tie, because they may also mark decimals.
    common = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in bare) > len(bare)]
    return max(common, key=numbers, default=",")


def _filled(cells: list[str]) -> int:
    """The length without empty cells at the end."""
    return next((k for k in range(len(cells), 0, -1) if cells[k - 1]), 0)


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is a line of text, too short to be the header."""
    filled = [cell for cell in cells if cell]
    short = width > 1 and ((len(filled) == 1 and bool(cells[0])) or 2 * len(filled) < width)
    return (cells[0][:1] == "#" and len(cells) != width) or (short and all(map(is_word, filled)))


def _has_lone_unit(cell: str, below: list[str]) -> bool:
    """Whether it is like 25% above plain numbers, and so a name."""
    return bool(UNIT.search(cell) and below) and not any(map(UNIT.search, below))


def _look_like_names(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether a row's numbers run in order, like years or wavelengths, and are unlike the data."""
    head = [any_number(cell) or 0.0 for cell, _ in columns]
    if len(head) < 2 or sorted(set(head)) not in (head, head[::-1]):
        return False
    for name, (_, cells) in zip(head, columns, strict=True):
        data = [value for value in map(any_number, cells) if value is not None]
        if len(data) < _TYPICAL_ROWS:
            return False
        near = 4 * min(data) - 3 * max(data) <= name <= 4 * max(data) - 3 * min(data)
        if near and (not name.is_integer() or any(map(float.is_integer, data))):
            return False
    return True
