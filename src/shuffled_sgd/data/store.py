"""Datasets in HDF5. docs/outputs.md gives the layout."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from shuffled_sgd.atomic import atomic
from shuffled_sgd.data.dataset import Dataset, RowStream
from shuffled_sgd.errors import InputError

FORMAT_VERSION = 1

# Written in blocks of rows and read in panels of columns, so that both touch whole chunks.
_CHUNK = (256, 512)
_CSR_PARTS = ("data", "indices", "indptr")


def save(path: Path, dataset: Dataset | RowStream, checksums: Mapping[str, str]) -> None:
    """`checksums` has the SHA-256 of each source file, by its name."""
    # Through a Python file: HDF5's own driver locks, which fails on NFS.
    with atomic(path) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["source_sha256"] = json.dumps(checksums)
        if isinstance(dataset, RowStream):
            _save_stream(file, dataset)
        else:
            _save_whole(file, dataset)


def _save_stream(file: h5py.File, stream: RowStream) -> None:
    n, d = file.attrs["shape"] = stream.shape
    chunks = min(n, _CHUNK[0]), min(d, _CHUNK[1])
    matrix = file.create_dataset("matrix", (n, d), stream.dtype, chunks=chunks)
    for first in range(0, n, chunks[0]):
        matrix[first : first + chunks[0]] = np.stack(list(islice(stream.rows, chunks[0])))


def _save_whole(file: h5py.File, dataset: Dataset) -> None:
    file.attrs["shape"] = dataset.matrix.shape
    file.attrs["notes"] = json.dumps(dataset.notes)
    if isinstance(dataset.matrix, np.ndarray):
        file["matrix"] = dataset.matrix
    else:
        for part in _CSR_PARTS:
            file[f"matrix/{part}"] = getattr(dataset.matrix, part)
    if (labels := dataset.labels) is not None:
        words = labels.dtype.kind == "U"
        file["labels"] = np.array(labels.tolist(), h5py.string_dtype()) if words else labels


def load(path: Path) -> Dataset:
    with _opened(path) as file:
        labels = file.get("labels")
        if labels is not None:
            labels = labels.asstr()[:].astype(str) if labels.dtype.kind == "O" else labels[:]
        return Dataset(_matrix(file), labels, _notes(file))


@contextmanager
def open_matrix(path: Path, memory_limit: int) -> Iterator[Any]:
    """The matrix; or, if it is dense and has more bytes than the limit, its h5py.Dataset."""
    with _opened(path) as file:
        stored = file["matrix"]
        large = isinstance(stored, h5py.Dataset) and stored.nbytes > memory_limit
        yield stored if large else _matrix(file)


def describe(path: Path) -> dict[str, Any]:
    """What the file holds and where it came from, without reading the matrix."""
    with _opened(path) as file:
        n, d = map(int, file.attrs["shape"])
        dense = isinstance(file["matrix"], h5py.Dataset)
        values = file["matrix" if dense else "matrix/data"]
        return {
            "n": n,
            "d": d,
            "storage": f"{'dense' if dense else 'CSR'} {values.dtype}",
            "sha256": json.loads(file.attrs["source_sha256"]),
            "notes": _notes(file),
        }


def _notes(file: h5py.File) -> tuple[str, ...]:
    return tuple(json.loads(file.attrs.get("notes", "[]")))


def _matrix(file: h5py.File) -> np.ndarray | sparse.csr_array:
    stored = file["matrix"]
    if isinstance(stored, h5py.Dataset):
        return stored[:]
    parts = tuple(stored[part][:] for part in _CSR_PARTS)
    matrix = sparse.csr_array(parts, tuple(map(int, file.attrs["shape"])))
    matrix.check_format()
    return matrix


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        raise InputError(f"{path}: cannot be read as HDF5 ({error})") from None
    with file:
        version = file.attrs.get("format_version")
        if version is None or "matrix" not in file:
            raise InputError(f"{path}: this HDF5 file was not written by shuffled-sgd")
        if version != FORMAT_VERSION:
            raise InputError(f"{path}: has format version {version}; upgrade shuffled-sgd")
        yield file
