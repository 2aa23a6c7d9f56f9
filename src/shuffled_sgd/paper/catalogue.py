"""Where each dataset comes from. The Snakefile imports this, so it needs no NumPy."""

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
# These matter only after a dataset is stored.
_LATER_KEYS = ("chunk_scale", "copy", "entries", "large", "loss", "positive", "published_ratio")


@dataclass(frozen=True)
class File:
    """One file of a dataset: the path of a file or folder, or addresses to try in turn."""

    places: tuple[str, ...]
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
    """A checksum belongs to a file name, so it lapses when that changes."""
    merged = {**entry, **changes}
    for prefix in ("", "labels_"):
        if f"{prefix}file" in entry and _file(entry, prefix).name != _file(merged, prefix).name:
            merged[f"{prefix}sha256"] = changes.get(f"{prefix}sha256")
    return {key: value for key, value in merged.items() if value is not None}


def _file(entry: Mapping[str, Any], prefix: str) -> File:
    places = entry[f"{prefix}file"]
    digest = entry.get(f"{prefix}sha256")
    return File((places,) if isinstance(places, str) else tuple(places), digest and digest.lower())
