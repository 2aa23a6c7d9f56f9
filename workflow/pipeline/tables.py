"""A named table of the config, and the cases whose constants it samples."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, Self

from shuffled_sgd.errors import InputError

ALL = "all"  # the size that takes every row

_DEFAULTS: dict[str, Any] = {
    "scales": ["none"],
    "sizes": [ALL],
    "batch_sizes": [1],
    "constants": ["l_hat"],
    "permutations": 100,
}
_NAME = re.compile(r"\w[\w.-]{0,99}")
_CASE = re.compile(r"(?:([a-z-]+)_n(\d+|all)_b(\d+)_([a-z_]+)_)?seed(\d+)")


class Case(NamedTuple):
    """What is sampled on a dataset. The defaults are Table 2's."""

    seed: int
    scale: str = "none"
    size: int | str = ALL
    batch_size: int = 1
    constant: str = "l_hat"

    @classmethod
    def named(cls, name: str) -> Self:
        """The case whose `name` this is."""
        if not (found := _CASE.fullmatch(name)):
            raise InputError(f"{name!r} names no setting of a table")
        scale, size, batch_size, constant, seed = found.groups()
        if not scale:
            return cls(seed=int(seed))
        return cls(
            seed=int(seed),
            scale=scale,
            size=size if size == ALL else int(size),
            batch_size=int(batch_size),
            constant=constant,
        )

    @property
    def is_table2s(self) -> bool:
        return self == Case(self.seed)

    @property
    def name(self) -> str:
        """The start of its chunks' file names. Tables that have the same case share these."""
        setting = f"{self.scale}_n{self.size}_b{self.batch_size}_{self.constant}_"
        return f"{'' if self.is_table2s else setting}seed{self.seed}"

    def options(self) -> dict[str, Any]:
        """The keyword arguments of `per_order.measure`, whose defaults are Table 2's."""
        if self.is_table2s:
            return {"seed": self.seed}
        return {
            "seed": self.seed,
            "scale": self.scale,
            "size": None if self.size == ALL else self.size,
            "batch_size": self.batch_size,
            "constants": [self.constant],
        }

    def fits(self, n: int | None) -> bool:
        """Whether a dataset of n rows has enough. An unknown n passes, and the job checks it."""
        available = n or float("inf")
        used = available if self.size == ALL else int(self.size)
        return self.batch_size <= used <= available


class NamedTable:
    """The keys of a table, with their defaults. `rows` gives a dataset's n, where it is known."""

    def __init__(
        self, name: str, given: Mapping[str, Any], seed: int, rows: Callable[[str], int | None]
    ) -> None:
        self._keys = {**_DEFAULTS, "seed": seed, **given}
        combinations = product(
            self["scales"], self["sizes"], self["batch_sizes"], self["constants"]
        )
        self.cases = [
            Case(
                seed=self["seed"], scale=scale, size=size, batch_size=batch_size, constant=constant
            )
            for scale, size, batch_size, constant in combinations
        ]
        pairs = list(product(self["datasets"], self.cases))
        omitted = [(dataset, case) for dataset, case in pairs if not case.fits(rows(dataset))]
        try:
            if not _NAME.fullmatch(name):
                raise InputError("a name has letters, digits, dots, dashes and underscores")
            if name.endswith("_figure"):
                raise InputError("a name may not end in _figure, as the files of a caption do")
            too_few_rows(omitted, len(pairs))  # raises if no case is left
        except InputError as error:
            raise InputError(f"tables: {name}: {error}") from None

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]


def too_few_rows(omitted: Sequence[tuple[str, Case]], count: int) -> str:
    """A sentence on the cases that have too few rows, or an error if all `count` of them do."""
    words = [f"{name} (size: {case.size}, batch size: {case.batch_size})" for name, case in omitted]
    listed = "; ".join(dict.fromkeys(words))
    if len(omitted) == count:
        raise InputError(f"a size or batch size is above the number of rows in each case: {listed}")
    return listed and f"Left out, since a size or batch size is above the number of rows: {listed}."
