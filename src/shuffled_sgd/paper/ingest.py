"""From a catalogue entry and its raw files to the HDF5 store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from shuffled_sgd.datasets import store
from shuffled_sgd.datasets.builtin import read_builtin
from shuffled_sgd.datasets.dataset import Dataset, RowStream
from shuffled_sgd.datasets.images import read_cifar, read_idx, read_tiff_zip
from shuffled_sgd.errors import InputError
from shuffled_sgd.messages import Note, as_key
from shuffled_sgd.paper.catalogue import Entry, files
from shuffled_sgd.paper.integrity import checksum
from shuffled_sgd.readers.formats import OPTIONS, is_labels_file
from shuffled_sgd.readers.read import read_source

# A sparse file does not state its width, and its last columns may be empty (4 of a1a's 123).
_LEAST_WIDTH = 0.95


def ingest(name: str, entry: Entry, paths: Sequence[Path], destination: Path) -> tuple[str, ...]:
    """Store the dataset, and return the reader's notes.

    `paths` are the entry's `files` on disk. They are checked again: users add some by hand.
    """
    checksums = {}
    for file, path in zip(files(entry), paths, strict=True):
        try:
            checksums[file.name] = checksum(path, file.sha256)
        except InputError as error:
            raise InputError(f"{path}: {error}; replace or delete the file") from None
    dataset = _read(name, entry, paths)
    n, d = dataset.shape
    expected = entry.get("n", n), entry.get("d", d)
    if isinstance(dataset, Dataset) and sparse.issparse(matrix := dataset.matrix):
        assert not isinstance(matrix, np.ndarray)
        if _LEAST_WIDTH * expected[1] <= d < expected[1]:
            matrix.resize(n, expected[1])
        if matrix.nnz > n * d / 2:  # dense is then smaller and faster
            dataset = replace(dataset, matrix=matrix.toarray())
    if dataset.shape != expected:
        raise InputError(
            f"{paths[0]}: has {n} rows and {d} columns, but {name} has {expected[0]} and"
            f" {expected[1]}; mend its source, or replace the file"
        )
    if isinstance(dataset, Dataset) and (columns := dataset.columns):
        from shuffled_sgd.inputs.dominance import dominance_notes  # it loads numba

        cure = "scale the columns in the file"
        warnings = dominance_notes(dataset.matrix, columns.__getitem__, cure)
        dataset = replace(dataset, notes=(*dataset.notes, *warnings))
    if is_labels_file(entry.get("target")):
        note = Note("A change to the file of `target` reruns nothing; name it as `labels_file`.")
        dataset = replace(dataset, notes=(*dataset.notes, note))
    store.save(destination, dataset, checksums)
    return tuple(note.line(as_key) for note in dataset.notes)


def _read(name: str, entry: Entry, paths: Sequence[Path]) -> Dataset | RowStream:
    options = {key: entry[key] for key in OPTIONS if key in entry}
    own_readers: dict[str, Callable[[], Dataset | RowStream]] = {
        "builtin": lambda: read_builtin(name, entry["n"], entry["d"]),
        "idx": lambda: read_idx(*paths),
        "cifar": lambda: read_cifar(paths[0]),
        "tiff_zip": lambda: read_tiff_zip(paths[0]),
    }
    format = entry.get("format")
    if format not in own_readers and len(paths) > 1:
        options["target"] = str(paths[1])
    if format not in own_readers or (format == "idx" and len(paths) == 1):
        return read_source(paths[0], **options)
    if strays := sorted(options.keys() - {"format", "no_target"}):
        raise InputError(f"{paths[0]}: the key {strays[0]} does not apply to this source")
    return own_readers[format]()
