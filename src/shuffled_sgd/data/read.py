"""One entry to every file format, for the command line and the pipeline alike."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shuffled_sgd.data import arrays, frames, images, libsvm, store, table
from shuffled_sgd.data.dataset import Dataset, RowStream
from shuffled_sgd.data.encoding import encode
from shuffled_sgd.data.formats import FORMATS, OPTIONS, Reading, flag, format_of
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import listing

# A reader takes the path, the options, and the training file's encoding (empty without one).
_READERS: dict[str, Callable[[Path, Reading, dict[str, Any]], Dataset | RowStream]] = {
    "libsvm": libsvm.read_libsvm,
    "csv": lambda path, how, like: encode(table.read_table(path, how), how, like),
    "tsv": lambda path, how, like: encode(table.read_table(path, how), how, like),
    "excel": lambda path, how, like: encode(frames.read_excel(path, how), how, like),
    "parquet": lambda path, how, like: encode(frames.read_parquet(path), how, like),
    "arff": lambda path, how, like: encode(frames.read_arff(path), how, like),
    "npy": lambda path, how, like: arrays.read_npy(path, how),
    "npz": lambda path, how, like: arrays.read_npz(path, how),
    "mat": lambda path, how, like: arrays.read_mat(path, how),
    "mtx": lambda path, how, like: arrays.read_mtx(path, how),
    "idx": images.read_idx_pair,
    "images": lambda path, how, like: images.read_folder(path),
    "hdf5": lambda path, how, like: store.load(path),
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_file(path: str | Path, *, like: Dataset | None = None, **options: Any) -> Dataset:
    """Read a data file, or a folder of images.

    Parameters
    ----------
    path
        Its ending names the format, unless the option `format` does.
    like
        A training set that this function returned. The file is read with the same options, and
        gets the same columns, categories and fill values.
    **options
        The fields of `formats.Reading`.

    Returns
    -------
    Dataset
    """
    dataset = read_source(path, like=like, **options)
    if isinstance(dataset, RowStream):
        n, d = dataset.shape
        matrix = np.fromiter(dataset.rows, np.dtype((dataset.dtype, (d,))), n)
        notes = []
        if dataset.labels is not None:
            notes = [
                f"The sub-folders ({listing(np.unique(dataset.labels).tolist())}) are the classes."
            ]
        dataset = Dataset(matrix, dataset.labels, tuple(notes), encoding={"format": "images"})
    if like and dataset.shape[1] != like.shape[1]:
        raise InputError(
            f"{path}: has {dataset.shape[1]} features, but the training data has {like.shape[1]}"
        )
    return dataset


def read_source(
    path: str | Path, *, like: Dataset | None = None, **options: Any
) -> Dataset | RowStream:
    """As `read_file`, but images stay a stream, since they may not fit in memory."""
    path, trained = Path(path), like.encoding if like else {}
    # The training table's target goes by its name: the columns may be in another order.
    given = trained.get("options", {}) | _given({"target": trained.get("target")}) | _given(options)
    format = given.pop("format", None) or format_of(path, set(given))
    format = format or trained.get("format", "libsvm")
    for name in sorted(set(given) - {"no_target", *FORMATS[format].options}):
        if not like:
            fault = "has its own labels and takes" if name == "target" else "takes"
            raise InputError(
                f"{path}: the format {format} {fault} no {flag(name)}; for a table of text,"
                " pass --format csv"
            )
        del given[name]  # it was meant for the training file
    how = Reading(format, **given)
    if how.target is not None and how.no_target:
        raise InputError(f"{path}: give a target or say that there is none, not both")
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path}: the file is empty")
    if path.is_dir() != (format == "images"):
        raise InputError(f"{path}: the format images, and no other, is read from a folder")

    dataset = _READERS[format](path, how, trained)
    if isinstance(dataset, Dataset):
        dataset = replace(dataset, encoding={"format": format, "options": given} | dataset.encoding)
    return replace(dataset, labels=None) if how.no_target else dataset


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that are set, checked. A config file may give a column as a number."""
    given: dict[str, Any] = {}
    for name, value in options.items():
        option = OPTIONS[name]
        if value is None or value in ((), []) or (option.kind == "flag" and not value):
            continue
        if option.kind == "columns":
            value = list(map(str, value if isinstance(value, list | tuple) else [value]))
        elif option.kind == "text":
            value = str(value).lower() if option.choices else str(value)
        if option.choices and value not in option.choices:
            raise InputError(f"unknown {name} {value!r}: choose from {', '.join(option.choices)}")
        given[name] = value
    if "separator" in given:
        mark = given["separator"] = _SEPARATOR_NAMES.get(given["separator"], given["separator"])
        if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
            raise InputError(f"the separator must be one character, tab or space, not {mark!r}")
    return given
