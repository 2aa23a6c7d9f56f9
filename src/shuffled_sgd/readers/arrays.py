"""Matrices as NumPy, SciPy and MATLAB save them: .npy, .npz, .mat and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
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
from shuffled_sgd.inputs.scratch import empty_matrix, row_blocks
from shuffled_sgd.messages import Note, Option
from shuffled_sgd.readers.formats import Reading, is_labels_file
from shuffled_sgd.readers.schema import Schema
from shuffled_sgd.words import listing, quote

_LABEL_NAMES = ("y", "labels", "label", "target", "targets")
_KEPT_TYPES = (np.uint8, np.uint16, np.float32, np.float64)
_MAPPED_BYTES = 2**26  # a larger .npy file stays on disk


def read_arrays(how: Reading, transposed: bool) -> Dataset:
    """The matrix, with any labels from the file or array `how.target` (or `y`).

    `transposed` says whether a square matrix has a column for each label.
    """
    readers = {"npz": _load_npz, "mat": _load_mat, "mtx": _load_mtx}
    path = how.path
    load = readers.get(how.format)
    arrays = load(path, how) if load else {"matrix": _load_npy(path)}
    usual = (key for key in arrays if key.lower() in _LABEL_NAMES and len(arrays) > 1)
    name = how.target or next(usual, "")
    labels, notes = None, []
    if is_labels_file(name):
        if not Path(name).is_file():
            raise InputError(f"{path}: there is no file {name!r} for ", Option("target"))
        labels = _labels(name, _load_npy(Path(name)))
        notes.append(f"The labels are from {name}.")
    elif name in arrays and len(arrays) > 1:
        labels = _labels(f"{path}, array {quote(name)}", arrays.pop(name), how.labels == "unread")
        notes.append(f"The target is the array {name!r}.")
    elif name and not name.isdecimal() and how.labels != "unread":
        choice = f" one of {listing(list(arrays))}," if len(arrays) > 1 else ""
        cure = Option("target"), f"{choice} a column's number, or a .npy file of labels"
        raise InputError(f"{path}: no array or column {quote(name)}; give ", *cure)

    key, transposed = _matrix_among(path, arrays, labels, transposed)
    if transposed:
        notes.append(f"Each column of {quote(key)} is a sample, so it was transposed.")
    if others := [other for other in arrays if other != key]:
        notes.append(f"Took the matrix {quote(key)}, and left out {listing(others)}.")
    matrix = arrays[key].T if transposed else arrays[key]
    _check_real(path, matrix)
    if sparse.issparse(matrix):
        with _reading(path, "a sparse matrix"):
            if hasattr(matrix, "check_format"):
                matrix.check_format()  # Compiled code trusts the indices.
        matrix = sparse.csr_array(matrix, dtype=np.float64)
        matrix.sum_duplicates()
    return Dataset(matrix, labels, tuple(map(Note, notes)), transposed=transposed)


def _load_npy(path: Path) -> np.ndarray:
    with path.open("rb") as file, _reading(path, "a NumPy .npy file"):
        large = path.stat().st_size > _MAPPED_BYTES
        array = np.lib.format.open_memmap(path, "r") if large else np.lib.format.read_array(file)
    return np.asarray(array)


def _load_npz(path: Path, how: Reading) -> dict[str, Any]:
    """A SciPy sparse matrix, or named arrays."""
    with path.open("rb") as file, _reading(path, "a NumPy .npz file"):
        archive = np.lib.npyio.NpzFile(file)
        if {"format", "shape", "data"} <= set(archive):
            names = [name for name in archive if name in (how.target, *_LABEL_NAMES)]
            return {"matrix": sparse.load_npz(path)} | {name: archive[name] for name in names}
        return {name: np.asarray(archive[name]) for name in archive}


def _load_mat(path: Path, _: Reading) -> dict[str, Any]:
    """MATLAB's variables, up to version 7."""
    from scipy.io import matlab

    faults = matlab.MatReadError, NotImplementedError, IndexError, TypeError
    with path.open("rb") as file, _reading(path, "a MATLAB file saved with -v7", *faults):
        variables = matlab.loadmat(file, spmatrix=False)
    return {name: array for name, array in variables.items() if not name.startswith("__")}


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
        fault = f"{path}: expected one matrix{each}, found {len(fitting)} among {found}"
        raise InputError(f"{fault}; save it apart, or name the labels with ", Option("target"))
    return fitting[0], bool(axis)


def _labels(where: str, array: Any, only_count: bool = False) -> np.ndarray:
    if array.ndim not in (1, 2) or (array.ndim == 2 and 1 not in array.shape):
        raise InputError(f"{where}: the target must be one label a row, not of shape {array.shape}")
    labels = (array.toarray() if sparse.issparse(array) else array).ravel()
    is_long = labels.dtype.kind in "iu" and np.abs(labels).max(initial=0) > 2**53
    if labels.dtype.kind in "US" or only_count or is_long:
        return labels.astype(str)
    _check_real(where, labels[:, None])
    if not (finite := np.isfinite(labels)).all():
        raise InputError(f"{where}, row {finite.argmin() + 1}: the label is not a finite number")
    return labels.astype(np.float64)


def _load_mtx(path: Path, how: Reading) -> dict[str, Any]:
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
            # SciPy would silently read only the part of a line that fits the banner.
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
            fault = f"has {count:,} entries, but its size needs {expected:,}; is it cut short?"
            raise InputError(f"{path}: {fault}")
    if sparse.issparse(matrix) and matrix.nnz != matrix.tocsr().nnz:
        raise InputError(f"{path}: an entry's row and column are repeated")
    return {"matrix": matrix}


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
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        found = f"the shape {matrix.shape} and the type {matrix.dtype}"
        raise InputError(f"{where}: expected rows and columns of real numbers, found {found}")


def find_all(rows: Dataset, how: Reading, texts: Sequence[str]) -> list[int]:
    """The columns that an option lists, counted from 0."""
    parts = [part.strip() for text in texts for part in text.split(",")]
    for part in parts:
        if not (part.isdecimal() and 1 <= int(part) <= rows.shape[1]):
            fault = f"no column {quote(part)}; give a number from 1 to {rows.shape[1]}"
            raise InputError(f"{how.path}: {fault}")
    return list(dict.fromkeys(int(part) - 1 for part in parts))


def named_columns(rows: Dataset, how: Reading) -> tuple[int | None, list[int]]:
    """The columns of the options `target` and `drop`."""
    text = how.target if how.target and rows.labels is None else ""
    target = find_all(rows, how, [text])[0] if text.isdecimal() else None
    return target, [k for k in find_all(rows, how, how.drop) if k != target]


def column(matrix: Any, k: int) -> np.ndarray:
    return matrix[:, k : k + 1].toarray().ravel() if sparse.issparse(matrix) else matrix[:, k]


def labels_of(rows: Dataset, how: Reading) -> np.ndarray | None:
    """The column that the option `target` names, or else the labels that came with the rows."""
    target, _ = named_columns(rows, how)
    return rows.labels if target is None else column(rows.matrix, target).astype(float)


def conformed(rows: Dataset, how: Reading, schema: Schema) -> Dataset:
    """Refuse images of another kind than training's, and give LIBSVM rows training's width."""
    if schema.image and rows.image not in (None, schema.image):
        raise InputError(f"{how.path}: the images are {rows.image}, but training's {schema.image}")
    if not schema.width_is_known and sparse.issparse(rows.matrix):
        rows = replace(rows, matrix=rows.matrix[:, : schema.width])
    if rows.index_base is None:
        return rows
    base = rows.index_base
    trained = base if schema.index_base is None else schema.index_base
    # A file that counts from 1 shows it only by a last index that is one too high.
    if base < trained or (base > trained and rows.shape[1] == schema.width):
        fault = f"its indices count from {base}, but the training file's from {trained}"
        raise InputError(f"{how.path}: {fault}; save both in the same way")

    matrix: Any = rows.matrix
    entries = matrix.nnz
    if base > trained:  # the file counts from 0 too, but has no entry there
        matrix.resize(rows.shape[0], rows.shape[1] + 1)
        matrix.indices += 1
    matrix.resize(rows.shape[0], schema.width)
    if matrix.nnz == entries:
        return replace(rows, matrix=matrix)
    indices = f"{trained} to {trained + schema.width - 1}"
    note = Note(
        f"Left out {entries - matrix.nnz:,} entries outside the training indices, {indices}."
    )
    return replace(rows, matrix=matrix, notes=(note, *rows.notes))


def select_columns(rows: Dataset, how: Reading, target: int | None, spare: list[int]) -> Dataset:
    """Take the labels from the column `target`, and the features from all but the `spare` ones."""
    matrix: Any = rows.matrix
    d, predicting = matrix.shape[1], how.labels == "unread"
    # The stretches of columns between the spare ones.
    kept = [slice(a + 1, b) for a, b in pairwise([-1, *sorted(spare), d])]
    if sparse.issparse(matrix):
        names = None
        features = sparse.hstack([matrix[:, part] for part in kept], "csr") if spare else matrix
    else:
        names = tuple(str(j + 1) for part in kept for j in range(d)[part])
        features = _dense_columns(matrix, kept, len(names))
    if not (predicting or np.isfinite([features.min(), features.max()]).all()):
        raise InputError(f"{how.path}, {_first_not_finite(matrix, set(spare))}")
    if target is not None and not predicting:
        rows = replace(rows, labels=_labels(str(how.path), column(matrix, target)))
    return replace(rows, matrix=features, columns=names)


def _dense_columns(matrix: np.ndarray, kept: list[slice], width: int) -> np.ndarray:
    """Some columns, row by row in memory; in a scratch file if the matrix is on disk."""
    dtype = matrix.dtype if matrix.dtype in _KEPT_TYPES else np.float64
    if len(kept) == 1 and matrix.dtype == dtype and matrix.flags.c_contiguous:
        return matrix
    features = empty_matrix((len(matrix), width), dtype, like=matrix)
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
