"""The config's `sources`: the user's own datasets, and changes to the catalogue's."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.raw_files import own_path
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import ARCHIVE_FORMATS, Entry, files, overridden
from shuffled_sgd.readers.formats import OPTIONS, format_of, is_labels_file, labels_file

# A name is part of paths, and of the wildcards that Snakemake hands to a cluster job.
_NAME = re.compile(r"""(?![. ])[^/\\{},'"\x00-\x1f]{1,100}(?<! )""")
# In a path, Snakemake reads these as a wildcard and as a variable.
_PLACEHOLDER = re.compile(r"\{.*\}|<[a-z][a-z0-9_]*>")
_PAPERS_FORMATS = ("builtin", "idx", *ARCHIVE_FORMATS)  # and LIBSVM without options
_WITH_LABELS_FILE = ("npy", "npz", "mat", "mtx", "idx")


def checked_entry(name: str, catalogued: Entry | None, changes: Mapping[str, Any]) -> Entry:
    """The entry of a source. `catalogued` is the one that it changes, if it is not new."""
    if not _NAME.fullmatch(name) or name in ("all", "available"):
        raise InputError(
            f"sources: {name!r} cannot be a name: it must not be 'all' or 'available', start"
            " with a dot, have spaces at its ends, or hold a slash, a brace, a comma or a quote"
        )
    try:
        if catalogued is None and "file" not in changes:
            raise InputError("a new dataset needs the key 'file'")
        if "labels_file" in changes:
            _check_labels_file({**(catalogued or {}), **changes})
        _check_paths(name, changes)
        entry = _with_labels_file(overridden(catalogued or {}, changes))
        _check_options(entry)
    except InputError as error:
        raise InputError(f"sources: {name}: {error}") from None
    return entry


def has_own_format(entry: Entry) -> bool:
    """Whether reading the dataset takes the code for users' files."""
    if _format(entry) == "libsvm":
        return bool(entry.keys() & {*OPTIONS, "labels_file"} - {"format"})
    return _format(entry) not in _PAPERS_FORMATS


def _format(entry: Entry) -> str | None:
    """None if the reader is left to tell, or to refuse the file."""
    if "format" in entry:
        return entry["format"]
    file = files(entry)[0]
    if not file.remote and Path(own_path(file)).is_dir():
        return None
    try:
        return format_of(Path("/", file.name), entry.keys() & OPTIONS) or "libsvm"
    except InputError:
        return None


def _with_labels_file(entry: Entry) -> Entry:
    """A file of labels that the reader would open by itself becomes an input of the job."""
    format, file = _format(entry), files(entry)[0]
    if format == "idx":
        entry = entry | {"format": format}
    if "labels_file" in entry or entry.get("no_target") or format not in _WITH_LABELS_FILE:
        return entry
    if file.remote and "target" not in entry:
        return entry
    if labels := labels_file(Path(own_path(file)), format, entry.get("target")):
        return overridden(entry, {"target": None, "labels_file": str(labels)})
    return entry


def _check_labels_file(entry: Entry) -> None:
    is_array = is_labels_file(files(entry)[1].name) and "target" not in entry
    if entry.get("format") != "idx" and not is_array:
        raise InputError(
            "only the format idx has a labels_file, unless that is a .npy file in place of `target`"
        )


def _check_paths(name: str, changes: Mapping[str, Any]) -> None:
    paths = [name]
    for file in files(changes):
        if file.remote and not re.fullmatch(r"[^{}]*[^.{}]", file.name):
            raise InputError(f"{file.places[0]} must end in a file name")
        paths.append(file.name if file.remote else file.places[0])
    for path in paths:
        if found := _PLACEHOLDER.search(path):
            raise InputError(f"Snakemake cannot have {found[0]} in a path")


def _check_options(entry: Entry) -> None:
    strays = sorted(entry.keys() & OPTIONS.keys() - {"format", "no_target"})
    if strays and not has_own_format(entry):
        raise InputError(f"the key {strays[0]} does not apply to its format")
