"""One column of a table: what the training rows show it to be, and its cells read as that."""

import re
from collections.abc import Callable, Collection
from math import isfinite, isnan, nan
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.messages import Note, Option, Part
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.schema import Column
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import class_name, listing, number, quote

GAP, UNSEEN = -1, -2  # in the place of a category's number
_FEW = 10  # as few values as these, such as 36 months and 60 months, may well be categories
_RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+\+|\d+-\d+")
_MEASURE = re.compile(r"([A-Z]{3}) -?\d[\d.,]*|-?\d[\d.,]* (\D+)")
_PANDAS_GAPS = {*cells.USUAL_MARKS, "n/a", "None"}  # `pandas.read_csv` turns them into NaN


class Cells:
    """The distinct cells of a column, each parsed once."""

    def __init__(self, table: Table, name: str, truth: dict[str, float] = cells.TRUTH) -> None:
        self.table, self.name, self.decimal = table, name, table.decimal or "."
        self._codes, distinct = pd.factorize(table.frame[name])
        self._texts = [class_name(c) if isinstance(c, float) else str(c).strip() for c in distinct]
        marks, codes = table.how.marks or cells.MISSING, table.how.missing_codes
        self.values: dict[str, Any] = {}  # a plain number, NaN if missing, or else the text
        for text, cell in zip(self._texts, distinct, strict=True):
            mark = "." if isinstance(cell, float) else self.decimal
            value = cells.cell_value(text, mark, marks, truth)
            self.values[text] = nan if value in codes else value
        texts = [text for text, value in self.values.items() if isinstance(value, str)]
        shown = {text: cells.formatted_number(text, self.decimal) for text in texts}
        self.formatted = {text: value for text, value in shown.items() if value is not None}
        self.words = [text for text in texts if text not in self.formatted]
        self.plain = {t: v for t, v in self.values.items() if t not in shown and not isnan(v)}
        self.numbers = self.plain | self.formatted
        self.units = {unit: text for text in self.formatted for unit in cells.UNIT.findall(text)}
        self.grouped = [text for text in self.formatted if cells.OTHER_MARK[self.decimal] in text]
        self.whole = all(v.is_integer() or not isfinite(v) for v in self.numbers.values())

    def each(self, function: Callable[[str], Any], empty: Any, dtype: Any = None) -> pd.Series:
        values = np.array([*map(function, self._texts), empty], dtype)[self._codes]
        return pd.Series(values, self.table.frame.index, values.dtype, self.name)

    def rows(self, texts: Collection[str]) -> pd.Series:
        return self.each(set(texts).__contains__, False)

    def error(self, texts: Collection[str], *fault: Part) -> InputError:
        return InputError(f"{self.table.where(self.rows(texts))}: ", *fault)

    def as_column(self) -> Column:
        """The record of a column of numbers."""
        grouped = bool(self.grouped or self.table.how.decimal)
        return Column(self.name, unit=next(iter(self.units), ""), grouped=grouped)

    def are_categories(self, labels: bool = False) -> bool:
        """Whether the words make it a column of text, or are faults in a column of numbers."""
        names = [word for word in self.words if re.search(r"[^\W_]", word)]  # not - or .
        count = len(set(self.numbers.values()))
        if len(names) > max(_FEW, count / 10 if self.whole else count):  # such as tickets
            return not all(map(_has_other_decimal, names))
        if any(map(_has_other_decimal, self.words)):
            return False
        coded = count <= _FEW and all(re.search(r"\d", word) for word in self.words)  # 1, 2, 3+
        no_slip = self.rows(names).sum() > 1 or any(map(_RANGE.fullmatch, names))
        few = coded or count <= max(len(names), 0 if labels else 2)
        return not count or (self.whole and no_slip and few)

    def measure(self) -> str | None:
        """The text beside the number, as in 1.5 kg or CHF 20, if many cells all have the same."""
        matches = map(_MEASURE.fullmatch, self.words)
        units = {match and (match[1] or match[2]) for match in matches}
        return units.pop() if len(units) == 1 and len(self.words) > _FEW else None

    def texts(self) -> pd.Series:
        """The cells as names of categories or classes, with None for a gap."""
        return self.each(self._name, None, object)

    def _name(self, text: str) -> str | None:
        if text in self.plain:
            return class_name(text.replace(",", "."))
        is_word = text.lower() in cells.AMBIGUOUS_MARKS and self.words and not self.table.how.na
        return normalize("NFC", text) if is_word or isinstance(self.values[text], str) else None

    def floats(self, trained: Column | None = None, lenient: bool = False) -> pd.Series:
        """The cells as numbers. If `lenient`, a word becomes infinity, and costs only its row."""
        if self.words:
            error = self.error(self.words[:1], *self._text_among_numbers(trained is None))
            if not lenient:
                raise error
            self.table.notes.append(Note(*error.args, ".", is_warning=True))
        self._check_format(trained)
        if trained and self.formatted:
            text = (self.grouped or list(self.formatted))[0]
            example = f"{quote(text)} is {class_name(self.formatted[text])}"
            self.table.say(f"Column {quote(self.name)} holds formatted numbers: {example}.")
        values = self.numbers | dict.fromkeys(self.words, np.inf)
        return self.each(lambda text: values.get(text, nan), nan, float)

    def _check_format(self, trained: Column | None) -> None:
        table = self.table
        if self.grouped and all(len(cells.decimal_marks(text)) == 2 for text in self.grouped):
            # Among 1.5 and 0.25, the comma of 1,125 may be a slip of the pen.
            plain = table.shows_decimal and self.whole
            if not (table.how.decimal or plain or (trained and trained.grouped and table.decimal)):
                mark = "comma" if self.decimal == "." else "point"
                fault = f"{quote(self.grouped[0])} has a {mark} that may mark decimals or thousands"
                raise self.error(self.grouped[:1], f"{fault}; pass ", Option("decimal"))
        # A currency sign may come and go. A percent sign changes the number.
        expected = trained.unit if trained else None
        unit = expected or next(iter(self.units), "")
        unit = "" if expected == "" and unit == "%" else unit
        lacking = [t for t, value in self.numbers.items() if value and "%" not in t]
        odd = [text for sign, text in self.units.items() if sign != unit] + lacking * (unit == "%")
        if odd:
            signs = {"": "no percent sign", "%": "a percent sign"}.get(unit, f"the sign {unit}")
            others = "training rows" if unit == expected else "other cells"
            fault = f"{quote(odd[0])} has another unit than the {others}, which have {signs}"
            raise self.error(odd[:1], f"{fault}; write them all in one way")

    def _text_among_numbers(self, training: bool) -> tuple[Part, ...]:
        word = self.words[0]
        if cells.is_number(word):
            fault = f"{quote(word)} is no number if the decimal mark is {self.decimal!r}"
            other = Option("decimal", cells.OTHER_MARK[self.decimal])
            return f"{fault}; use one mark in the whole table, or pass ", other
        fault = f"{quote(word)} is text among numbers; if it marks a missing value, pass "
        keep = ("; if the column holds categories, ", Option("keep", self.name)) * training
        return fault, Option("na", ",".join([*filter(None, self.table.how.na), word])), *keep

    def category_numbers(self, trained: Column, strict: bool) -> pd.Series:
        """Each row's place in `trained.categories`. Only `strict` matches other spellings too."""
        known = {text: k for k, text in enumerate(trained.categories or ())}
        places = {t: known[name] for t in self.values if (name := self._name(t) or t) in known}
        alike: dict[object, list[str]] = {}
        for text in known if len(places) < len(self.values) else ():
            alike.setdefault(cells.likeness(text, ".", strict), []).append(text)
        for text in [text for text in self.values if text not in places]:
            found = alike.get(cells.likeness(text, self.decimal, strict), [])
            if len(found) > 1 and self.table.how.labels == "unread" and not trained.has_rare:
                fault = f"{quote(text)} could be any of the training categories {listing(found)}"
                raise self.error([text], f"{fault}; spell it as one of them")
            is_gap = self.values[text] != self.values[text]
            places[text] = known[found[0]] if len(found) == 1 else GAP if is_gap else UNSEEN
        if strict and UNSEEN in places.values():
            places |= self._same_dates([t for t, k in places.items() if k != GAP], list(known))
        numbers = self.each(places.__getitem__, GAP, np.int32)
        if strict and self.table.how.labels == "unread":
            self._check_kind(numbers, list(known))
        if unseen := [text for text, k in places.items() if k == UNSEEN and not trained.has_rare]:
            fact = f"column {quote(self.name)} has categories unseen in training: {listing(unseen)}"
            note = Note(f"{fact}. They get 0 in all of its one-hot columns.", is_warning=True)
            self.table.notes.append(note)
        return numbers

    def _same_dates(self, texts: list[str], known: list[str]) -> dict[str, int]:
        """The places of dates that training wrote in another form."""
        new, old = cells.date_readings(texts), cells.date_readings(known)
        alike = re.sub(r"\w", "", texts[0]) == re.sub(r"\w", "", known[0])
        pairs = [(new[form], old[form]) for form in new if alike and form in old]
        matches = set()
        for dates, trained in pairs or [(a, b) for a in new.values() for b in old.values()]:
            places = {date: k for k, date in enumerate(trained)}
            matches.add(tuple(places.get(date, UNSEEN) for date in dates))
        matches = {each for each in matches if UNSEEN not in each} or matches
        if len(matches) > 1:
            fault = f"day and month are in doubt between {quote(texts[0])} and {quote(known[0])}"
            raise self.error(texts[:1], f"{fault} of training; write the dates as training did")
        return dict(zip(texts, matches.pop(), strict=True)) if matches else {}

    def _check_kind(self, numbers: pd.Series, known: list[str]) -> None:
        if self.numbers and numbers.max() < 0 and not any(map(cells.is_number, known)):
            raise self.error(self.numbers, f"holds numbers, but training had {listing(known)}")
        lost = sorted(_PANDAS_GAPS.intersection(known).difference(self.values))
        if lost and self.table.separator is None and (numbers == GAP).any():
            raise InputError(
                f"{self.table.where(numbers == GAP)}: this gap may be the category {lost[0]!r},"
                " which pandas loses unless it reads with keep_default_na=False"
            )

    def are_class_names(self) -> bool:
        """Whether labels must stay text: words, 5%, sets like 1,2, or spellings like 007."""
        role, count = self.table.how.labels, len(self.numbers)
        if self.words:
            are_sets = all(cells.is_label_set(w) and number(w) is None for w in self.words)
            return are_sets or ((role != "numbers" or not count) and self.are_categories(True))
        if role == "numbers" or (role is None and count > FEW_CLASSES):
            return False
        if self.formatted:
            return not self.plain or all(map(cells.is_label_set, self.formatted))
        names = {self._name(text): value for text, value in self.plain.items()}
        measured = role is None and not self.whole and 2 < len(names) == len({*names.values()})
        return not measured and any(name != class_name(value) for name, value in names.items())


def labels_of(table: Table, target: Column, trained: bool = False) -> pd.Series:
    """Floats or texts, with NaN or None for a gap. `trained` also checks the target's format."""
    if target.categories is not None:
        return Cells(table, target.name, truth={}).texts()
    if table.holds_floats(target.name) and target.unit != "%":
        labels = table.frame[target.name].astype(float)
    else:
        labels = Cells(table, target.name, truth={}).floats(target if trained else None)
    if np.isinf(labels).any():
        raise InputError(f"{table.where(np.isinf(labels))}: the label is not finite")
    return labels


def as_matrix(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    matrix, step = np.empty((len(frame), len(names))), max(64, len(names) // 16)
    for k in range(0, len(names), step):  # all at once would take a third copy of the table
        matrix[:, k : k + step] = frame[names[k : k + step]].to_numpy(float, na_value=nan)
    return matrix


def _has_other_decimal(word: str) -> bool:
    """For a word that is no number with the table's mark. 10.100.200.100 is an address."""
    return cells.is_number(word) and word.count(".") < 3 and word.lower() not in cells.TRUTH
