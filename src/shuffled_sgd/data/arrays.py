"""Matrices as NumPy, SciPy and MATLAB save them: .npy, .npz, .mat and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.formats import Reading
from shuffled_sgd.data.text import DAMAGE, lines
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.scratch import blank, row_blocks
from shuffled_sgd.words import listing, quote

_LABEL_NAMES = ("y", "labels", "label", "target", "targets")
_KEPT_TYPES = (np.uint8, np.uint16, np.float32, np.float64)
_MAPPED_BYTES = 2**26  # a larger .npy file stays on disk


def read_npy(path: Path, how: Reading) -> Dataset:
    """One matrix, whose columns have numbers from 1."""
    with path.open("rb") as file, _reading(path, "a NumPy .npy file"):
        large = path.stat().st_size > _MAPPED_BYTES
        matrix = np.lib.format.open_memmap(path, "r") if large else np.lib.format.read_array(file)
    return _split(path, np.asarray(matrix), how.target, how.drop)


def read_npz(path: Path, how: Reading) -> Dataset:
    """A SciPy sparse matrix, or named arrays."""
    with path.open("rb") as file, _reading(path, "a NumPy .npz file"):
        archive = np.lib.npyio.NpzFile(file)
        if {"format", "shape", "data"} <= set(archive):
            names = [name for name in archive if name in (how.target, *_LABEL_NAMES)]
            arrays = {"matrix": sparse.load_npz(path)} | {name: archive[name] for name in names}
        else:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    return _from_archive(path, arrays, how)


def read_mat(path: Path, how: Reading) -> Dataset:
    """MATLAB's variables, up to version 7."""
    from scipy.io import matlab

    faults = matlab.MatReadError, NotImplementedError, IndexError, TypeError
    with path.open("rb") as file, _reading(path, "a MATLAB file saved with -v7", *faults):
        variables = matlab.loadmat(file, spmatrix=False)
    arrays = {name: array for name, array in variables.items() if not name.startswith("__")}
    return _from_archive(path, arrays, how)


def _from_archive(path: Path, arrays: dict[str, Any], how: Reading) -> Dataset:
    """The labels are the array `how.target` (or `y`), and the matrix is the one with their rows."""
    matrices = [key for key, array in arrays.items() if array.ndim == 2]
    usual = (key for key in arrays if key.lower() in _LABEL_NAMES and len(arrays) > 1)
    name = how.target or next(usual, None)
    labels = None
    if name in arrays:
        labels = _labels(f"{path}, array {quote(name)}", arrays[name])
        matrices = [key for key in matrices if key != name and arrays[key].shape[0] == len(labels)]
    elif name and not name.isdecimal():
        raise InputError(f"{path}: no array {quote(name)} for --target in {listing(list(arrays))}")
    # MATLAB has no vectors and no scalars, but matrices of one row or column.
    matrices = [key for key in matrices if min(arrays[key].shape) > 1] or matrices
    if len(matrices) != 1:
        found = ", ".join(f"{quote(key)} {array.shape}" for key, array in islice(arrays.items(), 8))
        raise InputError(
            f"{path}: expected one matrix with a row for each label, found {len(matrices)} among"
            f" {found}; name the labels with --target, or save the matrix apart"
        )
    dataset = _split(path, arrays[matrices[0]], name if labels is None else None, how.drop)
    others = [key for key in arrays if key not in (name, matrices[0])]
    notes = [f"Took the matrix {quote(matrices[0])}, and left out {listing(others)}."] * bool(
        others
    )
    if labels is None:
        return replace(dataset, notes=(*dataset.notes, *notes))
    return replace(dataset, labels=labels, notes=(f"The target is the array {name!r}.", *notes))


def _labels(where: str, array: Any) -> np.ndarray:
    if array.ndim not in (1, 2) or (array.ndim == 2 and 1 not in array.shape):
        raise InputError(f"{where}: the target must be one label a row, not of shape {array.shape}")
    labels = (array.toarray() if sparse.issparse(array) else array).ravel()
    if labels.dtype.kind in "US":
        return labels.astype(str)
    return _split(where, labels[:, None]).matrix[:, 0].astype(np.float64)


def read_mtx(path: Path, how: Reading) -> Dataset:
    """A Matrix Market file, whose columns have numbers from 1."""
    from scipy.io import mmread

    text, entry = io.BytesIO(), None
    for number, line in enumerate(lines(path), 1):
        if number == 1:
            banner = line.lower().split()
            if banner[:1] not in (["%%matrixmarket"], ["%matrixmarket"]):
                raise InputError(
                    f"{path}: the first line must say what follows, as in"
                    " '%%MatrixMarket matrix coordinate real general'"
                )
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
    return _split(path, matrix, how.target, how.drop)


def _entry_pattern(banner: list[str]) -> re.Pattern[str]:
    value = r"[-+]?\d+" if "integer" in banner else r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
    place = [r"\d+", r"\d+"] if "coordinate" in banner else []
    return re.compile(r"\s+".join(place if "pattern" in banner else [*place, value]))


@contextmanager
def _reading(where: str | Path, kind: str, *faults: type[Exception]) -> Iterator[None]:
    faults += ValueError, KeyError, OverflowError, TokenError, zipfile.BadZipFile, *DAMAGE
    try:
        yield
    except faults as error:
        raise InputError(f"{where}: cannot be read as {kind} ({error})") from None


def _split(
    where: str | Path, matrix: Any, target: str | None = None, drop: Sequence[str] = ()
) -> Dataset:
    """A real, finite matrix of features, and the labels in the column `target`."""
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{where}: expected rows and columns, found the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{where}: expected real numbers, found the type {matrix.dtype}")
    d = matrix.shape[1]
    dropped = [part.strip() for text in drop for part in text.split(",")]
    for text in dropped if target is None else [target, *dropped]:
        if not (text.isdecimal() and 1 <= int(text) <= d):
            raise InputError(f"{where}: no column {quote(text)}; give a number from 1 to {d}")
    k = None if target is None else int(target) - 1
    unused = sorted({int(text) - 1 for text in [target, *dropped] if text})
    if len(unused) == d:
        raise InputError(f"{where}: there is no column of features")
    # The stretches of columns between the unused ones.
    kept = [slice(a + 1, b) for a, b in pairwise([-1, *unused, d])]

    if sparse.issparse(matrix):
        with _reading(where, "a sparse matrix"):
            if hasattr(matrix, "check_format"):
                matrix.check_format()  # Compiled code trusts the indices.
        matrix, names = sparse.csr_array(matrix, dtype=np.float64), None
        matrix.sum_duplicates()
        features = sparse.hstack([matrix[:, part] for part in kept], "csr") if unused else matrix
        labels = None if k is None else matrix[:, k : k + 1].toarray().ravel()
    else:
        names = tuple(str(j + 1) for part in kept for j in range(d)[part])
        features = _dense_columns(matrix, kept, len(names))
        labels = None if k is None else matrix[:, k].astype(np.float64)
    for values in [features] if labels is None else [features, labels]:
        if not np.isfinite([values.min(), values.max()]).all():
            raise InputError(f"{where}, {_first_not_finite(matrix, set(unused) - {k})}")
    note = f"The target is column {target}." if target else "Every column is a feature."
    return Dataset(features, labels, (note,) if target or not unused else (), names)


def _dense_columns(matrix: np.ndarray, kept: list[slice], width: int) -> np.ndarray:
    """Some columns, row by row in memory; in a scratch file if the matrix is on disk."""
    dtype = matrix.dtype if matrix.dtype in _KEPT_TYPES else np.float64
    if len(kept) == 1 and matrix.dtype == dtype and matrix.flags.c_contiguous:
        return matrix
    features = blank((len(matrix), width), dtype, matrix)
    for rows in row_blocks(matrix):
        np.concatenate([matrix[rows, part] for part in kept], axis=1, out=features[rows])
    return features


def _first_not_finite(matrix: Any, dropped: set[int]) -> str:
    blocks = [slice(0, None)] if sparse.issparse(matrix) else row_blocks(matrix)
    for rows in blocks:
        block = matrix[rows]
        entries = sparse.coo_array(block if sparse.issparse(block) else block.astype(np.float64))
        for k in np.flatnonzero(~np.isfinite(entries.data) & ~np.isin(entries.col, list(dropped))):
            place = f"row {rows.start + entries.row[k] + 1}, column {entries.col[k] + 1}"
            return f"{place}: {entries.data[k]} is not a finite number"
    raise AssertionError("every entry is finite")
