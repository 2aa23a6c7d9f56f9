"""What decides a feature's value: `fitting` finds it in training rows, `features` applies it."""

from dataclasses import dataclass
from typing import Any, Self

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.formats import Reading


@dataclass(frozen=True)
class ColumnSchema:
    """How one column of a table is read."""

    name: str  # or its number from 1, if the file has no names
    categories: tuple[str, ...] | None = None  # None for numbers; empty for labels that are text
    has_rare: bool = False  # training had more values, too rare to be stored
    mean: float | None = None
    unit: str | None = ""  # such as "%", "kg" or "$ M"; None if it was not recorded
    grouped: bool = False  # its thousands were separated, so 1,200 is no surprise


@dataclass(frozen=True)
class Schema:
    """How a whole file is read. A field is None if the file's format or the model lacks it."""

    format: str
    options: dict[str, Any]  # the reading options that the user gave
    width: int  # the number of features
    columns: tuple[ColumnSchema, ...] = ()  # a table's features, in the file's order
    target: ColumnSchema | None = None
    dropped: tuple[str, ...] = ()  # by the user, or for having no values to learn from
    identifiers: tuple[str, ...] = ()  # left out for naming or counting the rows
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    index_base: int | None = None
    image: str | None = None
    transposed: bool = False
    width_is_known: bool = True  # the oldest models omit a sparse matrix's last, empty columns
    # The one column that a file without names may lack, unasked. In format 1 it was the target.
    optional_column: str | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Of a table: the numbers first, and then a column for each category."""
        numeric = (each.name for each in self.columns if each.categories is None)
        return *numeric, *(f"{c.name}={each}" for c in self.columns for each in c.categories or ())

    @property
    def spare(self) -> list[str]:
        """The training file's columns that are no features, with the target first."""
        return [*([self.target.name] if self.target else []), *self.dropped, *self.identifiers]

    def to_json(self) -> dict[str, Any]:
        target = self.target and vars(self.target)
        return vars(self) | {"columns": list(map(vars, self.columns)), "target": target}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        def typed(kind: Any, fields: dict[str, Any]) -> Any:
            return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})

        columns = [typed(ColumnSchema, each) for each in record["columns"]]
        target = record["target"] and typed(ColumnSchema, record["target"])
        return typed(cls, record | {"columns": columns, "target": target})

    def by_position(
        self, how: Reading, count: int, target: int | None, dropped: list[int]
    ) -> tuple[int | None, list[int]]:
        """Among `count` nameless columns, find the target and all columns that are no features.

        `target` and `dropped` are those that the user names. All places count from 0.
        """
        named = sorted({*dropped, *([] if target is None else [target])})
        spare = [int(name) - 1 for name in self.spare]
        labels_are_settled = how.no_target or target is not None
        present = self._spare_present(how, count - len(named), labels_are_settled)
        absent = set(spare).difference(present)

        places = {}
        for trained_place in present:
            place = trained_place - sum(other < trained_place for other in absent)
            for other in named:
                if other <= place:  # a named column pushes the later ones to the right
                    place += 1
            places[trained_place] = place
        if self.target:
            target = places.get(spare[0], target)
        return target, [*named, *places.values()]

    def _spare_present(self, how: Reading, count: int, labels_are_settled: bool) -> list[int]:
        """Which of training's spare columns a file has, judging by its `count` of columns."""
        features = len(self.columns) or self.width
        spare = [int(name) - 1 for name in self.spare]
        label = spare[:1] if self.target else []
        unused = spare[len(label) :]
        may_lack_labels = how.labels == "unread" and not labels_are_settled
        if labels_are_settled:
            layouts = [unused, []]
        elif may_lack_labels:
            layouts = [spare, unused, label, []]
        else:
            layouts = [spare, label]

        extra = count - features
        fitting = [layout for layout in layouts if len(layout) == extra]
        if not fitting:
            fault = f"{how.path}: has {count} columns, but the model takes {features}"
            if spare:
                fault += f", or all {features + len(spare)} of training"
            if extra <= 0:
                raise InputError(fault)
            cure = "; name those to leave out with ", Option("target"), " or ", Option("drop")
            raise InputError(fault, *cure)
        # If all spare columns follow the features, it does not matter which of them is absent.
        absent = [name for name in self.spare if int(name) - 1 not in fitting[0]]
        is_in_doubt = 0 < extra < len(spare) and min(spare) < features
        if may_lack_labels and is_in_doubt and absent != [self.optional_column]:
            fault = f"{how.path}: has no names, and fewer columns than training had; pass "
            either = Option("no_target", True), " if it lacks the labels, or else "
            raise InputError(fault, *either, Option("target"))
        return fitting[0]
