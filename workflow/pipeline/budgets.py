"""The memory and time that a job declares, from the size of its dataset."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, isqrt
from pathlib import Path
from typing import Any

from pipeline.settings import Settings

_BASE_MB, _BASE_MINUTES = 700, 5  # the interpreter, its libraries, and compiling the kernels
_STREAMED = 2**30  # bytes above which a dense matrix stays on disk
_GRAM_ROWS, _STREAMED_GRAM_ROWS = 8192, 19_500
_GRAM_THREADS = 4
_UNKNOWN_ENTRIES = 30_000_000
_PIXEL_BYTES = {"idx": 1, "cifar": 1, "tiff_zip": 2}

Resource = Callable[[Any, int], int]


@dataclass(frozen=True)
class Size:
    n: int
    d: int
    entries: int
    pixel_bytes: int | None  # None for anything but images

    @property
    def stored(self) -> int:
        return self.entries * (self.pixel_bytes or 12)

    @property
    def pass_seconds(self) -> float:
        """One pass over the rows, on a processor a few times slower than a recent one."""
        return self.entries * (1e-9 if self.pixel_bytes else 1e-8) + self.n * 2e-7

    def streams_into_gram(self, orders: int) -> bool:
        """Whether the library may build the Gram matrix of images that stay on disk."""
        streamed = bool(self.pixel_bytes) and self.stored > _STREAMED
        return streamed and self.n <= min(_STREAMED_GRAM_ROWS, 200 * orders)


# Each of these returns bytes and seconds.


def preprocess(size: Size, _: Any) -> tuple[float, float]:
    if size.pixel_bytes:
        block = min(size.n, 256) * size.d * size.pixel_bytes
        return 3 * (block if size.stored > _STREAMED else size.stored), size.entries * 1.5e-7
    return 30 * size.entries, size.entries * 5e-6


def constants(size: Size, wildcards: Any) -> tuple[float, float]:
    orders = _orders(wildcards)
    if size.streams_into_gram(orders):
        seconds = size.n * (size.entries * 5e-11 + size.n * orders * 1e-8)
        return _held(size) + 8 * size.n**2, seconds
    return _held(size), (8 * orders + 200) * size.pass_seconds


def experiment(size: Size, _: Any) -> tuple[float, float]:
    """The reference solve factorises a dense copy, and a sweep keeps 16 iterates."""
    dense = min(size.n * size.d, 50_000_000)
    return _held(size) + 48 * dense + 400 * size.d, 2e4 * size.pass_seconds


def _orders(wildcards: Any) -> int:
    return int(wildcards.stop) - int(wildcards.first)


def _held(size: Size) -> float:
    gram = 24 * size.n**2 if size.n <= _GRAM_ROWS else 0
    if size.pixel_bytes:
        return gram + (size.stored if size.stored <= _STREAMED else 10_000 * size.n)
    return gram + 3 * size.stored + 60 * size.d


class Budgets:
    """What a rule declares. Memory and time grow with every attempt."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def of(self, cost: Callable[[Size, Any], tuple[float, float]]) -> dict[str, Resource]:
        return self._declare(lambda wildcards: cost(self._size(wildcards.dataset), wildcards))

    def gaussian(self, shape: Callable[[Any], tuple[int, int]], orders: int) -> dict[str, Resource]:
        def cost(wildcards: Any) -> tuple[float, float]:
            n, d = shape(wildcards)
            size = Size(n, d, n * d, None)
            return _held(size), 200 * orders * size.pass_seconds

        return self._declare(cost)

    def light(self) -> dict[str, Resource]:
        return self._declare(lambda _: (0, 0))

    def chunk_threads(self, wildcards: Any) -> int:
        """Other chunks are short, and use the cores better side by side."""
        size = self._size(wildcards.dataset)
        return _GRAM_THREADS if size.streams_into_gram(_orders(wildcards)) else 1

    def group(self, wildcards: Any) -> str | None:
        """A small dataset's jobs take seconds each, and go to a cluster as one."""
        return "small" if self._size(wildcards.dataset).entries < 1_000_000 else None

    def _declare(self, cost: Callable[[Any], tuple[float, float]]) -> dict[str, Resource]:
        return {
            "mem_mb": lambda wildcards, attempt: (
                attempt * ceil(_BASE_MB + cost(wildcards)[0] / 1e6)
            ),
            "runtime": lambda wildcards, attempt: (
                attempt * ceil(_BASE_MINUTES + cost(wildcards)[1] / 60)
            ),
        }

    def _size(self, name: str) -> Size:
        entry = self._settings.entry(name)
        if "n" in entry and "d" in entry:
            entries = entry.get("entries", entry["n"] * entry["d"])
            return Size(entry["n"], entry["d"], entries, _PIXEL_BYTES.get(entry.get("format", "")))
        # A file of the user's seldom holds more than one entry for every two bytes.
        local = Path(self._settings.paths(name)[0])
        known = local.is_file() and local.parts[0] != "resources"
        entries = entry.get("entries", local.stat().st_size // 2 if known else _UNKNOWN_ENTRIES)
        side = isqrt(entries) + 1
        return Size(entry.get("n", side), entry.get("d", side), entries, None)
