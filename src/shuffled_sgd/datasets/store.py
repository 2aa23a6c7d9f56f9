"""Datasets in HDF5. docs/outputs.md gives the layout."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from shuffled_sgd.atomic import atomic
from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.errors import DamagedFileError, InputError
from shuffled_sgd.messages import Note, as_key

FORMAT_VERSION = 1

# Written in blocks of rows and read in panels of columns, so that both touch whole chunks.
_CHUNK = (256, 512)
_CSR_PARTS = ("data", "indices", "indptr")
_DAMAGE = (OSError, KeyError, RuntimeError, ValueError)  # from h5py, JSON and SciPy's check


def save(
    path: Path,
    dataset: Dataset | RowStream,
    checksums: Mapping[str, str],
    entry: Mapping[str, Any] | None = None,
) -> None:
    """`checksums` has the SHA-256 of each source file, and `entry` says how they were read."""
    # From version 1.10 on, HDF5 keeps checksums of its own bookkeeping too.
    # Without a cache of chunks, a full disk fails the write, not a destructor that cannot raise.
    with (
        atomic(path) as partial,
        partial.open("w+b") as raw,
        h5py.File(raw, "w", libver=("v110", "v110"), rdcc_nbytes=0) as file,
    ):
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["source_sha256"] = json.dumps(checksums)
        file.attrs["entry"] = json.dumps(entry)
        file.attrs["shape"] = dataset.shape
        file.attrs["notes"] = json.dumps([note.line(as_key) for note in dataset.notes])
        if isinstance(dataset, RowStream):
            matrix = _create(file, "matrix", dataset.shape, dataset.dtype)
            for first in range(0, dataset.shape[0], _CHUNK[0]):
                matrix[first : first + _CHUNK[0]] = np.stack(list(islice(dataset.rows, _CHUNK[0])))
        elif isinstance(dataset.matrix, np.ndarray):
            _write(file, "matrix", dataset.matrix)
        else:
            for part in _CSR_PARTS:
                _write(file, f"matrix/{part}", getattr(dataset.matrix, part))
        if (labels := dataset.labels) is not None and labels.dtype.kind == "U":
            file["labels"] = np.array(labels.tolist(), h5py.string_dtype())  # takes no checksum
        elif labels is not None:
            _write(file, "labels", labels)


def _create(file: h5py.File, name: str, shape: tuple[int, ...], dtype: np.dtype) -> h5py.Dataset:
    """An array with a checksum for each chunk, which HDF5 checks on every read."""
    most = _CHUNK if len(shape) == 2 else (math.prod(_CHUNK),)
    chunks = tuple(map(min, shape, most)) if all(shape) else None
    return file.create_dataset(name, shape, dtype, chunks=chunks, fletcher32=bool(chunks))


def _write(file: h5py.File, name: str, array: np.ndarray) -> None:
    _create(file, name, array.shape, array.dtype)[...] = array


def load(path: Path) -> Dataset:
    with _open(path) as file, _naming_damage(path):
        labels = file["labels"] if "labels" in file else None  # noqa: SIM401 (get hides damage)
        if labels is not None:
            labels = labels.asstr()[:].astype(str) if labels.dtype.kind == "O" else labels[:]
        texts = {line: line.removeprefix("Warning: ") for line in _notes(file)}
        notes = tuple(Note(text, is_warning=text != line) for line, text in texts.items())
        return Dataset(_matrix(file), labels, notes)


class StreamedMatrix:
    """A dense matrix that stays on disk. It is read many times over, as `matrix[:, first:last]`.

    Checksums take most of the time of reading, so each chunk's is checked only the first time.
    """

    def __init__(self, stored: h5py.Dataset) -> None:
        self._stored, self.shape, self.dtype = stored, stored.shape, stored.dtype
        self._checked = np.zeros(self.shape[1], bool)  # for each column
        # Chunks hold the plain values, unless another tool has repacked the file.
        filters = stored.id.get_create_plist().get_nfilters()
        self._plain = stored.fletcher32 and filters == 1

    def __getitem__(self, index: tuple[slice, slice]) -> np.ndarray:
        rows, columns = index
        if not (self._plain and self._checked[columns].all()):
            panel = self._stored[:, columns]
            self._checked[columns] = True
            return panel[rows]
        (n, d), (height, width) = self.shape, self._stored.chunks
        first, last, _ = columns.indices(d)
        tops, lefts = range(0, n, height), range(first - first % width, last, width)
        chunks = np.empty((len(tops), height, len(lefts), width), self.dtype)
        for (i, top), (j, left) in product(enumerate(tops), enumerate(lefts)):
            _, raw = self._stored.id.read_direct_chunk((top, left))
            chunks[i, :, j] = np.ndarray((height, width), self.dtype, raw)
        panel = chunks.reshape(len(tops) * height, -1)[:n, first - lefts[0] : last - lefts[0]]
        return panel[rows]


@contextmanager
def open_matrix(path: Path, memory_limit: int) -> Iterator[Any]:
    """The matrix; or, if it is dense and has more bytes than the limit, a StreamedMatrix."""
    with _open(path) as file:
        with _naming_damage(path):
            stored = file["matrix"]
            large = isinstance(stored, h5py.Dataset) and stored.nbytes > memory_limit
            matrix = StreamedMatrix(stored) if large else _matrix(file)
        with _naming_damage(path, (OSError,) if large else ()):
            yield matrix


def describe(path: Path) -> dict[str, Any]:
    """What the file holds and where it came from, without reading the matrix."""
    with _open(path) as file, _naming_damage(path):
        n, d = map(int, file.attrs["shape"])
        dense = isinstance(file["matrix"], h5py.Dataset)
        values = file["matrix" if dense else "matrix/data"]
        return {
            "n": n,
            "d": d,
            "storage": f"{'dense' if dense else 'CSR'} {values.dtype}",
            "sha256": json.loads(file.attrs["source_sha256"]),
            "entry": json.loads(file.attrs.get("entry", "null")),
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
def _open(path: Path) -> Iterator[h5py.File]:
    # Through a Python file, as in `save`: HDF5's own driver locks, which fails on NFS, and without
    # its lock refuses a file that this process has open already.
    with Path(path).open("rb") as raw:
        with _naming_damage(path):
            file = h5py.File(raw, "r")
        with file:
            with _naming_damage(path):
                version = file.attrs.get("format_version") if "matrix" in file else None
            if version is None:
                raise InputError(f"{path}: this HDF5 file was not written by shuffled-sgd")
            if version != FORMAT_VERSION:
                raise InputError(f"{path}: has format version {version}; upgrade shuffled-sgd")
            yield file


@contextmanager
def _naming_damage(path: Path, faults: tuple[type[Exception], ...] = _DAMAGE) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise DamagedFileError(path, f"is damaged, or cannot be read as HDF5 ({error})") from None
