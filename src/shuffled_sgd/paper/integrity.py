"""Checks that a raw file is the right one, and is complete."""

import hashlib
import os
import zipfile
from pathlib import Path

from shuffled_sgd.datasets.text_files import DAMAGE, HTML, OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import File


def members(folder: Path) -> list[str]:
    """The sorted paths of the files under a folder, except hidden ones."""
    names = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + name for name in files if not name.startswith(".")]
    return sorted(names)


def checksum(path: Path, pinned: str | None = None) -> str:
    """The SHA-256, which must be the pinned one if there is one.

    For a folder, this is the SHA-256 of the lines that `sha256sum` prints for its members.
    """
    if path.is_dir():
        lines = "".join(f"{checksum(path / name)}  {name}\n" for name in members(path))
        seen = hashlib.sha256(os.fsencode(lines)).hexdigest()
    else:
        with path.open("rb") as stream:
            seen = hashlib.file_digest(stream, "sha256").hexdigest()
    if pinned and seen != pinned:
        raise InputError(f"wrong checksum: SHA-256 is {seen}, not {pinned}")
    return seen


def verify(path: Path, file: File) -> None:
    """Refuse a download that is empty, is a web page, or does not have the pinned checksum.

    If no checksum is pinned, an archive is unpacked to its end to see that it is complete.
    """
    with path.open("rb") as stream:
        start = stream.read(1024).decode("utf-8-sig", "replace")
    if not start:
        raise InputError("the file is empty")
    if start.lstrip().lower().startswith(HTML):
        raise InputError("it is an HTML page, not data")
    if file.sha256:
        checksum(path, file.sha256)
        return
    ending = Path(file.name).suffix.lower()
    try:
        if ending in OPENERS:
            with OPENERS[ending](path, "rb") as unpacked:
                while unpacked.read(1 << 20):
                    pass
        elif ending == ".zip":
            with zipfile.ZipFile(path) as archive:
                if member := archive.testzip():
                    raise zipfile.BadZipFile(member)
    except (zipfile.BadZipFile, *DAMAGE) as error:
        raise InputError(f"the archive is cut short or damaged ({error})") from None
