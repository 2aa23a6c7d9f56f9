"""What decides a feature's value: `fitting` finds it in training rows, `features` applies it."""

from dataclasses import dataclass
from typing import Any, Self

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers.formats import Reading


@dataclass(frozen=True)
class Column:
    name: str  # or its number from 1, if the file has no names
    categories: tuple[str, ...] | None = None  # None for numbers; empty for labels that are text
    has_rare: bool = False  # training had more categories, each in too few rows to be stored
    mean: float | None = None
    unit: str | None = ""  # a percent or currency sign; None if it was not recorded
    grouped: bool = False  # its thousands were separated, so 1,200 is no surprise


@dataclass(frozen=True)
class Schema:
    format: str
    options: dict[str, Any]  # the reading options that the user gave
    width: int  # the number of features
    columns: tuple[Column, ...] = ()  # a table's features, in the file's order
    target: Column | None = None
    dropped: tuple[str, ...] = ()  # by the user, or for having no values to learn from
    identifiers: tuple[str, ...] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    index_base: int | None = None
    image: str | None = None
    transposed: bool = False
    # False for a model of an earlier format, which recorded less, and reads rows as it did then.
    strict: bool = True
    width_is_known: bool = True  # the oldest models omit a sparse matrix's last, empty columns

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

        columns = [typed(Column, each) for each in record["columns"]]
        target = record["target"] and typed(Column, record["target"])
        return typed(cls, record | {"columns": columns, "target": target})

    def by_position(
        self, how: Reading, count: int, target: int | None, dropped: list[int]
    ) -> tuple[int | None, list[int]]:
        """Of `count` nameless columns, the target and all that are no features, counted from 0.

        Besides those that the user names, their count tells which of training's the file has.
        """
        named = sorted({*dropped, *([] if target is None else [target])})
        features, spare = len(self.columns) or self.width, [int(name) - 1 for name in self.spare]
        label, unused = (spare[:1], spare[1:]) if self.target else ([], spare)
        layouts = [spare, label] if how.labels != "unread" else [spare, unused, label, []]
        layouts = [unused, []] if how.no_target or target is not None else layouts
        extra = count - len(named) - features
        if not (fitting := [each for each in layouts if len(each) == extra]):
            whole = f", or all {features + len(spare)} of training" * bool(spare)
            cure = "; name those to leave out with ", Option("target"), " or ", Option("drop")
            fault = f"has {extra + features} columns, but the model takes {features}{whole}"
            raise InputError(f"{how.path}: {fault}", *cure * (extra > 0))
        if self.strict and len(layouts) > 2 and 0 < extra < len(spare) and min(spare) < features:
            fault = f"{how.path}: has no names, and fewer columns than training had; pass "
            either = Option("no_target", True), " if it lacks the labels, or else "
            raise InputError(fault, *either, Option("target"))
        absent, places = set(spare) - set(fitting[0]), {}
        for k in fitting[0]:
            places[k] = k - sum(other < k for other in absent)
            for other in named:
                places[k] += other <= places[k]
        target = places.get(label[0], target) if label else target
        return target, [*named, *places.values()]
