"""One entry to every file format, for the command line and the pipeline alike."""

from dataclasses import replace
from pathlib import Path

from shuffled_sgd.data.arrays import read_mtx, read_npy, read_npz
from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import FORMATS, format_of
from shuffled_sgd.data.libsvm import read_libsvm
from shuffled_sgd.data.store import load
from shuffled_sgd.data.table import read_table
from shuffled_sgd.errors import InputError


def read_file(
    path: str | Path,
    *,
    format: str | None = None,
    target: str | None = None,
    no_target: bool = False,
) -> Dataset:
    """Read a data file in `format`, by default the one that its ending names.

    `target` is the column of labels, by name or by number from 1, and `no_target` says that there
    are none to read. A table needs one of the two.
    """
    path = Path(path)
    format = format.lower() if format else format_of(path)
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    if target is not None and no_target:
        raise InputError(f"{path}: give a target or say that there is none, not both")
    if target is not None and format in ("libsvm", "hdf5"):
        raise InputError(f"{path}: the format {format} has its own labels and takes no target")
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path}: the file is empty")

    if format == "libsvm":
        dataset = read_libsvm(path)
    elif format in ("csv", "tsv"):
        dataset = read_table(path, target, no_target)
    elif format == "hdf5":
        dataset = load(path)
    else:
        dataset = {"npy": read_npy, "npz": read_npz, "mtx": read_mtx}[format](path, target)
    return replace(dataset, labels=None) if no_target else dataset
