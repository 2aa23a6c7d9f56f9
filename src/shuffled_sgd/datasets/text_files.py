"""The lines of a text file, compressed or not."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.progress import byte_progress

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# What the decompressors raise on a cut or damaged file.
DAMAGE = (EOFError, OSError, lzma.LZMAError, zlib.error)
HTML = ("<!doctype", "<html", "<head", "<?xml")
# In characters. Without a limit, a small packed file could fill the memory with one line.
LONGEST_LINE = 10_000_000
_BLOCK = 2**20
_FIRST_BLOCK = 2**16  # smaller, since some callers need only the first lines


def blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the text in blocks of whole lines, decompressed as its ending says."""
    unpack = OPENERS.get(path.suffix.lower(), lambda file: file)
    with (
        path.open("rb") as raw,
        io.TextIOWrapper(unpack(raw), encoding=encoding or "utf-8") as file,
        byte_progress("reading", path.stat().st_size) as bar,
    ):
        try:
            block = file.read(_FIRST_BLOCK).removeprefix("\ufeff")
            if block.lstrip().lower().startswith(HTML):
                raise InputError(f"{path}: this is an HTML page, not data; did a download fail?")
            while block:
                room = LONGEST_LINE - len(block.rpartition("\n")[2])
                rest = file.readline(room + 1)
                if len(rest.removesuffix("\n")) > room:
                    raise InputError(
                        f"{path}: a line has more than {LONGEST_LINE:,} characters;"
                        " save such wide data as .npy or .npz"
                    )
                yield block + rest
                if raw.seekable():
                    bar.update(raw.tell() - bar.n)
                block = file.read(_BLOCK)
        except UnicodeError:
            fault = f"{path}: not {encoding or 'UTF-8'} text; name its encoding with "
            other = ", or if it is not text at all, give it the ending of its format"
            raise InputError(fault, Option("encoding"), other) from None
        except DAMAGE as error:
            raise InputError(f"{path}: the file is cut short or damaged ({error})") from None


def lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return chain.from_iterable(map(io.StringIO, blocks(path, encoding)))
