"""A column of text as categories: those that training stores, and each new row's among them."""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers import cells
from shuffled_sgd.readers.columns import Cells
from shuffled_sgd.readers.schema import ColumnSchema
from shuffled_sgd.words import counted, listing, quote

GAP, UNSEEN = -1, -2  # stand in for a category's number
_PANDAS_GAPS = {*cells.USUAL_MARKS, "n/a", "None"}  # `pandas.read_csv` turns them into NaN


def fit_categories(values: pd.Series, repeated: set[str] | None, notes: list[Note]) -> ColumnSchema:
    """The training rows' `values` that are `repeated` in the file, or with None all of them.

    The weight of a value that occurs once would give away its row's label.
    """
    name, distinct = values.name, values.dropna().unique()
    categories = sorted(distinct if repeated is None else repeated.intersection(distinct))
    rare = len(distinct) - len(categories)
    if categories:
        notes.append(Note(f"Column {quote(name)} became {counted(len(categories), 'column')}."))
    if rare:
        fact = f"Left out {counted(rare, 'value')} of {quote(name)}, seen only once; "
        notes.append(Note(fact, Option("keep", name), " stores such values too."))
    has_twin = pd.Index([cells.likeness(each, ".") for each in categories]).duplicated(keep=False)
    if alike := [categories[k] for k in np.flatnonzero(has_twin)]:
        notes.append(Note(f"{listing(alike)} look alike, but stay separate categories."))
    notes += notes_on_marks(categories, name)
    return ColumnSchema(name, tuple(categories), has_rare=bool(rare))


def notes_on_marks(categories: Iterable[str], name: str) -> list[Note]:
    """A note if NA was taken for a category."""
    for mark in categories:
        if str(mark).lower() in cells.AMBIGUOUS_MARKS:
            fact = f"{mark!r} is a category of {quote(name)}; if it marks a missing value, pass "
            return [Note(fact, Option("na", mark), ".")]
    return []


def category_numbers(column: Cells, trained: ColumnSchema, new: bool) -> pd.Series:
    """Each row's place in `trained.categories`, or GAP or UNSEEN.

    Rows that are `new` come from another file than the training rows.
    """
    known = list(trained.categories or ())
    places = _places(column, trained)
    if new and UNSEEN in places.values():
        places |= _same_dates(column, [text for text, k in places.items() if k != GAP], known)
    numbers = column.each(places.__getitem__, GAP, np.int32)
    if column.table.how.labels == "unread":
        _check_kind(column, numbers, known)

    unseen = [text for text, place in places.items() if place == UNSEEN]
    if unseen and (new or not trained.has_rare):
        _check_encoding(column, unseen)
        fact = f"{quote(column.name)} has categories unseen in training: {listing(unseen)}."
        note = f"{fact} They get 0 in all of its one-hot columns."
        # Where training had rare values, some new ones are no sign of a fault.
        if trained.has_rare and 2 * (numbers == UNSEEN).sum() <= len(numbers):
            column.table.say(f"Column {note}")
        else:
            column.table.notes.append(Note(f"column {note}", is_warning=True))
    return numbers


def _places(column: Cells, trained: ColumnSchema) -> dict[str, int]:
    """The place of each distinct cell. Another case or spacing is the same category."""
    known = {name: k for k, name in enumerate(trained.categories or ())}
    places, unmatched = {}, []
    for text in column.distinct:
        name = column.name_of(text) or text
        if name in known:
            places[text] = known[name]
        else:
            unmatched.append(text)

    spellings: dict[float | str, list[str]] = {}
    for name in known if unmatched else ():
        spellings.setdefault(cells.likeness(name, "."), []).append(name)
    for text in unmatched:
        alike = spellings.get(cells.likeness(text, column.decimal), [])
        if len(alike) == 1:
            places[text] = known[alike[0]]
        elif alike and column.table.how.labels == "unread":
            fault = f"{quote(text)} could be any of the training categories {listing(alike)}"
            raise column.error([text], f"{fault}; spell it as one of them")
        else:
            places[text] = GAP if text in column.gaps else UNSEEN
    return places


def _same_dates(column: Cells, texts: list[str], known: list[str]) -> dict[str, int]:
    """The places of dates that training wrote in another form."""
    new, old = cells.date_readings(texts), cells.date_readings(known)
    same_punctuation = re.sub(r"\w", "", texts[0]) == re.sub(r"\w", "", known[0])
    pairs = [(new[form], old[form]) for form in new if same_punctuation and form in old]
    matches = set()
    for dates, trained_dates in pairs or product(new.values(), old.values()):
        places = {date: k for k, date in enumerate(trained_dates)}
        matches.add(tuple(places.get(date, UNSEEN) for date in dates))
    matches = {each for each in matches if UNSEEN not in each} or matches
    if len(matches) > 1:
        fault = f"day and month are in doubt between {quote(texts[0])} and {quote(known[0])}"
        raise column.error(texts[:1], f"{fault}; write dates as in training")
    return dict(zip(texts, matches.pop(), strict=True)) if matches else {}


def _check_kind(column: Cells, numbers: pd.Series, known: list[str]) -> None:
    """Refuse numbers in place of words, and a frame in which pandas took a category for a gap."""
    if numbers.max() < 0 and not any(map(cells.is_number, known)):
        found = [text for text in (*column.plain, *column.others) if cells.is_number(text)]
        if found:
            raise column.error(found, f"holds numbers, but training had {listing(known)}")
    lost = sorted(_PANDAS_GAPS.intersection(known).difference(column.distinct))
    if lost and column.table.separator is None and (numbers == GAP).any():
        raise InputError(
            f"{column.table.where(numbers == GAP)}: this gap may be the category {lost[0]!r},"
            " which pandas loses unless it reads with keep_default_na=False"
        )


def _check_encoding(column: Cells, unseen: list[str]) -> None:
    """Refuse what may be a known category, garbled by the training file's encoding."""
    how = column.table.how
    suspects = [text for text in unseen if not text.isascii()]
    if suspects and how.inherits_encoding:
        fault = (
            f"{quote(suspects[0])} is no category of the training file. This file was read in"
            f" that one's encoding, {how.encoding}; name its own with "
        )
        raise column.error(suspects, fault, Option("encoding"))
