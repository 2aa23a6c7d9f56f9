"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds.

    Its name is fixed, so the next attempt overwrites what a killed process left behind.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_files(folder: Path, last: str) -> Iterator[Path]:
    """Yield an empty folder, whose files replace their namesakes in `folder` once all are written.

    The old file `last` goes first and the new one comes last, so it never stands beside files of
    another run. Other files in `folder` are kept.
    """
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".partial.", dir=folder) as name:
            yield Path(name)
            (folder / last).unlink(missing_ok=True)
            for path in sorted(Path(name).iterdir(), key=lambda path: path.name == last):
                path.replace(folder / path.name)
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()  # only if it is still empty
