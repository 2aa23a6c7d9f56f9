"""One entry to every file format: read the cells, split the rows, fit a schema, and apply it."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.libsvm import read_libsvm
from shuffled_sgd.datasets.text_files import blocks
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import arrays, formats, image_files, table_files
from shuffled_sgd.readers.delimited import read_delimited
from shuffled_sgd.readers.features import Encoded, transform
from shuffled_sgd.readers.fitting import fit_schema, held_out_rows
from shuffled_sgd.readers.formats import FORMATS, Labels, Reading, checked_options, format_of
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
    /,
    **options: Any,
) -> Encoded:
    """A training file. `holdout`, a share and a seed, sets rows aside before any fit."""
    how = _reading(path, checked_options(options), labels)
    rows = _in_memory(_cells(how))
    if holdout is None:
        return _fitted(rows, how)
    held = held_out_rows(rows, how, *holdout)
    dataset = _fitted(rows, how, np.flatnonzero(~held))
    held = held[dataset.kept[rows.in_frame]] if isinstance(rows, Table) else held
    if not held.any():
        raise InputError(f"{path}: no held-out row can be scored; raise ", Option("holdout"))
    return replace(dataset, held_out=held)


def read_source(path: str | Path, **options: Any) -> Dataset | RowStream:
    """As `read_file`, but images stay a stream, since they may not fit in memory."""
    how = _reading(path, checked_options(options), None)
    return rows if isinstance(rows := _cells(how), RowStream) else _fitted(rows, how)


def read_like(
    schema: Schema, source: Any, labels: Labels = None, **options: Any
) -> tuple[Encoded, pd.DataFrame]:
    """New rows with the training rows' features, and the columns of the option `copy`.

    `source` is a path, a pandas frame or a matrix. If the labels are "unread", a table's rows that
    cannot be scored are left out, and `kept` says which; an array keeps those that are not finite.
    """
    copy, given = tuple(options.pop("copy", ())), checked_options(options)
    if isinstance(source, str | Path):
        how = replace(_reading(source, given, labels, schema), copy=copy)
        rows = _in_memory(_cells(how, schema))
    else:
        how = Reading(Path("rows"), **_inherited(schema) | given, labels=labels)
        if isinstance(source, pd.DataFrame):
            rows = table_files.frame_table(source, how, schema)
        else:
            rows, how = Dataset(source), replace(how, format="npy", target=given.get("target"))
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
    path, inherited = Path(source), _inherited(schema) if schema else {}
    hints = {*given, *(["target"] if schema and schema.columns else [])}
    format = given.pop("format", None) or format_of(path, hints)
    format = format or (schema.format if schema else "libsvm")
    taken = {"no_target", *FORMATS[format].options}
    for name in sorted(set(given) - taken):
        fault = "has its own labels and takes" if name == "target" else "takes"
        cure = "; for a table of text, pass ", Option("format", "csv")
        raise InputError(f"{path}: the format {format} {fault} no ", Option(name), *cure)
    if "target" in given and "no_target" in given:
        raise InputError(f"{path}: give a target or say that there is none, not both")
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path}: the file is empty")
    if path.is_dir() != (format == "images") and format != "parquet":
        raise InputError(f"{path}: images need a folder, and no other format but Parquet takes one")
    inherited = {name: value for name, value in inherited.items() if name in taken}
    if schema and schema.strict and "encoding" in inherited:
        with suppress(InputError):  # UTF-8 would pass for cp1252, and get other categories
            if not any("\0" in block for block in blocks(path)):
                del inherited["encoding"]
    array = schema.options.get("target") if schema and not schema.target else None
    if format in ("npz", "mat") and not formats.is_labels_file(array):  # that has training's labels
        inherited["target"] = array
    return Reading(path, format, **inherited | given, labels=labels)


def _inherited(schema: Schema) -> dict[str, Any]:
    """The training file's options that still have a say. The schema has settled the others."""
    names = ["missing", "na", "separator", "encoding", "sheet"]
    names += ["header"] if schema.options.get("header") or schema.header is None else []
    names += [] if schema.strict else ["decimal"]
    options = {name: schema.options[name] for name in names if name in schema.options}
    return options if schema.columns else options | {"missing": "refuse"}  # it has no means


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
