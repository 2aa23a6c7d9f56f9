"""One entry to every file format, for the command line and the pipeline alike."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shuffled_sgd.datasets import libsvm
from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note
from shuffled_sgd.readers import arrays, image_files, table_files
from shuffled_sgd.readers.delimited import read_delimited
from shuffled_sgd.readers.features import encode
from shuffled_sgd.readers.formats import (
    FORMATS,
    Reading,
    checked_options,
    flag,
    format_of,
    is_labels_file,
)


def _read_store(path: Path, _: Reading) -> Dataset:
    from shuffled_sgd.datasets.store import load  # no other format needs h5py

    return load(path)


def _read_libsvm(path: Path, how: Reading) -> Dataset:
    labelled = not (how.no_target or how.predicting)
    dataset = libsvm.read_libsvm(path, how.encoding, how.header, labelled)
    matrix: Any = dataset.matrix
    base, notes = how.like.get("index_base", dataset.index_base), dataset.notes
    if "width" in how.like:
        entries = matrix.nnz
        if dataset.index_base > base:
            matrix.resize(matrix.shape[0], matrix.shape[1] + 1)
            matrix.indices += 1
        matrix = matrix[:, 1:] if dataset.index_base < base else matrix
        matrix.resize(matrix.shape[0], how.like["width"])
        if unseen := entries - matrix.nnz:
            notes = (Note(f"Left out {unseen:,} entries outside the training indices."), *notes)
    encoding = {"index_base": base, "width": matrix.shape[1]}
    return replace(dataset, matrix=matrix, notes=notes, encoding=encoding)


def _as_note(note: Any) -> Note:
    if isinstance(note, Note):
        return note
    return Note(note.removeprefix("Warning: "), is_warning=note.startswith("Warning: "))


_READERS: dict[str, Callable[[Path, Reading], Dataset | RowStream]] = {
    "libsvm": _read_libsvm,
    "csv": lambda path, how: encode(read_delimited(path, how), how),
    "tsv": lambda path, how: encode(read_delimited(path, how), how),
    "excel": lambda path, how: encode(table_files.read_excel(path, how), how),
    "parquet": lambda path, how: encode(table_files.read_parquet(path, how), how),
    "arff": lambda path, how: encode(table_files.read_arff(path, how), how),
    "npy": arrays.read_npy,
    "npz": arrays.read_npz,
    "mat": arrays.read_mat,
    "mtx": arrays.read_mtx,
    "idx": image_files.read_idx_pair,
    "images": image_files.read_folder,
    "hdf5": _read_store,
}


def read_file(
    path: str | Path, *, like: Dataset | None = None, regression: bool = False, **options: Any
) -> Dataset:
    """Read a data file, or a folder of images or of Parquet parts.

    Parameters
    ----------
    path
        Its ending names the format, unless the option `format` does.
    like
        A training set that this function returned. The file is read with the same options, and
        gets the same columns, categories and fill values.
    regression
        Whether labels such as 5% or $10 are numbers, and not the names of classes.
    **options
        Those of `formats.OPTIONS`.

    Returns
    -------
    Dataset
    """
    if like and like.labels is not None:
        regression = like.labels.dtype.kind == "f"
    encoding = like.encoding if like else {}
    dataset = _in_memory(_read(Path(path), options, encoding, regression=regression))
    if like and dataset.shape[1] != like.shape[1]:
        raise InputError(
            f"{path}: has {dataset.shape[1]} features, but the training data has {like.shape[1]}"
        )
    return dataset


def read_source(path: str | Path, **options: Any) -> Dataset | RowStream:
    """As `read_file`, but images stay a stream, since they may not fit in memory."""
    return _read(Path(path), options, {})


def read_to_predict(source: Any, like: dict[str, Any], options: dict[str, Any]) -> Dataset:
    """A file or a pandas frame, read as the training file was.

    `like` is that file's `Dataset.encoding`, with its number of features as "width".
    The labels are not read, and may be absent. A table's rows that cannot be scored are left out,
    and `kept` says which. An array keeps its rows that are not finite.
    """
    if isinstance(source, str | Path):
        return _in_memory(_read(Path(source), options, like, predicting=True))
    how = Reading(**_inherited(like) | checked_options(options), like=like, predicting=True)
    dataset = encode(table_files.frame_table("rows", source, how), how)
    return replace(dataset, notes=tuple(map(_as_note, dataset.notes)))


def _read(
    path: Path,
    options: dict[str, Any],
    like: dict[str, Any],
    predicting: bool = False,
    regression: bool = False,
) -> Dataset | RowStream:
    given, inherited = checked_options(options), _inherited(like)
    format = given.pop("format", None) or format_of(path, {*given, *inherited})
    format = format or like.get("format", "libsvm")
    taken = {"no_target", *FORMATS[format].options}
    for name in sorted(set(given) - taken):
        fault = "has its own labels and takes" if name == "target" else "takes"
        raise InputError(
            f"{path}: the format {format} {fault} no {flag(name)}; for a table of text,"
            " pass --format csv"
        )
    given = {name: value for name, value in inherited.items() if name in taken} | given
    how = Reading(format, **given, like=like, predicting=predicting, regression=regression)
    if how.target is not None and how.no_target:
        raise InputError(f"{path}: give a target or say that there is none, not both")
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path}: the file is empty")
    if path.is_dir() != (format == "images") and format != "parquet":
        raise InputError(f"{path}: images need a folder, and no other format but Parquet takes one")

    dataset = _READERS[format](path, how)
    dataset = replace(dataset, notes=tuple(map(_as_note, dataset.notes)))
    if isinstance(dataset, Dataset):
        dataset = replace(dataset, encoding={"format": format, "options": given} | dataset.encoding)
    return replace(dataset, labels=None) if how.no_target or predicting else dataset


def _inherited(like: dict[str, Any]) -> dict[str, Any]:
    """The training file's options, for reading another file."""
    options = dict(like.get("options", {}))
    if like.get("target"):  # by its name, since the columns may be in another order
        options["target"] = like["target"]
    elif like.get("format") == "idx" or is_labels_file(options.get("target")):
        options.pop("target", None)  # that file holds the training labels
    return options


def _in_memory(dataset: Dataset | RowStream) -> Dataset:
    if isinstance(dataset, Dataset):
        return dataset
    n, d = dataset.shape
    matrix, notes = np.fromiter(dataset.rows, np.dtype((dataset.dtype, (d,))), n), dataset.notes
    return Dataset(matrix, dataset.labels, notes, encoding={"format": "images"})
