"""A column as numbers: their format and unit, and the cells that are no such numbers."""

import re
from collections import Counter
from math import isfinite, nan

import pandas as pd

from shuffled_sgd.inputs.label_coding import PADDED
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.columns import Cells
from shuffled_sgd.readers.identifiers import names_its_rows
from shuffled_sgd.readers.questions import Answer, Question, column_option
from shuffled_sgd.readers.schema import ColumnSchema
from shuffled_sgd.readers.table import without
from shuffled_sgd.words import class_name, listing, quote

_FEW_VALUES = 10
_MOST_MARKS = 20  # more different words are hardly marks of a missing value
# In 12 High St or 2WD the text is no unit. A unit stands beside several numbers, and a column
# has few units.
_NUMBERS_OF_A_UNIT, _MOST_UNITS = 3, 5
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+\+|\d+-\d+")  # such as 3+
_STARTS_WITH_FRACTION = re.compile(r"[<>≤≥~≈]?=? ?[-+]?\d+[.,]\d++(?![.,]\d)")  # 3.2±0.1, <0.5


class Numbers:
    """The cells of a column that are numbers, with or without a unit, and the `words` that are not.

    `trained` says how the training rows were read, if that is known already.
    """

    def __init__(self, column: Cells, trained: ColumnSchema | None = None) -> None:
        self.column = column
        self.table = column.table
        self.trained = trained
        self.decimal = column.decimal
        self.values = dict(column.plain)
        self.formatted: dict[str, cells.Quantity] = {}  # the values that are not plain numbers

        for text in column.others:
            if (value := cells.formatted_number(text, self.decimal)) is not None:
                unit = "".join(cells.SIGN.findall(text))
                self._add(text, value, cells.Quantity(text, unit, may_be_code=False))
        self.words = [text for text in column.others if text not in self.formatted]
        if trained is None or trained.unit:
            self._add_quantities()
        self.unit = self._main_unit()
        self.words = [word for word in self.words if not self._is_gap_with_unit(word)]

    def _add(self, text: str, value: float, quantity: cells.Quantity) -> None:
        self.formatted[text] = quantity
        if value not in self.table.how.missing_codes:
            self.values[text] = value

    def _add_quantities(self) -> None:
        """Take numbers such as 1.89kg out of the words."""
        found = {text: parts for text in self.words if (parts := cells.split_quantity(text))}
        units = {each.unit for each in found.values() if not each.may_be_code}
        if self.trained:
            units.add(self.trained.unit or "")
        found = {text: each for text, each in found.items() if each.unit in units}

        # A spreadsheet saves such cells as text, so their decimal mark may differ from the table's.
        shown = {cells.decimal_marks(each.digits) for each in found.values()} & {".", ","}
        if len(shown) == 1 and not self.table.how.decimal:
            self.decimal = shown.pop()
        for text, quantity in found.items():
            if (value := cells.as_number(quantity.digits, self.decimal)) is not None:
                self._add(text, value, quantity)
        self.words = [text for text in self.words if text not in self.formatted]

    def _main_unit(self) -> str:
        """Training's unit, or else the most common one. A currency may be left out or added."""
        if self.trained and self.trained.unit:
            return self.trained.unit
        counts = Counter(self._unit_of(text) for text, value in self.values.items() if value)
        units = sorted(counts, key=lambda unit: (-counts[unit], not unit))
        if units and units[0] and not (self.trained and self.trained.unit == ""):
            return units[0]
        others = [*units, *(each.unit for each in self.formatted.values())]
        return next(filter(cells.CURRENCY.fullmatch, others), "")

    def _unit_of(self, text: str) -> str:
        return self.formatted[text].unit if text in self.formatted else ""

    def _is_gap_with_unit(self, word: str) -> bool:
        """Whether it is like "null kg"."""
        if not self.unit:
            return False
        bare = word.removeprefix(self.unit.split()[0]).removesuffix(self.unit.split()[-1]).strip()
        return bool(bare) and bare.lower() in (self.table.how.marks or cells.MISSING)

    @property
    def are_whole(self) -> bool:
        return all(value.is_integer() or not isfinite(value) for value in self.values.values())

    @property
    def in_other_units(self) -> list[str]:
        """The numbers that lack the column's unit. Zero and an amount of money need none."""
        may_be_bare = bool(cells.CURRENCY.fullmatch(self.unit))
        odd = []
        for text, value in self.values.items():
            unit = self._unit_of(text)
            if unit != self.unit and (unit or (value and not may_be_bare)):
                odd.append(text)
        return odd

    @property
    def may_be_categories(self) -> bool:
        """Many numbers that mostly occur once, such as years or incomes, are no categories."""
        return len(self.values) <= _FEW_VALUES or not names_its_rows(self.column.names().dropna())

    def are_most_cells(self) -> bool:
        """Whether the column is mostly numbers: by its rows, or by its distinct values."""
        # Cells without a letter or a digit, such as - and *, count for neither side.
        texts = [*self.values, *filter(_LETTER_OR_DIGIT.search, self.words)]
        if not texts:
            return not self.words  # an empty column counts as numbers; one of symbols does not
        if all(text in self.column.plain or _has_number_form(text) for text in texts):
            return True
        words_are_bands = self.words and all(map(_BAND.fullmatch, self.words))
        if words_are_bands and self.are_whole and len(self.values) <= _FEW_VALUES:
            return False  # 1, 2 and 3+ can only be categories
        numbers = self._like_numbers()
        if len(numbers) < 2:
            return False
        if 2 * len(numbers) > len(texts):
            return True
        return 2 * self.column.rows(numbers).sum() > self.column.rows(texts).sum()

    def _like_numbers(self) -> list[str]:
        """The cells that are meant as numbers, even if they cannot be read. 007 is a code."""
        counts = Counter(each.unit for each in self.formatted.values())
        units = {unit for unit, n in counts.most_common(_MOST_UNITS) if n >= _NUMBERS_OF_A_UNIT}

        def is_like_number(text: str) -> bool:
            if text in self.column.plain:
                return not PADDED.fullmatch(text) and text.lower() not in cells.TRUTH
            if text in self.values:
                unit = self._unit_of(text)
                if unit in units or (unit == self.unit and not self.values[text].is_integer()):
                    return True
            return _has_number_form(text) or bool(_STARTS_WITH_FRACTION.match(text))

        return list(filter(is_like_number, [*self.values, *self.words]))

    @property
    def _grouped(self) -> list[str]:
        """The numbers that separate their thousands with a point or a comma."""
        mark = cells.OTHER_MARK[self.decimal]
        return [text for text, each in self.formatted.items() if mark in each.digits]

    def schema(self) -> ColumnSchema:
        grouped = bool(self._grouped or self.table.how.decimal)
        return ColumnSchema(self.column.name, unit=self.unit, grouped=grouped)

    def floats(self, for_words: float = nan) -> pd.Series:
        """Each row's number, with NaN for a gap or a number in another unit."""
        values = self.values | dict.fromkeys(self.words, for_words)
        values |= dict.fromkeys(self.in_other_units, nan)
        return self.column.each(lambda text: values.get(text, nan), nan, float)

    def notes(self) -> list[Note]:
        """An example of how the formatted numbers were read."""
        examples = [text for text in (*self._grouped, *self.formatted) if text in self.values]
        if not examples:
            return []
        example = f"{quote(examples[0])} is {class_name(self.values[examples[0]])}"
        return [Note(f"Column {quote(self.column.name)} holds formatted numbers: {example}.")]

    def word_questions(self) -> list[Question]:
        """About the words, which are numbers with the other decimal mark, or else text."""
        other_mark = [word for word in self.words if _has_number_form(_digits_of(word))]
        words = without(self.words, other_mark)
        questions = []
        if other_mark:
            questions.append(self._other_mark_question(other_mark[0]))
        if words:
            verb = "is" if len(words) == 1 else "are"
            fault = f"{listing(words, _MOST_MARKS)} {verb} text among numbers"
            questions.append(self._question(words, fault, self._answers(words)))
        return questions

    def format_questions(self) -> list[Question]:
        """About numbers whose decimal mark is in doubt, or that have another unit."""
        questions = []
        if doubtful := self._with_doubtful_mark():
            mark = "comma" if "," in self.formatted[doubtful].digits else "point"
            fault = f"{quote(doubtful)} has a {mark} that may mark decimals or thousands"
            answers = [
                Answer(f"if the decimal mark is {mark!r}", Option("decimal", mark))
                for mark in (self.decimal, cells.OTHER_MARK[self.decimal])
            ]
            questions.append(self._question([doubtful], fault, answers))
        if odd := self.in_other_units:
            is_recorded = self.trained and self.trained.unit == self.unit
            others = "training rows" if is_recorded else "other cells"
            unit = {"": "no unit or percent sign", "%": "a percent sign"}.get(self.unit)
            fault = (
                f"{quote(odd[0])} has another unit than the {others}, which have"
                f" {unit or f'the unit {self.unit!r}'}; write them all in one way"
            )
            questions.append(self._question(odd[:1], fault, self._answers(odd)))
        return questions

    def _question(self, texts: list[str], fault: str, answers: list[Answer]) -> Question:
        return Question(self.table.cell(self.column.rows(texts)), fault, answers)

    def _other_mark_question(self, word: str) -> Question:
        fault = (
            f"{quote(word)} is no number if the decimal mark is {self.decimal!r};"
            " use one mark in the whole table"
        )
        other = cells.OTHER_MARK[self.decimal]
        answers = [Answer(f"if that is {other!r}", Option("decimal", other))]
        if self.table.shows_decimal:  # so the other mark would make other cells unreadable
            answers = [*self._leaving_out(), *answers]
        return self._question([word], fault, answers)

    def _with_doubtful_mark(self) -> str | None:
        """A number like 1,200, if nothing shows which mark separates its thousands."""
        table = self.table
        marks = {text: cells.decimal_marks(each.digits) for text, each in self.formatted.items()}
        if table.how.decimal:
            return None
        if (grouped := self._grouped) and all(len(marks[text]) == 2 for text in grouped):
            # Among 1.5 and 0.25, the comma of 1,125 may be a typing error.
            is_shown = table.shows_decimal and self.are_whole and cells.is_number(grouped[0])
            is_known = self.trained and self.trained.grouped and table.decimal
            return None if is_shown or is_known else grouped[0]
        # 1.200 kg is 1.2 kg where points mark the table's decimals, or commas separate its cells.
        is_shown = any(len(each) == 1 for each in marks.values())
        if is_shown or table.decimal or table.separator in (",", None):
            return None
        return next((text for text, each in self.formatted.items() if "." in each.digits), None)

    def _answers(self, faulty: list[str]) -> list[Answer]:
        """The options that settle these cells, the likeliest first."""
        as_gaps = []
        can_be_listed = len(faulty) <= _MOST_MARKS and not any("," in text for text in faulty)
        if can_be_listed and faulty[0] in self.words:
            which = "it marks a missing value" if len(faulty) == 1 else "they mark missing values"
            as_gaps.append(Answer(f"if {which}", Option("na", ",".join(faulty))))
        if self.trained:
            return as_gaps

        others = self._leaving_out()
        if self.may_be_categories:
            keep = column_option("keep", self.table, self.column.name)
            others.insert(0, Answer("if the column holds categories", keep))
        if len(self.values) > _FEW_VALUES:
            others.reverse()
        # A cell with a digit is more likely a mistyped number, unless it is like #DIV/0!.
        has_digits = any(re.search(r"\d", text) and text[0] != "#" for text in faulty)
        return [*others, *as_gaps] if has_digits else [*as_gaps, *others]

    def _leaving_out(self) -> list[Answer]:
        """`drop`, which takes neither the labels nor a trained model's feature."""
        name = self.column.name
        if self.trained or name == self.table.target:
            return []
        return [Answer("to leave it out", column_option("drop", self.table, name))]


def _has_number_form(word: str) -> bool:
    """Whether it is a number with either decimal mark. 10.100.200.100 is an address."""
    return cells.is_number(word) and word.count(".") < 3 and word.lower() not in cells.TRUTH


def _digits_of(word: str) -> str:
    """The word without any unit."""
    quantity = cells.split_quantity(word)
    return quantity.digits if quantity and not quantity.may_be_code else word
