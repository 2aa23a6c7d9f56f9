"""Progress bars for long work.

With `disable=None`, tqdm draws only on a terminal. With a `delay`, quick work shows no bar.
"""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], what: str, total: int, shown: bool) -> Iterable[Item]:
    """The items, with a bar if `shown`."""
    if not shown:
        return items
    return tqdm(items, desc=what, total=total, leave=False, disable=None, delay=0.5)


def open_count(what: str, shown: bool) -> tqdm:
    """A count for work of unknown length, for the caller to update."""
    return tqdm(desc=what, leave=False, disable=None if shown else True, delay=2)


def byte_progress(what: str, total: int) -> tqdm:
    """A bar for the caller to update with counts of bytes."""
    return tqdm(
        desc=what, total=total, leave=False, disable=None, delay=0.5, unit="B", unit_scale=True
    )
