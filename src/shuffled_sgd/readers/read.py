"""One entry to every file format: read the cells, split the rows, fit a schema, and apply it."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.libsvm import read_libsvm
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import arrays, formats, image_files, table_files
from shuffled_sgd.readers.delimited import read_delimited
from shuffled_sgd.readers.features import Encoded, transform
from shuffled_sgd.readers.fitting import fit_schema
from shuffled_sgd.readers.formats import (
    FORMATS,
    Labels,
    Reading,
    Training,
    checked_options,
    format_of,
)
from shuffled_sgd.readers.holdout import held_out_rows
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import listing


def load_data(path: str | Path, **reading_options: Any) -> tuple[Any, np.ndarray | None]:
    """The features and labels of any file that the commands read, or of the pipeline's HDF5 store.

    Parameters
    ----------
    path : str or Path
        A file, or a folder of images or of Parquet parts.
    **reading_options
        The commands' options for reading, such as `target="price"` or `drop=["name"]`.

    Returns
    -------
    A : ndarray or csr_array of shape (n, d)
    y : ndarray of shape (n,), or None without labels
        Floats, or text where the labels are words, codes or sets.
    """
    dataset = read_file(path, **reading_options)
    if names := [*dataset.schema.identifiers]:
        warnings.warn(f"left out as identifiers: {listing(names)}; see `keep`", stacklevel=2)
    return dataset.matrix, dataset.labels


def read_file(
    path: str | Path,
    labels: Labels = None,
    holdout: tuple[float, int] | None = None,
    training: Training | None = None,
    /,
    **options: Any,
) -> Encoded:
    """A file, with a schema of its own. `holdout`, a share and a seed, sets rows aside first."""
    how = replace(_reading(path, checked_options(options), labels), training=training)
    rows = _in_memory(_cells(how))
    if holdout is None:
        return _fitted(rows, how)
    held = held_out_rows(rows, how, *holdout)
    dataset = _fitted(rows, how, np.flatnonzero(~held))
    if isinstance(rows, Table):
        held = held[dataset.kept[rows.in_frame]]
    if not held.any():
        raise InputError(f"{path}: no held-out row can be scored; raise ", Option("holdout"))
    return replace(dataset, held_out=held)


def read_source(path: str | Path, **options: Any) -> Dataset | RowStream:
    """As `read_file`, but images stay a stream, since they may not fit in memory."""
    how = _reading(path, checked_options(options), None)
    rows = _cells(how)
    return rows if isinstance(rows, RowStream) else _fitted(rows, how)


def read_like(
    schema: Schema, source: Any, labels: Labels = None, **options: Any
) -> tuple[Encoded, pd.DataFrame]:
    """New rows with the training rows' features, and the columns of the option `copy`.

    `source` is a path, a pandas frame or a matrix. If the labels are "unread", a table's rows that
    cannot be scored are left out, and `kept` says which; an array keeps those that are not finite.
    """
    copy = tuple(options.pop("copy", ()))
    given = checked_options(options)
    if isinstance(source, str | Path):
        how = replace(_reading(source, given, labels, schema), copy=copy)
        rows = _in_memory(_cells(how, schema))
    else:
        how = Reading(Path("rows"), **_inherited(schema) | given, labels=labels)
        if isinstance(source, pd.DataFrame):
            rows = table_files.frame_table(source, how, schema)
        else:
            rows = Dataset(source)
            how = replace(how, format="npy", target=given.get("target"))
    copied = _copied(rows, how)
    return transform(schema, rows, how, new=True), copied


def _fitted(rows: Table | Dataset, how: Reading, training: np.ndarray | None = None) -> Encoded:
    n = len(rows.frame) if isinstance(rows, Table) else rows.shape[0]
    schema, notes = fit_schema(rows, how, np.arange(n) if training is None else training)
    dataset = transform(schema, rows, how, new=False)
    labels = None if how.no_target else dataset.labels
    return replace(dataset, labels=labels, notes=(*notes, *dataset.notes))


def _reading(
    source: str | Path, given: dict[str, Any], labels: Labels, schema: Schema | None = None
) -> Reading:
    """How to read a file, from the `given` options and those of the training file's `schema`."""
    path = Path(source)
    format = given.pop("format", None) or _format(path, given, schema)
    _check_file(path, format, given)
    inherited = _inherited(schema) if schema else {}
    inherited = {name: inherited[name] for name in FORMATS[format].options if name in inherited}
    if schema and not schema.target and format in ("npz", "mat"):
        array_of_labels = schema.options.get("target")
        if not formats.is_labels_file(array_of_labels):
            inherited["target"] = array_of_labels
    inherits_encoding = "encoding" in inherited and "encoding" not in given
    options = inherited | given
    return Reading(path, format, **options, labels=labels, inherits_encoding=inherits_encoding)


def _format(path: Path, given: dict[str, Any], schema: Schema | None) -> str:
    if schema is None:
        return format_of(path, set(given)) or "libsvm"
    hints = {*given, "target"} if schema.columns else set(given)  # only a table takes a target
    return format_of(path, hints) or schema.format


def _check_file(path: Path, format: str, given: dict[str, Any]) -> None:
    for name in sorted(set(given) - {"no_target", *FORMATS[format].options}):
        fault = "has its own labels and takes" if name == "target" else "takes"
        cure = "; for a table of text, pass ", Option("format", "csv")
        raise InputError(f"{path}: the format {format} {fault} no ", Option(name), *cure)
    if "target" in given and "no_target" in given:
        raise InputError(f"{path}: give a target or say that there is none, not both")
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path}: the file is empty")
    if path.is_dir() != (format == "images") and format != "parquet":
        raise InputError(f"{path}: images need a folder, and no other format but Parquet takes one")


def _inherited(schema: Schema) -> dict[str, Any]:
    """The training file's options that also apply to new rows. The schema replaces the others."""
    names = ["missing", "na", "separator", "encoding", "sheet"]
    if schema.options.get("header") or schema.header is None:
        names.append("header")
    options = {name: schema.options[name] for name in names if name in schema.options}
    if not schema.columns:  # a matrix's schema has no means to fill in
        options["missing"] = "refuse"
    return options


def _cells(how: Reading, schema: Schema | None = None) -> Table | Dataset | RowStream:
    match how.format:
        case "csv" | "tsv":
            return read_delimited(how, schema)
        case "excel":
            return table_files.read_excel(how, schema)
        case "parquet":
            return table_files.read_parquet(how, schema)
        case "arff":
            return table_files.read_arff(how, schema)
        case "libsvm":
            return read_libsvm(how.path, how.encoding, how.header, how.reads_labels)
        case "idx":
            return image_files.read_idx_pair(how)
        case "images":
            return image_files.read_folder(how)
        case "hdf5":
            from shuffled_sgd.datasets.store import load  # no other format needs h5py

            return load(how.path)
    return arrays.read_arrays(how, transposed=bool(schema and schema.transposed))


def _in_memory(rows: Table | Dataset | RowStream) -> Table | Dataset:
    if not isinstance(rows, RowStream):
        return rows
    matrix = np.fromiter(rows.rows, np.dtype((rows.dtype, rows.shape[1:])), rows.shape[0])
    return Dataset(matrix, rows.labels, rows.notes, image=rows.image)


def _copied(rows: Table | Dataset, how: Reading) -> pd.DataFrame:
    if isinstance(rows, Table):
        # Objects, so that whole numbers stay whole beside empty rows.
        columns = rows.frame[rows.find_all(how.copy)].astype(object)
        return columns.set_axis(np.flatnonzero(rows.in_frame)).reindex(range(len(rows.in_frame)))
    places = arrays.find_all(rows, how, how.copy)
    values = sparse.csr_array(rows.matrix[:, places]).toarray() if places else None
    return pd.DataFrame(values, range(rows.shape[0]), [str(k + 1) for k in places])
