"""What the user must settle about a file's columns, and the one refusal that lists it all."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option, Part
from shuffled_sgd.readers.cells import AMBIGUOUS_MARKS, MISSING
from shuffled_sgd.readers.formats import OPTIONS, Reading
from shuffled_sgd.readers.table import Table

_MOST_SHOWN = 100  # a wide table may raise the same question for thousands of columns


class Answer(NamedTuple):
    condition: str  # such as "if it marks a missing value"
    option: Option


@dataclass(frozen=True)
class Question:
    place: str  # such as "line 3, column 'age'"
    fault: str
    answers: Sequence[Answer]  # the likeliest first

    @property
    def parts(self) -> list[Part]:
        parts: list[Part] = [f"{self.place}: {self.fault}"]
        for answer in self.answers:
            parts += [f"; {answer.condition}, pass ", answer.option]
        return parts


def column_option(option: str, table: Table, name: str) -> Option:
    """`keep` or `drop` for one column. A name with a comma could not be listed with others."""
    is_listable = "," not in name
    return Option(option, name if is_listable else str(table.frame.columns.get_loc(name) + 1))


def refusal(how: Reading, questions: Sequence[Question]) -> InputError:
    """One error for all questions. It ends with options that settle them together."""
    if len(questions) == 1:
        return InputError(f"{how.path}, ", *questions[0].parts)
    parts: list[Part] = [f"{how.path}: {len(questions)} things must be settled."]
    for question in questions[:_MOST_SHOWN]:
        parts += ["\n- ", *question.parts, "."]
    if len(questions) > _MOST_SHOWN:
        parts.append(f"\n- {len(questions) - _MOST_SHOWN:,} more, which the next line covers too.")
    first_answers = [question.answers[0].option for question in questions if question.answers]
    if first_answers:
        parts.append("\nTo take the first choice of each, pass")
        for option in _merged(how, first_answers):
            parts += [" ", option]
    return InputError(*parts)


def _merged(how: Reading, options: list[Option]) -> list[Option]:
    """One option of each name. A list also keeps what the user gave."""
    merged = {option.name: option for option in options}
    for name in merged:
        if name in OPTIONS and OPTIONS[name].kind == "columns":
            lists = [*getattr(how, name), *(str(o.value) for o in options if o.name == name)]
            merged[name] = Option(name, _joined(lists))
    return list(merged.values())


def _joined(lists: list[str]) -> str:
    return ",".join(dict.fromkeys(item for text in lists for item in text.split(",") if item))


def with_marks_in_use(
    questions: Sequence[Question],
    table: Table,
    numeric: Sequence[str],
    text: Sequence[str],
    classes: Collection[str] = (),
) -> list[Question]:
    """Complete each answer with the option `na`, for a table with these columns and classes.

    That option replaces the usual marks, so it must also list those that the table uses. It holds
    for every column, so it is no answer if it would turn one of the classes into a gap.
    """
    if not any(answer.option.name == "na" for each in questions for answer in each.answers):
        return list(questions)
    in_use = list(table.how.na) or _usual_marks_in(table, numeric, text)
    protected = {name.lower() for name in classes}

    def completed(question: Question) -> Question:
        answers = []
        for answer in question.answers:
            if answer.option.name != "na":
                answers.append(answer)
                continue
            marks = _joined([*in_use, str(answer.option.value)])
            if protected.isdisjoint(marks.lower().split(",")):
                answers.append(Answer(answer.condition, Option("na", marks)))
        return replace(question, answers=answers)

    return [completed(question) for question in questions]


def _usual_marks_in(table: Table, numeric: Sequence[str], text: Sequence[str]) -> list[str]:
    frame = table.frame
    unparsed = table.unparsed(list(numeric))
    among_numbers = {str(cell) for name in unparsed for cell in frame[name].dropna().unique()}
    has_gaps = frame.columns.isin(numeric) & frame.isna().any().to_numpy()
    if table.marks_in and has_gaps.any():
        among_numbers |= table.marks_in(has_gaps.nonzero()[0].tolist())
    among_words = {str(cell) for name in text for cell in frame[name].dropna().unique()}
    among_words = {cell for cell in among_words if cell.strip().lower() not in AMBIGUOUS_MARKS}
    cells = map(str.strip, among_numbers | among_words)
    return sorted({cell for cell in cells if cell.lower() in MISSING})
