"""Where the datasets' raw files are, which must be downloaded, and whether one has changed.

Snakemake deletes a rule's outputs before it runs the rule again. So only a file that is absent is
an output of `fetch`, and a stored dataset whose raw files are gone is an output of no rule.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pipeline.origins import fingerprint, is_as_downloaded, record_origin, source_name
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import Entry, File, files, reading_options


class RawFiles:
    """The raw files of all datasets.

    `exists` is Snakemake's function, and `prefix` is an importing workflow's. If the files are
    `in_storage`, they cannot be opened while a run is planned.
    """

    def __init__(
        self,
        entries: Mapping[str, Entry],
        exists: Callable[[str], bool],
        prefix: str = "",
        in_storage: bool = False,
    ) -> None:
        self._entries, self._prefix, self.in_storage = entries, prefix, in_storage
        self._exists = lambda path: exists(prefix + path)
        self.look()

    def look(self) -> None:
        """Find out which files there are. A download is named by its path under resources/."""
        self._downloads = {
            (name, file): self._download_path(name, file)
            for name, entry in self._entries.items()
            for file in files(entry)
            if file.remote
        }
        self.absent: dict[str, File] = {}
        for (_, file), download in self._downloads.items():
            if self._exists(f"resources/{download}"):
                self._adopt(download, file)
            else:
                self.absent[download] = file
        self.only_stored = [name for name in self._entries if self._is_only_stored(name)]

    def path(self, name: str, file: File) -> str:
        return f"resources/{self._downloads[name, file]}" if file.remote else own_path(file)

    def lacks(self, name: str) -> list[File]:
        """The files of a dataset that are yet to be downloaded."""
        remote = [file for file in files(self._entries[name]) if file.remote]
        return [file for file in remote if self._downloads[name, file] in self.absent]

    def fingerprints(self, name: str) -> list[str | None]:
        """A text that changes with each file, or None if its address or checksum identifies it."""
        return [self._fingerprint(name, file) for file in files(self._entries[name])]

    def _fingerprint(self, name: str, file: File) -> str | None:
        if not file.remote:
            return fingerprint(Path(own_path(file)))
        raw, origin = self._on_disk(self._downloads[name, file])
        if file.sha256 or self.in_storage or not raw.is_file() or is_as_downloaded(raw, origin):
            return None
        return fingerprint(raw)

    def _download_path(self, name: str, file: File) -> str:
        """DATASET/FILE, or DATASET/HASH/FILE if the first holds a file from another source."""
        usual, other = f"{name}/{file.name}", f"{name}/{source_name(file)[:12]}/{file.name}"
        if not self._exists(f"resources/{usual}"):
            return other if self._exists(f"resources/{other}") else usual
        origin = f"resources/.origins/{usual}"
        is_another = self._exists(origin) and not self._exists(f"{origin}/{source_name(file)}")
        return other if is_another else usual

    def _adopt(self, download: str, file: File) -> None:
        """A file that was put by hand, or by an earlier release, stands for today's address."""
        raw, origin = self._on_disk(download)
        if not (file.sha256 or self.in_storage or origin.exists()):
            with suppress(OSError):  # resources/ may be read-only
                record_origin(raw, file, origin, downloaded=False)

    def _on_disk(self, download: str) -> tuple[Path, Path]:
        resources = Path(self._prefix, "resources")
        return resources / download, resources / ".origins" / download

    def _is_only_stored(self, name: str) -> bool:
        entry, store = self._entries[name], Path(self._prefix, f"results/data/{name}.h5")
        if self.in_storage or not self.lacks(name) or not store.exists():
            return False
        return all(file.remote for file in files(entry)) and _holds(store, entry)


def own_path(file: File) -> str:
    return str(Path(file.places[0]).expanduser())


def _holds(store: Path, entry: Entry) -> bool:
    """Whether the HDF5 file was made from this entry's files, with its options for reading."""
    from shuffled_sgd.datasets.store import describe  # NumPy would slow down every other plan

    try:
        facts = describe(store)
    except InputError:
        return False
    checksums, made_from = facts["sha256"], facts["entry"]
    if checksums.keys() != {file.name for file in files(entry)}:
        return False
    if any(file.sha256 not in (None, checksums[file.name]) for file in files(entry)):
        return False
    if made_from is None:  # as before release 0.5: only the number of rows can be checked
        has_options = reading_options(entry).keys() - {"format", "n", "d", "declared_width"}
        return not has_options and entry.get("n", facts["n"]) == facts["n"]
    earlier_sources = {source_name(file) for file in files(made_from)}
    same_sources = all(file.sha256 or source_name(file) in earlier_sources for file in files(entry))
    return same_sources and reading_options(made_from) == reading_options(entry)
