"""The schema that the training rows show. Held-out rows give it no value, mean or label."""

import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import doubt_about_loss
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.inputs.wild_values import TIMES_AS_FAR, wild_value, wild_values
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers import arrays, identifiers
from shuffled_sgd.readers.categories import fit_categories, notes_on_marks
from shuffled_sgd.readers.columns import Cells, as_matrix
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.labels import (
    are_class_names,
    check_finite,
    label_cells,
    label_questions,
    loss_questions,
)
from shuffled_sgd.readers.numeric import Numbers
from shuffled_sgd.readers.questions import (
    Answer,
    Question,
    column_option,
    refusal,
    with_marks_in_use,
)
from shuffled_sgd.readers.schema import ColumnSchema, Schema
from shuffled_sgd.readers.table import Table, without
from shuffled_sgd.readers.totals import refuse_totals
from shuffled_sgd.words import class_name, listing, quote


def fit_schema(
    rows: Table | Dataset, how: Reading, training: np.ndarray
) -> tuple[Schema, list[Note]]:
    """`training` has the numbers of the training rows. The notes say what was decided."""
    notes: list[Note] = []
    if isinstance(rows, Table):
        schema = _TableFit(rows, training, notes).schema()
    else:
        schema = _fit_matrix(rows, how, training)
    if schema.identifiers:
        fact = f"Left out {listing([*schema.identifiers])} as naming or counting the rows; "
        notes.insert(0, Note(fact, Option("keep"), " makes such a column a feature."))
    if not schema.width:
        parts = (part for note in notes for part in (" ", *note.parts))
        raise InputError(f"{how.path}: there is no column of features.", *parts)
    if schema.target:
        notes.insert(0, Note(f"The target is column {quote(schema.target.name)}."))
    return schema, notes


class _TableFit:
    """The steps from a table to its schema. They collect what the user must settle."""

    def __init__(self, whole: Table, training: np.ndarray, notes: list[Note]) -> None:
        self.whole = whole  # with the held-out rows, whose faults are refused as well
        self.table = whole.rows(training)
        self.how = whole.how
        self.notes = notes
        self.keep = whole.find_all(whole.how.keep)
        self.questions: list[Question] = []

        # The training rows as far as they are parsed: floats, or the names of categories.
        self.values = self.table.frame.copy(deep=False)
        self.features: dict[str, ColumnSchema] = {}
        self.label: ColumnSchema | None = None
        self.dropped: list[str] = []
        self.identifiers: list[str] = []

    def schema(self) -> Schema:
        target = self._choose_columns()
        self._parse_features()
        if target:
            self._parse_labels(target)
        self._ask_about_infinity()
        if self.how.training:
            self._ask_about_wild_values()
        self._leave_out_counters()
        self._leave_out([n for n in self._text() if identifiers.names_its_rows(self.values[n])])
        self._ask_about_text()
        if target and self.how.training and self.how.training.needs_loss:
            self.questions += label_questions(self.table, self.values[target].dropna())
        self._refuse_open_questions()
        self._learn_means_and_categories()

        columns = tuple(self.features.values())
        return Schema(
            format=self.how.format,
            options=self.how.given,
            width=sum(len(each.categories or [each]) for each in columns),
            columns=columns,
            target=self.label,
            dropped=tuple(self.dropped),
            identifiers=tuple(self.identifiers),
            header=self.table.header,
            separator=self.table.separator,
            decimal=self.table.decimal,
        )

    def _numeric(self) -> list[str]:
        return [name for name, each in self.features.items() if each.categories is None]

    def _text(self) -> list[str]:
        return [name for name, each in self.features.items() if each.categories is not None]

    def _leave_out(self, names: list[str]) -> None:
        for name in without(names, self.keep):
            self.identifiers.append(name)
            del self.features[name]

    def _choose_columns(self) -> str | None:
        """Take all columns but the target, the dropped ones and named ids. Return the target."""
        whole, how = self.whole, self.how
        target, dropped = whole.named_columns()
        if whole.frame.empty:
            raise InputError(f"{how.path}: the table is empty")
        if not (target or how.no_target):
            fault = f"{how.path}: name the column of labels ({listing(list(whole.frame))}) with "
            raise InputError(fault, Option("target"), ", or pass ", Option("no_target", True))

        self.dropped = without([*dropped, *whole.blank], [target])
        used = without(list(whole.frame), self.dropped)
        whole.refuse_nested(used)
        whole.refuse_row_of_units(used)
        whole.refuse_repeated_header(used)
        for name in without(used, [target]):
            self.features[name] = ColumnSchema(name, grouped=bool(how.decimal))
        self._leave_out([n for n in self.features if identifiers.is_named_id(self.table.frame, n)])
        refuse_totals(whole, self.identifiers)
        return target

    def _parse_features(self) -> None:
        for name in self.table.unparsed(list(self.features)):
            numbers = Numbers(Cells(self.table, name))
            if name not in self.keep:
                _refuse_libsvm_entries(numbers)
            self.features[name] = self._parse(numbers, is_text=not numbers.are_most_cells())

    def _parse_labels(self, name: str) -> None:
        """Also leave out the rows without a label."""
        if self.table.holds_floats(name):
            self.label = ColumnSchema(name)
            self.values[name] = self.values[name].astype(float)
        else:
            numbers = Numbers(label_cells(self.table, name))
            self.label = self._parse(numbers, is_text=are_class_names(numbers))
        labels = self.values[name]
        check_finite(self.table, labels)
        if labels.hasnans:
            self.values = self.values[labels.notna()]
        if self.label.categories is not None:
            self.notes += notes_on_marks(labels.unique(), name)

    def _parse(self, numbers: Numbers, is_text: bool) -> ColumnSchema:
        """Put a column into `values`. `keep` makes categories of numbers mixed with words."""
        name = numbers.column.name
        if not is_text:
            of_all_rows = numbers
            if self.table is not self.whole:
                of_all_rows = Numbers(numbers.column.in_table(self.whole))
            if name in self.keep and (of_all_rows.words or of_all_rows.in_other_units):
                is_text = of_all_rows.may_be_categories
        if is_text:
            self.values[name] = numbers.column.names()
            return ColumnSchema(name, categories=())
        self.questions += [*of_all_rows.word_questions(), *of_all_rows.format_questions()]
        self.values[name] = numbers.floats()
        return numbers.schema()

    def _ask_about_infinity(self) -> None:
        """It then counts as missing, so that the later steps see what is left."""
        floats = self.values[self._numeric()].select_dtypes("floating")
        for name in floats.columns[np.isinf(floats).any().to_numpy(bool)]:
            rows = np.isinf(self.values[name])
            marks = ",".join(map(str, self.values[name][rows].unique()))
            answers = [
                Answer("if it marks a missing value", Option("na", marks)),
                Answer("to leave the column out", column_option("drop", self.table, name)),
            ]
            fault = "the number is not finite"
            self.questions.append(Question(self.table.cell(rows), fault, answers))
            self.values[name] = self.values[name].mask(rows)

    def _ask_about_wild_values(self) -> None:
        """Each wild value then counts as missing, so that the later steps see what is left."""
        names = self._numeric()
        if self.label and self.label.categories is None:
            names.append(self.label.name)
        if self.values.empty or not names:
            return
        matrix = as_matrix(self.values, names)
        exempt = set(self.keep)
        if self.label and self.how.training and self.how.training.allows_wild_labels:
            exempt.add(self.label.name)
        is_ordinary_elsewhere = cache(partial(_is_ordinary_in, matrix))
        for found in wild_values(matrix):
            name = names[found.column]
            value = None if name in exempt else found.value
            while value is not None:
                is_wild = self.values[name] == value
                self.questions.append(
                    self._wild_question(is_wild, value, is_ordinary_elsewhere(value))
                )
                self.values[name] = self.values[name].mask(is_wild)
                value = wild_value(self.values[name].to_numpy(float, na_value=np.nan))

    def _wild_question(
        self, is_wild: pd.Series, value: float, is_ordinary_elsewhere: bool
    ) -> Question:
        name, fault = is_wild.name, _wild_fault(value)
        answers = [Answer("if it is real", column_option("keep", self.table, name))]
        if is_ordinary_elsewhere:  # `na` holds for every column, so it would remove real values
            fault += "; if it marks a missing value, empty its cells"
        else:
            answers.insert(
                0, Answer("if it marks a missing value", Option("na", class_name(value)))
            )
        return Question(self.table.cell(is_wild), fault, answers)

    def _leave_out_counters(self) -> None:
        """One that predicts the label may be a year, so the user must choose."""
        names = self._numeric()
        counters = identifiers.find_counters(
            first_rows=as_matrix(self.values.head(identifiers.FIRST_ROWS), names),
            column=lambda k: as_matrix(self.values, [names[k]]),
            file_rows=len(self.whole.frame),
            labelled=self.label is not None,
        )
        found = without([names[k] for k in counters], self.keep)
        if found and self.label:
            sample = self.values.iloc[identifiers.sample_rows(len(self.values))]
            sample = sample.dropna(subset=self.label.name)
            labels = sample[self.label.name].to_numpy()
            others = [names[k] for k in identifiers.control_columns(len(names), counters)]
            controls = as_matrix(sample, others)
            for name in found:
                if identifiers.predicts_label(as_matrix(sample, [name])[:, 0], labels, controls):
                    question = identifiers.counter_question(
                        f"column {quote(name)}",
                        keep=column_option("keep", self.table, name),
                        drop=column_option("drop", self.table, name),
                    )
                    self.questions.append(question)
        self._leave_out(found)

    def _ask_about_text(self) -> None:
        text = self._text()
        if text and not self.how.one_hot:
            drop = ",".join(str(column_option("drop", self.table, name).value) for name in text)
            answers = [
                Answer(f"to leave out {listing(text)}", Option("drop", drop)),
                Answer("to give each category a column", Option("one_hot", True)),
            ]
            place = self.table.cell(self.values[text[0]].notna())
            self.questions.append(Question(place, "holds text", answers))

    def _refuse_open_questions(self) -> None:
        if not self.questions:
            return
        text, classes = self._text(), []
        if self.label and self.label.categories is not None:
            text.append(self.label.name)
            classes = self.values[self.label.name].unique().tolist()
        numeric = without(list(self.whole.frame), [*text, *self.dropped])
        questions = with_marks_in_use(self.questions, self.whole, numeric, text, classes)
        raise refusal(self.how, questions)

    def _learn_means_and_categories(self) -> None:
        """Also leave out the columns without any value or category."""
        values, numeric = self.values, self._numeric()
        may_be_empty = np.isnan(as_matrix(values.head(1), numeric)).all(axis=0)
        empty = [numeric[k] for k in np.flatnonzero(may_be_empty) if not values[numeric[k]].count()]
        empty += [name for name in self._text() if not values[name].count()]
        if self.how.missing == "drop":
            values = values.dropna(subset=without(self.features, empty))
        if values.empty:
            fault = f"{self.how.path}: every row lacks a label or a value; see "
            raise InputError(fault, Option("missing"), " and ", Option("drop"))

        # Skipping gaps is much slower, so only the columns with gaps do that.
        for name, mean in values[without(numeric, empty)].mean(skipna=False).items():
            mean = values[name].mean() if pd.isna(mean) else mean
            self.features[name] = replace(self.features[name], mean=float(mean))
        for name in without(self._text(), empty):
            repeated = None if name in self.keep else self._repeated(values[name])
            self.features[name] = fit_categories(values[name], repeated, self.notes)
            if not self.features[name].categories:
                empty.append(name)
        if empty:
            self.notes.append(Note(f"Left out {listing(empty)}, with no values to learn from."))
        for name in empty:
            self.dropped.append(name)
            del self.features[name]

    def _repeated(self, text: pd.Series) -> set[str]:
        """The values that occur twice or more in these training rows and the held-out ones.

        So holding out three of a shop's four rows does not make that shop a rare value.
        """
        if self.table is not self.whole:
            held_out = Cells(self.whole, text.name).names().drop(self.table.frame.index)
            text = pd.concat([text, held_out])
        return set(text[text.duplicated()].dropna())


def _refuse_libsvm_entries(numbers: Numbers) -> None:
    words = numbers.words
    are_entries = words and all(re.fullmatch(r"\d+:[^:]+", word) for word in words)
    if are_entries and numbers.table.separator == " ":
        raise numbers.column.error(words, "if this is a LIBSVM file, leave out ", Option("target"))


def _is_ordinary_in(matrix: np.ndarray, wild: float) -> bool:
    """Whether a column's wild value is a real one in another: a zero, or inside its range."""
    columns = matrix[:, (matrix == wild).any(axis=0)]
    is_inside = (np.nanmin(columns, axis=0) < wild) & (wild < np.nanmax(columns, axis=0))
    return bool(is_inside.any()) or (wild == 0 and columns.shape[1] > 1)


def _wild_fault(value: float) -> str:
    distance = f"over {TIMES_AS_FAR} times as far from the median"
    return f"{class_name(value)} is {distance} as any other value"


def _fit_matrix(rows: Dataset, how: Reading, training: np.ndarray) -> Schema:
    target, dropped = arrays.named_columns(rows, how)
    counters = []
    if how.is_array and isinstance(rows.matrix, np.ndarray):
        unused = [*dropped, *([] if target is None else [target])]
        counters = _check_array(rows, how, training, unused)
    return Schema(
        format=how.format,
        options=how.given,
        width=rows.shape[1] - len(dropped) - len(counters) - (target is not None),
        target=None if target is None else ColumnSchema(str(target + 1)),
        dropped=tuple(str(k + 1) for k in dropped),
        identifiers=tuple(str(k + 1) for k in counters),
        index_base=rows.index_base,
        image=rows.image,
        transposed=rows.transposed,
    )


def _check_array(rows: Dataset, how: Reading, training: np.ndarray, unused: list[int]) -> list[int]:
    """The counters to leave out of a dense array. Refuse doubtful ones, and wild values."""
    matrix = np.asarray(rows.matrix)
    settled = {*unused, *arrays.find_all(rows, how, how.keep)}
    labels = None if how.no_target else arrays.labels_of(rows, how)
    counters = identifiers.find_counters(
        first_rows=matrix[training[: identifiers.FIRST_ROWS]],
        column=lambda k: matrix[training, k],
        file_rows=len(matrix),
        labelled=labels is not None,
    )
    found = [k for k in counters if k not in settled]

    questions = []
    if found and labels is not None:
        sample = training[identifiers.sample_rows(len(training))]
        others = identifiers.control_columns(matrix.shape[1], [*counters, *unused])
        controls = matrix[np.ix_(sample, np.array(others, int))]
        for k in found:
            if identifiers.predicts_label(matrix[sample, k], labels[sample], controls):
                keep, drop = Option("keep", str(k + 1)), Option("drop", str(k + 1))
                questions.append(identifiers.counter_question(f"column {k + 1}", keep, drop))
    if how.training:
        trained_on = matrix if len(training) == len(matrix) else take_rows(matrix, training)
        for wild in wild_values(trained_on):
            if wild.column not in settled:
                number = str(wild.column + 1)
                answers = [
                    Answer("to leave the column out", Option("drop", number)),
                    Answer("if it is real", Option("keep", number)),
                ]
                place = f"row {training[wild.row] + 1}, column {number}"
                questions.append(Question(place, _wild_fault(wild.value), answers))
        if questions and labels is not None and how.training.needs_loss:
            questions += loss_questions("the target", doubt_about_loss(labels[training]))
    if questions:
        raise refusal(how, questions)
    return found
