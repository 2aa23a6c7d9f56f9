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
# A file with at least this share of the expected columns is padded with empty ones.
_LEAST_WIDTH = 0.95

Reader = Callable[[], Dataset | RowStream]


def ingest(
    name: str, entry: Entry, paths: Sequence[Path], destination: Path, read: Reader | None = None
) -> tuple[str, ...]:
    """Store the dataset, and return the reader's notes.

    `paths` are the entry's `files` on disk. `read` replaces the readers of the paper's formats.
    """
    checksums = _checksums(entry, paths)
    dataset = read() if read else _read(name, entry, paths)
    n, d = dataset.shape
    expected_n, expected_d = entry.get("n", n), entry.get("d", d)
    # With `declared_width`, d is only what the publisher states, and the file's width may differ.
    any_width = entry.get("declared_width")
    if any_width:
        expected_d = max(expected_d, d)

    if isinstance(dataset, Dataset) and not isinstance(dataset.matrix, np.ndarray):
        if d < expected_d and (any_width or d >= _LEAST_WIDTH * expected_d):
            dataset.matrix.resize(n, expected_d)
        if dataset.matrix.nnz > n * d / 2:  # dense is then smaller and faster
            dataset = replace(dataset, matrix=dataset.matrix.toarray())
    if dataset.shape != (expected_n, expected_d):
        raise InputError(
            f"{paths[0]}: has {n} rows and {d} columns, but {name} has {expected_n} and"
            f" {expected_d}; mend its source, or replace or delete the file"
        )

    if isinstance(dataset, Dataset):
        dataset = _with_scale_warnings(dataset)
    store.save(destination, dataset, checksums, without_passwords(entry))
    return tuple(note.line(as_key) for note in dataset.notes)


def _checksums(entry: Entry, paths: Sequence[Path]) -> dict[str, str]:
    """The SHA-256 of each file. Pinned ones are checked again, since users add files by hand."""
    checksums = {}
    for file, path in zip(files(entry), paths, strict=True):
        try:
            checksums[file.name] = checksum(path, file.sha256)
        except InputError as error:
            raise InputError(f"{path}: {error}; replace or delete the file") from None
    return checksums


def _with_scale_warnings(dataset: Dataset) -> Dataset:
    """Warn if a table's columns differ much in size, since the pipeline does not scale them."""
    if not dataset.columns:
        return dataset
    from shuffled_sgd.inputs.dominance import dominance_notes  # it loads numba

    remedy = "scale the columns in the file"
    warnings = dominance_notes(dataset.matrix, dataset.columns.__getitem__, remedy)
    return replace(dataset, notes=(*dataset.notes, *warnings))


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
