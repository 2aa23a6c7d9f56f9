"""Progress bars for long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], what: str, total: int, shown: bool) -> Iterable[Item]:
    """The items, with a bar if it is wanted, on a terminal, and after half a second."""
    return tqdm(items, what, total, leave=False, disable=None, delay=0.5) if shown else items


def open_count(what: str, shown: bool) -> tqdm:
    """A count for work of unknown length, for the caller to update. It waits two seconds."""
    return tqdm(None, what, leave=False, disable=None if shown else True, delay=2)


def byte_progress(what: str, total: int) -> tqdm:
    """A bar like that of `with_progress`, for the caller to update with counts of bytes."""
    return tqdm(None, what, total, leave=False, disable=None, delay=0.5, unit="B", unit_scale=True)
