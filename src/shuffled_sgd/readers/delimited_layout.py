"""Where the data lies in a delimited text: its separator, title and header."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from shuffled_sgd.datasets.text_files import lines
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.readers.cells import COMMA_NUMBER, MISSING, SIGN, any_number, is_number, is_word
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.words import quote

_SAMPLE_ROWS = 50
_MOST_COLUMNS = 500_000  # pandas has a cost for each
_TYPICAL_ROWS = 5  # fewer do not show what a column is like
_HEADER_OR_DATA = (
    "this may be a header or data; pass ",
    Option("header"),
    " or ",
    Option("header", False),
)


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Column(NamedTuple):
    """A column of the sample, without its empty cells."""

    first: str
    below: list[str]


class Layout:
    """What the options, the schema and the first rows show. Any `text` stands in for the file."""

    def __init__(self, how: Reading, schema: Schema | None, text: str | None) -> None:
        self.path = how.path
        self.text = text
        self.encoding = how.encoding
        self.notes: list[Note] = []
        columns = schema.columns if schema else ()
        self._categories = {each.lower() for column in columns for each in column.categories or ()}
        self.marks = (how.marks or MISSING) - self._categories
        self.separator = how.separator or _separator(self.lines())

        # The first rows. Titles and the header are taken off it below.
        self.sample = list(islice(self._rows(), _SAMPLE_ROWS))
        usual_width = self._usual_width()
        last_line_above = self._skip_titles(how, schema, usual_width)
        self.width = max(_filled(row.cells[:usual_width]) for row in self.sample)
        if schema and schema.header is False:  # the last columns may be empty in these rows
            self.width = max(self.width, min(usual_width, len(columns) + len(schema.spare)))

        self.header = None
        if self._has_header(how, schema) if how.header is None else how.header:
            last_line_above, names = self.sample.pop(0)
            self.header = self._header(last_line_above, names, given=bool(how.header))
            self.width = max(self.width, _filled(self.header))
        self.first_row = (self.sample[0].cells + [""] * self.width)[: self.width]
        self.leading_empty_rows = self._empty_rows_after(last_line_above)
        self._lines: list[int] = []  # of the rows of data that `place` has read so far

    def _usual_width(self) -> int:
        """The most common number of cells in the sample's rows with numbers."""
        if not self.sample:
            raise InputError(f"{self.path}: the file is empty")
        if max(len(row.cells) for row in self.sample) > _MOST_COLUMNS:
            fault = f"has over {_MOST_COLUMNS:,} columns; save it as .npy or .npz"
            raise InputError(f"{self.path}: {fault}")
        widths = Counter(len(row.cells) for row in self.sample if any(map(is_number, row.cells)))
        return widths.most_common(1)[0][0] if widths else len(self.sample[-1].cells)

    def _empty_rows_after(self, line: int) -> int:
        """Those between this line and the data. A blank line counts below a lone column's name."""
        above = takewhile(lambda row: row.line < self.sample[0].line, self._raw_rows())
        blank_is_row = self.width == 1 and self.header is not None
        return sum(row.line > line and bool(row.cells or blank_is_row) for row in above)

    def error(self, line: int, *fault: Part) -> InputError:
        return InputError(f"{self.path}, line {line}: ", *fault)

    def lines(self) -> Iterator[str]:
        return lines(self.path, self.encoding) if self.text is None else io.StringIO(self.text)

    def _raw_rows(self) -> Iterator[Row]:
        """Every row, even an empty one, with the number of the line on which it starts."""
        text = self.lines()
        if self.separator == " ":
            text = (each.replace("\t", " ").strip() for each in text)
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                yield Row(line, cells)
                line = reader.line_num + 1  # a quoted cell may span several lines
        except csv.Error as error:
            raise self.error(line, f"{error}; is a quote open?") from None

    def _rows(self) -> Iterator[Row]:
        """The rows with some text."""
        for line, cells in self._raw_rows():
            if any(stripped := list(map(str.strip, cells))):
                yield Row(line, stripped)

    def _is_data(self, row: Row) -> bool:
        """Whether it lies below the header and holds a value. It is refused if it does not fit."""
        line, cells = row
        if line < self.sample[0].line or all(c.strip().lower() in self.marks for c in cells):
            return False
        if len(cells) < self.width or "".join(cells[self.width :]).strip():
            fault = f"{len(cells)} cells where the table has {self.width}"
            raise self.error(line, f"{fault}; mend the line, or pass ", Option("separator"))
        return True

    def data(self) -> Iterator[Row]:
        """The rows that hold a value. This is slow: it serves to find the place of a fault."""
        return filter(self._is_data, self._rows())

    def may_have_long_rows(self) -> bool:
        """A quick count of separators, which spares most files the slower `check_rows`."""
        for line in islice(self.lines(), self.sample[0].line - 1, None):
            count = len(line.split()) if self.separator == " " else line.count(self.separator) + 1
            if count > self.width or ('"' in line and line.count('"') % 2):
                return True
        return False

    def check_rows(self) -> None:
        """Refuse the first row with too few or too many cells."""
        for row in self._raw_rows():
            if len(row.cells) != self.width:
                self._is_data(row)

    def trailing_blank_lines(self) -> int:
        count = 0
        for line in self.lines():
            count = 0 if line.strip() else count + 1
        return count

    def place(self, row: int) -> str:
        """The line of a row of data. A refusal may name many, so the lines are remembered."""
        if row >= len(self._lines):
            self._lines = [each.line for each in islice(self.data(), 2 * row + 1)]
        return f"line {self._lines[row]}"

    def marks_in(self, columns: list[int]) -> set[str]:
        """The marks of a missing value in these columns, as the file spells them."""
        cells = (row.cells[k] for row in self.data() for k in columns)
        return {cell for cell in cells if cell.lower() in self.marks}

    def _skip_titles(self, how: Reading, schema: Schema | None, width: int) -> int:
        """Take any titles off the sample, and return the last one's line."""
        rows, line = self.sample, 0
        has_one_column = _filled(rows[-1].cells) == 1
        if has_one_column and schema and schema.header and len(schema.columns) == 1:
            # In a table of one column, only the feature's name tells the header from a title.
            first_cells = [row.cells[0].casefold() for row in rows]
            if (name := schema.columns[0].name.casefold()) in first_cells:
                del rows[: first_cells.index(name)]
                return rows[0].line - 1
        may_lack_header = not schema or schema.header is False
        while len(rows) > 1 and _is_title(title := rows[0].cells, width):
            below = [row.cells[0] for row in rows[1:]]
            if len(title) == width and title[0] and may_lack_header:
                if title[0] in below or title[0].lower() in self._categories:
                    break  # a row with gaps
                if schema and all(map(is_word, below)):
                    fault = "this may be a title or a row with gaps; delete it, or fill it with NA"
                    raise self.error(rows[0].line, fault)
            line = rows.pop(0).line
            joined = (self.separator.join(row.cells) for row in rows)
            if len(title) == 1 and not how.separator and all(map(COMMA_NUMBER.fullmatch, joined)):
                fault = "the comma may mark decimals or separate two columns; pass "
                raise self.error(rows[0].line, fault, Option("separator", ";"), " or ','")
            self.notes.append(Note(f"Skipped line {line}, {quote(title[0])}, as a title."))
        return line

    def _has_header(self, how: Reading, schema: Schema | None) -> bool:
        """Whether the sample's first row holds names. If that is in doubt, it is refused."""
        if schema and schema.header:
            return True
        line, cells = self.sample[0]
        marks = how.marks or ()  # these are neither words nor numbers
        first, *below = (
            ["" if cell.lower() in marks else cell for cell in row.cells] for row in self.sample
        )
        columns = [
            _Column(top, list(filter(None, rest)))
            for top, *rest in zip_longest(first, *below)
            if top
        ]
        # The columns that start with a word, and those that start with a number.
        words = [each for each in columns if is_word(each.first) or _has_lone_unit(each)]
        numbers = [each for each in columns if is_number(each.first) and not _has_lone_unit(each)]
        lone_words = [each.first for each in words if each.below and each.first not in each.below]
        word_above_a_number = any(is_number(cell) for each in words for cell in each.below)

        # 0, 1, 2, ... is how pandas names columns that have no names.
        names = [each.first for each in numbers]
        from_zero = names == [str(k) for k in range(len(names))]
        from_one = names == [str(k + 1) for k in range(len(names))]
        has_fractions = [any(not c.lstrip("+-").isdigit() for c in each.below) for each in numbers]
        counts_up = from_zero or (from_one and any(has_fractions))
        counts_up = counts_up and len(names) + len(lone_words) > 2

        if schema and schema.header is False:  # only a row that is unlike any data is in doubt
            is_known = self._categories.intersection(map(str.lower, cells))
            only_new_words = words and not numbers and not is_known
            if (
                (only_new_words and (len(cells) > 1 or word_above_a_number))
                or (counts_up and "header" not in schema.options)
                or (from_zero and names and not cells[0])
            ):
                raise self.error(line, *_HEADER_OR_DATA)
            return False

        names_target = how.target in lone_words
        if not numbers and (names_target or word_above_a_number or not below):
            return True
        is_from_pandas = from_zero and len(names) > 1 and (not cells[0] or all(has_fractions))
        if names_target or is_from_pandas:
            fact = f"Took line {line} for the header; if it is data, pass "
            self.notes.append(Note(fact, Option("header", False), "."))
            return True
        heads_numbers = any(each.below and all(map(is_number, each.below)) for each in words)
        like_names = (counts_up and first not in below) or _look_like_names(numbers)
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
    # An x takes the place of each quoted text, whose separators do not count.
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


def _has_lone_unit(column: _Column) -> bool:
    """Whether it starts with the likes of 25% above plain numbers, and so with a name."""
    return bool(SIGN.search(column.first) and column.below) and not any(
        map(SIGN.search, column.below)
    )


def _look_like_names(columns: list[_Column]) -> bool:
    """Whether a row's numbers run in order, like years or wavelengths, and are unlike the data."""
    head = [any_number(column.first) or 0.0 for column in columns]
    if len(head) < 2 or sorted(set(head)) not in (head, head[::-1]):
        return False
    for name, column in zip(head, columns, strict=True):
        data = [value for value in map(any_number, column.below) if value is not None]
        if len(data) < _TYPICAL_ROWS:
            return False
        margin = 3 * (max(data) - min(data))
        is_near = min(data) - margin <= name <= max(data) + margin
        if is_near and (not name.is_integer() or any(map(float.is_integer, data))):
            return False
    return True
