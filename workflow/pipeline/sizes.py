"""How large a dataset is, as far as that is known before it is read."""

from dataclasses import dataclass
from functools import cache
from math import isqrt
from pathlib import Path

from pipeline.raw_files import own_path
from shuffled_sgd import limits
from shuffled_sgd.paper.catalogue import Entry, files
from shuffled_sgd.paper.integrity import members

_BYTES_PER_PIXEL = {"idx": 1, "cifar": 1, "tiff_zip": 2, "images": 2}
_BYTES_PER_SPARSE_ENTRY = 12  # a value and its column
_PIXELS_PER_BYTE = 10  # of a compressed image, as in a JPEG
_UNKNOWN_ENTRIES = 30_000_000


@dataclass(frozen=True)
class Size:
    n: int
    d: int
    entries: int
    bytes_per_pixel: int | None = None  # None for anything but images

    @property
    def bytes(self) -> int:
        return self.entries * (self.bytes_per_pixel or _BYTES_PER_SPARSE_ENTRY)

    @property
    def stays_on_disk(self) -> bool:
        return bool(self.bytes_per_pixel) and self.bytes > limits.DENSE_BYTES_IN_MEMORY

    @property
    def working_bytes(self) -> float:
        """The memory that computing the constants takes."""
        gram = 24 * self.n**2 if self.n <= limits.GRAM_ROWS else 0
        if self.stays_on_disk:
            return gram + 10_000 * self.n
        return gram + (self.bytes if self.bytes_per_pixel else 3 * self.bytes + 60 * self.d)

    @property
    def pass_seconds(self) -> float:
        """One pass over the rows, on a processor a few times slower than a recent one."""
        return self.entries * (1e-9 if self.bytes_per_pixel else 1e-8) + self.n * 2e-7


def size_of(entry: Entry) -> Size:
    """From the shape that the entry states, or else from the size of its file."""
    if "n" in entry and "d" in entry:
        entries = entry.get("entries", entry["n"] * entry["d"])
        return Size(entry["n"], entry["d"], entries, _BYTES_PER_PIXEL.get(entry.get("format", "")))
    file = files(entry)[0]
    path = Path(own_path(file))
    if not file.remote and path.is_dir():
        images, size = _contents(path)
        d = entry.get("d", entry.get("entries", _PIXELS_PER_BYTE * size) // images + 1)
        return Size(images, d, images * d, _BYTES_PER_PIXEL["images"])
    # A file of the user's seldom holds more than one entry for every two bytes.
    guess = path.stat().st_size // 2 if not file.remote and path.is_file() else _UNKNOWN_ENTRIES
    entries = entry.get("entries", guess)
    side = isqrt(entries) + 1
    return Size(entry.get("n", side), entry.get("d", side), entries)


@cache
def _contents(folder: Path) -> tuple[int, int]:
    """How many files a folder holds, at least one, and how many bytes."""
    paths = [path for name in members(folder) if (path := folder / name).exists()]
    return len(paths) or 1, sum(path.stat().st_size for path in paths)
