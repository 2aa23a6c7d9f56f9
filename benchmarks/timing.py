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
    """For each work, its shortest time in seconds and its result.

    The works take turns, so that a busy machine slows them all alike. There are at least two
    rounds, since the first may have to compile.
    """
    shortest = [float("inf")] * len(works)
    results = [None] * len(works)
    began = time.perf_counter()
    for done in range(ROUNDS):
        if done >= 2 and time.perf_counter() - began > PATIENCE:
            break
        for k, work in enumerate(works):
            start = clock()
            result = work()
            shortest[k] = min(shortest[k], clock() - start)
            results[k] = result
    return list(zip(shortest, results, strict=True))


def digits(number: float) -> str:
    """The number with about three significant digits."""
    decimals = 2 - (number >= 10) - (number >= 100)
    return f"{number:,.{decimals}f}"


def ms(seconds: float) -> str:
    return digits(1e3 * seconds)


def print_table(words: list[str], numbers: list[str], rows: Iterable[Iterable[str]]) -> None:
    """A Markdown table, in which each row appears as soon as it is measured.

    `words` are the headings of its columns of text, and `numbers` those of its columns of numbers.
    """
    print("\n|", " | ".join(words + numbers), "|")
    print("|" + "---|" * len(words) + "--:|" * len(numbers))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
