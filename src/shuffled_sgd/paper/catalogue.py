"""Where each dataset comes from. The Snakefile imports this, so it must not load NumPy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

Entry = dict[str, Any]

ARCHIVE_FORMATS = ("cifar", "tiff_zip")  # which only the pipeline reads
_FILE_KEYS = ("file", "sha256", "labels_file", "labels_sha256")
# These keys affect the experiments on a dataset, but not what is stored.
_LATER_KEYS = ("chunk_scale", "copy", "entries", "large", "loss", "positive", "published_ratio")


@dataclass(frozen=True)
class File:
    """One raw file or folder of a dataset."""

    places: tuple[str, ...]  # its path, or the addresses to try in turn
    sha256: str | None = None

    @property
    def remote(self) -> bool:
        return is_address(self.places[0])

    @property
    def name(self) -> str:
        first = self.places[0]
        return PurePosixPath(unquote(urlsplit(first).path) if self.remote else first).name


def is_address(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def without_password(place: str) -> str:
    """An address without its `user:password@`, which must not get into results that are shared."""
    return re.sub(r"//[^/?#]*@", "//", place, count=1) if is_address(place) else place


def without_passwords(entry: Mapping[str, Any]) -> Entry:
    clean = dict(entry)
    for prefix in ("", "labels_"):
        if f"{prefix}file" in entry:
            clean[f"{prefix}file"] = [*map(without_password, _file(entry, prefix).places)]
    return clean


def load_catalogue() -> dict[str, dict[str, Entry]]:
    """The entries of the groups "paper" and "demo", by name."""
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def files(entry: Mapping[str, Any]) -> list[File]:
    """The file of the matrix, then that of the labels if they have their own."""
    return [_file(entry, prefix) for prefix in ("", "labels_") if f"{prefix}file" in entry]


def reading_options(entry: Mapping[str, Any]) -> Entry:
    """The keys that decide how the files are read and checked, and so what is stored."""
    return {key: value for key, value in entry.items() if key not in (*_FILE_KEYS, *_LATER_KEYS)}


def overridden(entry: Mapping[str, Any], changes: Mapping[str, Any]) -> Entry:
    """The entry with a user's changes. A change to None removes the key.

    If a file gets another name, the entry's checksum no longer applies to it.
    """
    merged = {**entry, **changes}
    for prefix in ("", "labels_"):
        if f"{prefix}file" in entry and _file(entry, prefix).name != _file(merged, prefix).name:
            merged[f"{prefix}sha256"] = changes.get(f"{prefix}sha256")
    return {key: value for key, value in merged.items() if value is not None}


def _file(entry: Mapping[str, Any], prefix: str) -> File:
    places = entry[f"{prefix}file"]
    if isinstance(places, str):
        places = [places]
    digest = entry.get(f"{prefix}sha256")
    return File(places=tuple(places), sha256=digest and digest.lower())
