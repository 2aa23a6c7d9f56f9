"""Taking times, and printing them as docs/performance.md shows them."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

ROUNDS = 5
PATIENCE = 30  # seconds, after which two rounds are enough

Rows = Iterator[tuple[str, ...]]


def race(
    *works: Callable[[], Any], clock: Callable[[], float] = time.perf_counter
) -> list[tuple[float, Any]]:
    """The least seconds and the result of each, run in turns so that a busy spell hits all alike.

    There are at least two rounds, since the first may have to compile.
    """
    outcomes, began = [(float("inf"), None)] * len(works), time.perf_counter()
    for done in range(ROUNDS):
        if done >= 2 and time.perf_counter() - began > PATIENCE:
            break
        for k, work in enumerate(works):
            start = clock()
            result = work()
            outcomes[k] = min(outcomes[k][0], clock() - start), result
    return outcomes


def digits(number: float) -> str:
    """About three of them."""
    return f"{number:,.{2 - (number >= 10) - (number >= 100)}f}"


def ms(seconds: float) -> str:
    return digits(1e3 * seconds)


def print_table(words: list[str], numbers: list[str], rows: Iterable[Iterable[str]]) -> None:
    """Each row appears as soon as it is measured."""
    print("\n|", " | ".join(words + numbers), "|")
    print("|" + "---|" * len(words) + "--:|" * len(numbers))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
