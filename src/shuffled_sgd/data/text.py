"""The lines of a text file, compressed or not."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from shuffled_sgd.errors import InputError

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# What the decompressors raise on a cut or damaged file.
DAMAGE = (EOFError, OSError, lzma.LZMAError, zlib.error)
HTML = ("<!doctype", "<html", "<head", "<?xml")


def lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, decompressed as its ending says."""
    with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
        try:
            first = file.readline()
            if first.lstrip().lower().startswith(HTML):
                raise InputError(f"{path}: this is an HTML page, not data; did a download fail?")
            yield first
            yield from file
        except UnicodeDecodeError:
            raise InputError(
                f"{path}: not UTF-8 text; save it as UTF-8, or give it the ending of its format"
            ) from None
        except DAMAGE as error:
            raise InputError(f"{path}: the file is cut short or damaged ({error})") from None


def quote(text: str) -> str:
    """A user's text for a one-line message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def listing(texts: list[str], most: int = 8) -> str:
    """The first few texts, quoted."""
    return ", ".join(map(quote, texts[:most])) + (", ..." if len(texts) > most else "")
