"""Datasets in HDF5. docs/outputs.md gives the layout."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any, TypedDict

import h5py
import numpy as np
from scipy import sparse

from shuffled_sgd.atomic import atomic
from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.errors import DamagedFileError, InputError
from shuffled_sgd.messages import Note, as_key

FORMAT_VERSION = 1

# The shape of HDF5's chunks. A matrix is written in blocks of 256 rows and read in panels of 512
# columns, so both touch only whole chunks.
_CHUNK = (256, 512)
_CSR_PARTS = ("data", "indices", "indptr")
# What h5py, JSON and SciPy's check of a sparse matrix raise for a damaged file.
_DAMAGE = (OSError, KeyError, RuntimeError, ValueError)


class StoredFacts(TypedDict):
    """What a stored dataset holds, and where it came from."""

    n: int
    d: int
    storage: str  # such as "CSR float64"
    sha256: dict[str, str]  # of each source file
    entry: dict[str, Any] | None  # how those files were read; None before release 0.5
    notes: tuple[str, ...]


def save(
    path: Path,
    dataset: Dataset | RowStream,
    checksums: Mapping[str, str],
    entry: Mapping[str, Any] | None = None,
) -> None:
    """`checksums` has the SHA-256 of each source file, and `entry` says how they were read."""
    # `libver`: from version 1.10 on, HDF5 keeps checksums of its own metadata too.
    # `rdcc_nbytes`: with a cache of chunks, a full disk would show only in a destructor, which
    # cannot raise an error. Without one, the write itself fails.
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
        _write_matrix(file, dataset)
        if dataset.labels is not None:
            _write_labels(file, dataset.labels)


def _write_matrix(file: h5py.File, dataset: Dataset | RowStream) -> None:
    if isinstance(dataset, RowStream):
        matrix = _create(file, "matrix", dataset.shape, dataset.dtype)
        height = _CHUNK[0]
        for first in range(0, dataset.shape[0], height):
            matrix[first : first + height] = np.stack(list(islice(dataset.rows, height)))
    elif isinstance(dataset.matrix, np.ndarray):
        _write(file, "matrix", dataset.matrix)
    else:
        for part in _CSR_PARTS:
            _write(file, f"matrix/{part}", getattr(dataset.matrix, part))


def _write_labels(file: h5py.File, labels: np.ndarray) -> None:
    if labels.dtype.kind == "U":  # HDF5 has no checksums for text of varying length
        file["labels"] = np.array(labels.tolist(), h5py.string_dtype())
    else:
        _write(file, "labels", labels)


def _create(file: h5py.File, name: str, shape: tuple[int, ...], dtype: np.dtype) -> h5py.Dataset:
    """An array with a checksum for each chunk, which HDF5 checks on every read."""
    full_chunk = _CHUNK if len(shape) == 2 else (math.prod(_CHUNK),)
    chunks = tuple(map(min, shape, full_chunk)) if all(shape) else None  # none if it is empty
    return file.create_dataset(name, shape, dtype, chunks=chunks, fletcher32=bool(chunks))


def _write(file: h5py.File, name: str, array: np.ndarray) -> None:
    _create(file, name, array.shape, array.dtype)[...] = array


def load(path: Path) -> Dataset:
    with _open(path) as file, _catch_damage(path):
        labels = _labels(file)
        notes = tuple(_as_note(line) for line in dict.fromkeys(_notes(file)))
        return Dataset(_matrix(file), labels, notes)


def _labels(file: h5py.File) -> np.ndarray | None:
    if "labels" not in file:  # `file.get` would take damaged labels for absent ones
        return None
    stored = file["labels"]
    return stored.asstr()[:].astype(str) if stored.dtype.kind == "O" else stored[:]


def _as_note(line: str) -> Note:
    return Note(line.removeprefix("Warning: "), is_warning=line.startswith("Warning: "))


class StreamedMatrix:
    """A dense matrix that stays on disk. It is read many times over, as `matrix[:, first:last]`.

    Checksums take most of the time of reading, so a chunk is checked only on its first read.
    """

    def __init__(self, stored: h5py.Dataset) -> None:
        self._stored = stored
        self.shape, self.dtype = stored.shape, stored.dtype
        self._checked = np.zeros(self.shape[1], bool)  # for each column
        # A chunk's bytes are its values only if the checksum is the sole filter. Another tool may
        # have compressed the file.
        filters = stored.id.get_create_plist().get_nfilters()
        self._chunks_are_plain = stored.fletcher32 and filters == 1

    def __getitem__(self, index: tuple[slice, slice]) -> np.ndarray:
        rows, columns = index
        if self._chunks_are_plain and self._checked[columns].all():
            return self._read_unchecked(columns)[rows]
        panel = self._stored[:, columns]
        self._checked[columns] = True
        return panel[rows]

    def _read_unchecked(self, columns: slice) -> np.ndarray:
        """Put these columns together from their chunks' raw bytes, which skips the checksums."""
        n, d = self.shape
        height, width = self._stored.chunks
        first, last, _ = columns.indices(d)
        tops = range(0, n, height)
        lefts = range(first - first % width, last, width)
        chunks = np.empty((len(tops), height, len(lefts), width), self.dtype)
        for (i, top), (j, left) in product(enumerate(tops), enumerate(lefts)):
            _, raw = self._stored.id.read_direct_chunk((top, left))
            chunks[i, :, j] = np.ndarray((height, width), self.dtype, raw)
        joined = chunks.reshape(len(tops) * height, -1)
        return joined[:n, first - lefts[0] : last - lefts[0]]


@contextmanager
def open_matrix(path: Path, memory_limit: int) -> Iterator[Any]:
    """The matrix; or, if it is dense and has more bytes than the limit, a StreamedMatrix."""
    with _open(path) as file:
        with _catch_damage(path):
            stored = file["matrix"]
            large = isinstance(stored, h5py.Dataset) and stored.nbytes > memory_limit
            matrix = StreamedMatrix(stored) if large else _matrix(file)
        # A streamed matrix is read in the caller's block, so damage can show there too.
        with _catch_damage(path, (OSError,) if large else ()):
            yield matrix


def describe(path: Path) -> StoredFacts:
    """The facts of a stored dataset, without reading its matrix."""
    with _open(path) as file, _catch_damage(path):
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
    """Open a stored dataset for reading. Refuse any other HDF5 file, and any other version."""
    # HDF5 gets a Python file, not a path. Given a path, it locks the file, which fails on NFS.
    # With locking turned off, it refuses a file that this process already has open.
    with Path(path).open("rb") as raw:
        with _catch_damage(path):
            file = h5py.File(raw, "r")
        with file:
            with _catch_damage(path):
                version = file.attrs.get("format_version") if "matrix" in file else None
            if version is None:
                raise InputError(f"{path}: this HDF5 file was not written by shuffled-sgd")
            if version != FORMAT_VERSION:
                raise InputError(f"{path}: has format version {version}; upgrade shuffled-sgd")
            yield file


@contextmanager
def _catch_damage(path: Path, faults: tuple[type[Exception], ...] = _DAMAGE) -> Iterator[None]:
    """Turn these errors into a DamagedFileError that names the file."""
    try:
        yield
    except faults as error:
        raise DamagedFileError(path, f"is damaged, or cannot be read as HDF5 ({error})") from None
