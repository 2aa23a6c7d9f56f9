"""From a user's word to its record."""

from collections.abc import Mapping
from typing import TypeVar

from shuffled_sgd.errors import InputError

Record = TypeVar("Record")


def named(kind: str, name: object, records: Mapping[str, Record]) -> Record:
    if not isinstance(name, str) or name not in records:
        raise InputError(f"{kind} must be one of {', '.join(records)}, not {name!r}")
    return records[name]
