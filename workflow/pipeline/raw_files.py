"""Where the datasets' raw files are, which must be downloaded, and whether one has changed.

Snakemake deletes a rule's outputs before it runs the rule again. So only a file that is absent is
an output of `fetch`, and a stored dataset whose raw files are gone is an output of no rule.
"""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import Entry, File, files, reading_options
from shuffled_sgd.paper.integrity import checksum, members

# Larger sources take too long to read whenever a run is planned.
_MOST_BYTES_TO_READ, _MOST_FILES_TO_READ = 2**26, 1000


class RawFiles:
    """`exists` is Snakemake's, which knows of storage. `prefix` is an importing workflow's."""

    def __init__(
        self, entries: Mapping[str, Entry], exists: Callable[[str], bool], prefix: str = ""
    ) -> None:
        self._entries, self._prefix = entries, prefix
        self._exists = lambda path: exists(prefix + path)
        self.look()

    def look(self) -> None:
        """Find out which files there are."""
        self._downloads = {
            (name, file): self._download_path(name, file)
            for name, entry in self._entries.items()
            for file in files(entry)
            if file.remote
        }
        # The files to download, by their paths under resources/.
        self.absent = {
            path: file
            for (_, file), path in self._downloads.items()
            if not self._exists(f"resources/{path}")
        }
        self.only_stored = [name for name in self._entries if self._is_only_stored(name)]

    def path(self, name: str, file: File) -> str:
        return f"resources/{self._downloads[name, file]}" if file.remote else own_path(file)

    def lacks(self, name: str) -> list[File]:
        """The files of a dataset that are yet to be downloaded."""
        return [
            f for f in files(self._entries[name]) if self._downloads.get((name, f)) in self.absent
        ]

    def fingerprints(self, name: str) -> list[str | None]:
        """For each file, a text that changes with it. None where its address or pin says it all."""
        return [self._fingerprint(name, file) for file in files(self._entries[name])]

    def _fingerprint(self, name: str, file: File) -> str | None:
        if not file.remote:
            return fingerprint(Path(own_path(file)))
        download = self._downloads[name, file]
        path = Path(self._prefix, "resources", download)
        if file.sha256 or not path.is_file():
            return None
        origin = Path(self._prefix, "resources/.origins", download)
        was_put_by_hand = not (origin / _content_mark(path)).exists()
        return fingerprint(path) if was_put_by_hand else None

    def _download_path(self, name: str, file: File) -> str:
        """DATASET/FILE, unless a download from another address is there. Then, a sub-folder."""
        usual, other = f"{name}/{file.name}", f"{name}/{_source_mark(file)[:12]}/{file.name}"
        if not self._exists(f"resources/{usual}"):
            return other if self._exists(f"resources/{other}") else usual
        origin = f"resources/.origins/{usual}"
        is_another = self._exists(origin) and not self._exists(f"{origin}/{_source_mark(file)}")
        return other if is_another else usual

    def _is_only_stored(self, name: str) -> bool:
        entry, store = self._entries[name], Path(self._prefix, f"results/data/{name}.h5")
        all_remote = all(file.remote for file in files(entry))
        return bool(self.lacks(name)) and all_remote and store.exists() and _holds(store, entry)


def own_path(file: File) -> str:
    return str(Path(file.places[0]).expanduser())


def record_origin(download: Path, file: File, origin: Path) -> None:
    """Say where a download came from, in the names of empty files that `exists` can ask for."""
    origin.mkdir(parents=True, exist_ok=True)
    for mark in (_address_mark(file), checksum(download), _content_mark(download)):
        (origin / mark).touch()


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


def _address_mark(file: File) -> str:
    return digest(file.places)


def _source_mark(file: File) -> str:
    """A pinned file is the same from any address."""
    return file.sha256 or _address_mark(file)


def _content_mark(download: Path) -> str:
    size = download.stat().st_size
    return checksum(download) if size <= _MOST_BYTES_TO_READ else f"{size}_bytes"


def _holds(store: Path, entry: Entry) -> bool:
    """Whether the HDF5 file was made from this entry's files, with its options for reading."""
    from shuffled_sgd.datasets.store import describe  # NumPy would slow down every other plan

    try:
        facts = describe(store)
    except InputError:
        return False
    if (made_from := facts["entry"]) is None:  # releases before 0.5 did not record it
        if reading_options(entry).keys() - {"format", "n", "d", "declared_width"}:
            return False
        made_from = entry | {"n": facts["n"]} if "n" in entry else entry
    if reading_options(made_from) != reading_options(entry) or len(files(made_from)) != len(
        files(entry)
    ):
        return False
    return all(
        new.name in facts["sha256"]
        and (new.sha256 == facts["sha256"][new.name] if new.sha256 else new.places == old.places)
        for old, new in zip(files(made_from), files(entry), strict=True)
    )
