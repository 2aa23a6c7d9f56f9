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
    """Yield an empty folder. If the block succeeds, the files in it move to `folder`.

    `last` names the file that marks a complete set. Its old version is deleted before any file
    moves, and its new version moves last. So it never stands beside the files of another run.
    Files in `folder` that have no new version are kept.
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
