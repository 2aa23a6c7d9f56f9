"""Where each raw file came from, so that another address or another file is noticed.

The origin of resources/PATH is the folder resources/.origins/PATH. It holds empty files whose
names are the facts: Snakemake's `exists` can ask a storage provider for a name, but not for a text.
"""

import hashlib
from pathlib import Path

from shuffled_sgd.paper.catalogue import File, without_password
from shuffled_sgd.paper.integrity import checksum, members

# Larger sources take too long to read whenever a run is planned.
_MOST_BYTES_TO_READ, _MOST_FILES_TO_READ = 2**26, 1000


def source_name(file: File) -> str:
    """What the config asks for: the pinned checksum, or else the addresses."""
    return file.sha256 or _address_name(file)


def record_origin(raw: Path, file: File, origin: Path, *, downloaded: bool) -> None:
    """Note that `raw` stands for the file's addresses, and for a pin of its checksum."""
    names = [_address_name(file), checksum(raw)]
    if downloaded:
        names.append(_download_name(raw))
    origin.mkdir(parents=True, exist_ok=True)
    for name in names:
        (origin / name).touch()


def is_as_downloaded(raw: Path, origin: Path) -> bool:
    return (origin / _download_name(raw)).exists()


def fingerprint(path: Path) -> str:
    """The checksum of a small file or folder, and a hash of the sizes and dates of a large one."""
    paths = [path / name for name in members(path)] if path.is_dir() else [path]
    stats = {str(each): each.stat() for each in paths if each.exists()}
    size = sum(stat.st_size for stat in stats.values())
    if len(stats) == len(paths) <= _MOST_FILES_TO_READ and size <= _MOST_BYTES_TO_READ:
        return checksum(path)
    # `cp -p` and `touch` can set the date of modification, but not that of the last change.
    return digest([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()])


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _address_name(file: File) -> str:
    return digest([without_password(place) for place in file.places])


def _download_name(raw: Path) -> str:
    """It cannot use the file's dates, since Snakemake touches a job's outputs."""
    size = raw.stat().st_size
    return f"downloaded_{checksum(raw) if size <= _MOST_BYTES_TO_READ else size}"
