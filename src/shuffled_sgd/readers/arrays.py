"""Matrices as NumPy, SciPy and MATLAB save them: .npy, .npz, .mat and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise, product
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.datasets.text_files import DAMAGE, lines
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.scratch import blank, row_blocks
from shuffled_sgd.readers.formats import Reading, is_labels_file
from shuffled_sgd.readers.identifiers import counter_warnings
from shuffled_sgd.words import listing, quote

_LABEL_NAMES = ("y", "labels", "label", "target", "targets")
_KEPT_TYPES = (np.uint8, np.uint16, np.float32, np.float64)
_MAPPED_BYTES = 2**26  # a larger .npy file stays on disk


def read_npy(path: Path, how: Reading) -> Dataset:
    """One matrix, whose columns have numbers from 1."""
    return _from_arrays(path, {"matrix": _load_npy(path)}, how)


def _load_npy(path: Path) -> np.ndarray:
    with path.open("rb") as file, _reading(path, "a NumPy .npy file"):
        large = path.stat().st_size > _MAPPED_BYTES
        array = np.lib.format.open_memmap(path, "r") if large else np.lib.format.read_array(file)
    return np.asarray(array)


def read_npz(path: Path, how: Reading) -> Dataset:
    """A SciPy sparse matrix, or named arrays."""
    with path.open("rb") as file, _reading(path, "a NumPy .npz file"):
        archive = np.lib.npyio.NpzFile(file)
        if {"format", "shape", "data"} <= set(archive):
            names = [name for name in archive if name in (how.target, *_LABEL_NAMES)]
            arrays = {"matrix": sparse.load_npz(path)} | {name: archive[name] for name in names}
        else:
            arrays = {name: np.asarray(archive[name]) for name in archive}
    return _from_arrays(path, arrays, how)


def read_mat(path: Path, how: Reading) -> Dataset:
    """MATLAB's variables, up to version 7."""
    from scipy.io import matlab

    faults = matlab.MatReadError, NotImplementedError, IndexError, TypeError
    with path.open("rb") as file, _reading(path, "a MATLAB file saved with -v7", *faults):
        variables = matlab.loadmat(file, spmatrix=False)
    arrays = {name: array for name, array in variables.items() if not name.startswith("__")}
    return _from_arrays(path, arrays, how)


def _from_arrays(path: Path, arrays: dict[str, Any], how: Reading) -> Dataset:
    """The labels are the file or array `how.target` (or `y`), or else a column of the matrix."""
    usual = (key for key in arrays if key.lower() in _LABEL_NAMES and len(arrays) > 1)
    name, labels, notes = how.target or next(usual, None), None, []
    if name and is_labels_file(name):
        if not Path(name).is_file():
            raise InputError(f"{path}: there is no file {name!r} for --target")
        labels = _labels(name, _load_npy(Path(name)))
        notes.append(f"The labels are from {name}.")
    elif name in arrays and len(arrays) > 1:
        labels = _labels(f"{path}, array {quote(name)}", arrays[name], how.predicting)
        notes.append(f"The target is the array {name!r}.")
    elif name and not name.isdecimal():
        if not how.predicting:
            choice = f"one of {listing(list(arrays))}, " if len(arrays) > 1 else ""
            raise InputError(
                f"{path}: no array or column {quote(name)}; give --target {choice}a column's"
                " number, or a .npy file of labels"
            )
        name = None

    rest = {key: array for key, array in arrays.items() if labels is None or key != name}
    key, transposed = _matrix_among(path, rest, labels, how.like.get("transposed", False))
    if transposed:
        notes.append(f"Each column of {quote(key)} is a sample, so it was transposed.")
    if others := [other for other in rest if other != key]:
        notes.append(f"Took the matrix {quote(key)}, and left out {listing(others)}.")
    matrix = rest[key].T if transposed else rest[key]
    dataset = _features_and_labels(path, matrix, name if labels is None else None, how)
    if labels is None and not (name or how.drop or how.predicting):
        notes.insert(0, "Every column is a feature.")
    return replace(
        dataset,
        labels=dataset.labels if labels is None else labels,
        notes=(*notes, *dataset.notes),
        encoding={"transposed": True} if transposed else {},
    )


def _matrix_among(
    path: Path, arrays: dict[str, Any], labels: np.ndarray | None, transposed: bool
) -> tuple[str, bool]:
    """The one matrix that fits the labels, and whether it has a column for each, not a row.

    `transposed` says which to try first.
    """
    if labels is None and len(arrays) == 1:
        return next(iter(arrays)), transposed
    shapes = {key: array.shape for key, array in arrays.items() if array.ndim == 2}
    # MATLAB saves vectors and scalars as matrices too, so these come last.
    for narrowest, axis in product((2, 1), (int(transposed), int(not transposed))):
        fitting = [
            key
            for key, shape in shapes.items()
            if min(shape) >= narrowest and (labels is None or shape[axis] == len(labels))
        ]
        if fitting:
            break
    if labels is not None and not fitting and len(arrays) == len(shapes) == 1:
        (shape,) = shapes.values()
        raise InputError(f"{path}: has {shape[0]:,} rows, but there are {len(labels):,} labels")
    if len(fitting) != 1:
        found = ", ".join(f"{quote(key)} {array.shape}" for key, array in islice(arrays.items(), 8))
        each = "" if labels is None else f" with a row for each of the {len(labels):,} labels"
        raise InputError(
            f"{path}: expected one matrix{each}, found {len(fitting)} among {found}; name the"
            " labels with --target, or save the matrix apart"
        )
    return fitting[0], bool(axis)


def _labels(where: str, array: Any, only_count: bool = False) -> np.ndarray:
    if array.ndim not in (1, 2) or (array.ndim == 2 and 1 not in array.shape):
        raise InputError(f"{where}: the target must be one label a row, not of shape {array.shape}")
    labels = (array.toarray() if sparse.issparse(array) else array).ravel()
    if labels.dtype.kind in "US" or only_count:
        return labels.astype(str)
    _check_real(where, labels[:, None])
    if not (finite := np.isfinite(labels)).all():
        raise InputError(f"{where}, row {finite.argmin() + 1}: the label is not a finite number")
    return labels.astype(np.float64)


def read_mtx(path: Path, how: Reading) -> Dataset:
    """A Matrix Market file, whose columns have numbers from 1."""
    from scipy.io import mmread

    text, entry, count = io.BytesIO(), None, -1
    for number, line in enumerate(lines(path, how.encoding), 1):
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
            count += 1
        text.write(f"{line.rstrip()}\n".encode())
    text.seek(0)
    with _reading(path, "a Matrix Market file"):
        matrix = mmread(text, spmatrix=False)
    if "array" in banner and "general" not in banner:
        # Only a triangle is stored, and SciPy fills up one that is cut short with zeros.
        n = len(matrix)
        expected = n * (n - 1 if "skew-symmetric" in banner else n + 1) // 2
        if count != expected:
            raise InputError(
                f"{path}: has {count:,} entries, but its size needs {expected:,}; is it cut short?"
            )
    if sparse.issparse(matrix) and matrix.nnz != matrix.tocsr().nnz:
        raise InputError(f"{path}: an entry's row and column are repeated")
    return _from_arrays(path, {"matrix": matrix}, how)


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
        fault = f"cannot be read as {kind} ({error})"
        if "objects" in str(error) or "Object arrays" in str(error):  # as pandas' text is saved
            fault = (
                "holds Python objects, which are unsafe to load; save labels with .astype(str),"
                " and features with .astype(float)"
            )
        raise InputError(f"{where}: {fault}") from None


def _check_real(where: str | Path, matrix: Any) -> None:
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{where}: expected rows and columns, found the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{where}: expected real numbers, found the type {matrix.dtype}")


def _features_and_labels(where: Path, matrix: Any, target: str | None, how: Reading) -> Dataset:
    """A real, finite matrix of features, and the labels in the column `target`."""
    _check_real(where, matrix)
    d = matrix.shape[1]
    dropped = [part.strip() for text in how.drop for part in text.split(",")]
    if how.columns_may_be_absent and d == how.like["width"]:  # the features alone
        target, dropped = None, []
    elif (
        how.columns_may_be_absent and target and d == how.like["width"] + len({*dropped} - {target})
    ):
        # All but the labels, so the columns after theirs have moved up.
        others = [int(text) for text in dropped if text.isdecimal() and text != target]
        dropped = [str(k - (k > int(target))) for k in others]
        target = None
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
        if not (how.predicting or np.isfinite([values.min(), values.max()]).all()):
            raise InputError(f"{where}, {_first_not_finite(matrix, set(unused) - {k})}")
    notes = [f"The target is column {target}."] if target else []
    if names and not how.like:
        notes += counter_warnings(features, names)
    return Dataset(features, labels, tuple(notes), names)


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
