"""Matrices as NumPy and SciPy save them: .npy, .npz and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.text import DAMAGE, lines, listing, quote
from shuffled_sgd.errors import InputError

_LABEL_NAMES = ("y", "labels", "label", "target", "targets")


def read_npy(path: Path, target: str | None = None) -> Dataset:
    """One matrix; `target` numbers its column of labels, from 1."""
    with path.open("rb") as file, _reading(path, "a NumPy .npy file"):
        matrix = np.lib.format.read_array(file)
    return _split(path, _checked(path, matrix), target)


def read_npz(path: Path, target: str | None = None) -> Dataset:
    """A SciPy sparse matrix, or a dense one beside labels in the array `target` (or `y`)."""
    with path.open("rb") as file, _reading(path, "a NumPy .npz file"):
        archive = np.lib.npyio.NpzFile(file)
        if {"format", "shape", "data"} <= set(archive):
            matrix = sparse.load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format()  # Compiled code trusts the indices.
            arrays = {"matrix": matrix}
            arrays |= {name: archive[name] for name in archive if name in (target, *_LABEL_NAMES)}
        else:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    name = target or next((name for name in arrays if name.lower() in _LABEL_NAMES), None)
    matrices = [key for key, value in arrays.items() if value.ndim == 2 and key != name]
    if len(matrices) != 1:
        raise InputError(
            f"{path}: expected one 2-D array, found {len(matrices)} among {listing(list(arrays))}"
        )
    matrix = _checked(path, arrays[matrices[0]])
    if len(arrays) == 1:
        return _split(path, matrix, target)
    others = [key for key in arrays if key not in (name, matrices[0])]
    notes = [f"Left out the arrays {listing(others)}."] if others else []
    if name is None:
        return Dataset(matrix, None, tuple(notes))
    n = matrix.shape[0]
    if name not in arrays or arrays[name].shape not in ((n,), (n, 1)):
        raise InputError(f"{path}: the target {quote(name)} is not an array of {n} labels")
    labels = arrays[name].ravel()
    if labels.dtype.kind in "US":
        labels = labels.astype(str)
    else:
        labels = _checked(f"{path}, array {quote(name)}", labels[:, None])[:, 0].astype(np.float64)
    return Dataset(matrix, labels, (f"The target is the array {quote(name)}.", *notes))


def read_mtx(path: Path, target: str | None = None) -> Dataset:
    """A Matrix Market file; `target` numbers its column of labels, from 1."""
    from scipy.io import mmread

    text, entry = io.BytesIO(), None
    for number, line in enumerate(lines(path), 1):
        if number == 1:
            banner = line.lower().split()
        if line.strip() and not line.startswith("%"):
            # SciPy would read the part of such a line that fits the banner, without a word.
            if entry and not entry.fullmatch(line.strip()):
                raise InputError(
                    f"{path}, line {number}: {quote(line.strip())} is not an entry of a finite"
                    f" {' '.join(banner[2:4])} matrix"
                )
            entry = entry or _entry_pattern(banner)  # the first such line has the sizes
        text.write(f"{line.rstrip()}\n".encode())
    text.seek(0)
    with _reading(path, "a Matrix Market file"):
        matrix = mmread(text, spmatrix=False)
    if sparse.issparse(matrix) and matrix.nnz != matrix.tocsr().nnz:
        raise InputError(f"{path}: an entry's row and column are repeated")
    return _split(path, _checked(path, matrix), target)


def _entry_pattern(banner: list[str]) -> re.Pattern[str]:
    value = r"[-+]?\d+" if "integer" in banner else r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
    place = [r"\d+", r"\d+"] if "coordinate" in banner else []
    return re.compile(r"\s+".join(place if "pattern" in banner else [*place, value]))


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, OverflowError, TokenError, zipfile.BadZipFile, *DAMAGE) as error:
        raise InputError(f"{path}: cannot be read as {kind} ({error})") from None


def _checked(where: str | Path, matrix: Any) -> np.ndarray | sparse.csr_array:
    """The matrix, if it is two-dimensional, real and finite."""
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{where}: expected rows and columns, found the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{where}: expected real numbers, found the type {matrix.dtype}")
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, dtype=np.float64)
        matrix.sum_duplicates()
    elif matrix.dtype not in (np.uint8, np.uint16, np.float32):
        matrix = matrix.astype(np.float64, copy=False)
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        entries = sparse.coo_array(matrix)
        k = np.isfinite(entries.data).argmin()
        raise InputError(
            f"{where}, row {entries.row[k] + 1}, column {entries.col[k] + 1}:"
            f" {entries.data[k]} is not a finite number"
        )
    return matrix


def _split(path: Path, matrix: np.ndarray | sparse.csr_array, target: str | None) -> Dataset:
    if target is None:
        return Dataset(matrix, None, ("Every column is a feature.",))
    d = matrix.shape[1]
    if not (target.isdecimal() and 1 <= int(target) <= d):
        raise InputError(f"{path}: the target must be a column number from 1 to {d}")
    if d == 1:
        raise InputError(f"{path}: there is no column besides the target")
    k = int(target) - 1
    if isinstance(matrix, np.ndarray):
        features, labels = np.delete(matrix, k, axis=1), matrix[:, k]
    else:
        features = sparse.hstack([matrix[:, :k], matrix[:, k + 1 :]], format="csr")
        labels = matrix[:, k : k + 1].toarray().ravel()
    return Dataset(features, labels.astype(np.float64), (f"The target is column {k + 1}.",))
