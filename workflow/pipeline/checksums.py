"""Checksums of files, remembered so that a large file is read only if it may have changed."""

import hashlib
import time
from pathlib import Path

from shuffled_sgd.paper.integrity import checksum, members

_REMEMBERED = Path(".snakemake/checksums")  # only saves time
_CLOCK_TICK = 2.0  # seconds, on the coarsest file systems


def checksum_of(name: str) -> str | None:
    """The SHA-256 of a file or folder, or None if it cannot be read.

    No copy or move keeps both a file's inode and its change time, as `cp -p` keeps its mtime.
    """
    path = Path(name)
    try:
        stats = {file: (path / file).stat() for file in (members(path) if path.is_dir() else ["."])}
        marks = [(f, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in stats.items()]
        memory, state = _REMEMBERED / _hashed(name), _hashed(marks)
        known = memory.read_text("latin-1").split() if memory.exists() else []
        if known[1:] == [state]:
            return known[0]
        digest = checksum(path)
        # A second change within one tick of the clock would leave the same marks.
        if all(time.time() - stat.st_ctime > _CLOCK_TICK for stat in stats.values()):
            _REMEMBERED.mkdir(parents=True, exist_ok=True)
            memory.write_text(f"{digest} {state}", "latin-1")
        return digest
    except OSError:
        return None


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
