"""From a catalogue entry and its raw files to the HDF5 store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shuffled_sgd.datasets import store
from shuffled_sgd.datasets.builtin import read_builtin
from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.images import read_cifar, read_idx, read_tiff_zip
from shuffled_sgd.datasets.libsvm import read_libsvm
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import as_key
from shuffled_sgd.paper.catalogue import Entry, files, without_passwords
from shuffled_sgd.paper.integrity import checksum

# A sparse file does not state its width, and its last columns may be empty (4 of a1a's 123).
_LEAST_WIDTH = 0.95

Reader = Callable[[], Dataset | RowStream]


def ingest(
    name: str, entry: Entry, paths: Sequence[Path], destination: Path, read: Reader | None = None
) -> tuple[str, ...]:
    """Store the dataset, and return the reader's notes.

    `paths` are the entry's `files` on disk. They are checked again: users add some by hand.
    `read` is for a format that none of the paper's datasets has.
    """
    checksums = {}
    for file, path in zip(files(entry), paths, strict=True):
        try:
            checksums[file.name] = checksum(path, file.sha256)
        except InputError as error:
            raise InputError(f"{path}: {error}; replace or delete the file") from None
    dataset = read() if read else _read(name, entry, paths)
    n, d = dataset.shape
    declared = entry.get("declared_width")  # by its publisher, and not to be relied on
    expected = entry.get("n", n), max(entry.get("d", d), d if declared else 0)
    if isinstance(dataset, Dataset) and not isinstance(matrix := dataset.matrix, np.ndarray):
        if d < expected[1] and (declared or d >= _LEAST_WIDTH * expected[1]):
            matrix.resize(n, expected[1])
        if matrix.nnz > n * d / 2:  # dense is then smaller and faster
            dataset = replace(dataset, matrix=matrix.toarray())
    if dataset.shape != expected:
        raise InputError(
            f"{paths[0]}: has {n} rows and {d} columns, but {name} has {expected[0]} and"
            f" {expected[1]}; mend its source, or replace or delete the file"
        )
    if isinstance(dataset, Dataset) and (columns := dataset.columns):
        from shuffled_sgd.inputs.dominance import dominance_notes  # it loads numba

        cure = "scale the columns in the file"
        warnings = dominance_notes(dataset.matrix, columns.__getitem__, cure)
        dataset = replace(dataset, notes=(*dataset.notes, *warnings))
    store.save(destination, dataset, checksums, without_passwords(entry))
    return tuple(note.line(as_key) for note in dataset.notes)


def _read(name: str, entry: Entry, paths: Sequence[Path]) -> Dataset | RowStream:
    readers: dict[str, Reader] = {
        "libsvm": lambda: read_libsvm(paths[0]),
        "builtin": lambda: read_builtin(name, entry["n"], entry["d"]),
        "idx": lambda: read_idx(*paths),
        "cifar": lambda: read_cifar(paths[0]),
        "tiff_zip": lambda: read_tiff_zip(paths[0]),
    }
    dataset = readers[entry.get("format", "libsvm")]()
    return replace(dataset, labels=None) if entry.get("no_target") else dataset
