"""The LIBSVM (SVMlight) text format: `label [qid:N] index:value ... [# comment]`."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from shuffled_sgd.data.dataset import Dataset
from shuffled_sgd.data.labels import parse_labels
from shuffled_sgd.data.text import lines, quote
from shuffled_sgd.errors import InputError

# Indices are parsed as doubles, which hold 15 digits exactly.
_ENTRY = r"[0-9]{1,15}+:[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_ENTRIES = re.compile(rf"(?:{_ENTRY}(?:[ \t]++|\Z))*+")
_HEAD = re.compile(r"(?:([^\s:]++)(?:\s++|\Z))?(?:qid:\S++\s*+)?")
_BLOCK_CHARACTERS = 1 << 21
_INT32_MAX = 2**31 - 1


class _Row(NamedTuple):
    line: int
    label: str
    entries: str


def read_libsvm(path: str | Path) -> Dataset:
    """Read a plain or compressed file as a CSR matrix, in memory proportional to its entries.

    Indices count from 1 unless a 0 occurs.
    """
    path = Path(path)
    labels: list[str] = []
    numbers, counts, values = array("q"), array("q"), array("d")
    index_blocks = []
    for rows in _blocks(path):
        block_counts, block_indices, block_values = _parse(path, rows)
        labels += [row.label for row in rows]
        numbers.extend(row.line for row in rows)
        counts.extend(block_counts)
        values.frombytes(block_values.tobytes())
        index_blocks.append(block_indices)
    if not labels:
        raise InputError(f"{path}: the file is empty")
    if not values:
        raise InputError(
            f"{path}: no index:value entries, so not a LIBSVM file; for a table, use the format csv"
        )

    indices = np.concatenate(index_blocks)
    base = min(int(indices.min()), 1)
    indices -= base
    width = int(indices.max()) + 1
    starts = np.zeros(len(labels) + 1, np.int32 if len(values) <= _INT32_MAX else np.int64)
    np.cumsum(counts, out=starts[1:])
    matrix = csr_array((np.frombuffer(values), indices, starts), (len(labels), width))
    matrix.eliminate_zeros()
    return Dataset(
        matrix,
        parse_labels(labels, lambda i: f"{path}, line {numbers[i]}") if any(labels) else None,
        () if base else ("Feature indices count from 0.",),
    )


def _blocks(path: Path) -> Iterator[list[_Row]]:
    """The well-formed rows, a few megabytes at a time."""
    rows: list[_Row] = []
    size = 0
    for number, line in enumerate(lines(path), 1):
        text = line.partition("#")[0].strip()
        if not text:
            continue
        head = _HEAD.match(text)
        assert head  # Both patterns match the empty string.
        entries = text[head.end() :]
        valid = _ENTRIES.match(entries)
        assert valid
        if valid.end() < len(entries):
            raise InputError(f"{path}, line {number}: {_fault(entries[valid.end() :])}")
        rows.append(_Row(number, head[1] or "", entries))
        size += len(text)
        if size >= _BLOCK_CHARACTERS:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _fault(rest: str) -> str:
    """Why the first token of `rest` is not an entry."""
    token = re.split("[ \t]", rest, maxsplit=1)[0]
    index, colon, value = token.partition(":")
    if not colon:
        return f"expected LIBSVM's index:value, found {quote(token)}"
    if not re.fullmatch("[0-9]{1,15}", index):
        return f"the index in {quote(token)} is not a whole number from 0 to 10^15 - 1"
    hint = "; write decimals with a point" if "," in value else ""
    return f"the value in {quote(token)} is not a finite number{hint}"


def _parse(path: Path, rows: list[_Row]) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The number of entries in each row, and all their indices and values."""
    counts = [row.entries.count(":") for row in rows]
    text = " ".join(row.entries for row in rows if row.entries).replace(":", " ")
    indices, values = np.fromstring(text, sep=" ").reshape(-1, 2).T
    owner = np.repeat([row.line for row in rows], counts)

    overflow = np.flatnonzero(np.isinf(values))
    if overflow.size:
        k = overflow[0]
        raise InputError(f"{path}, line {owner[k]}: the value at index {indices[k]:.0f} overflows")
    disorder = np.flatnonzero((np.diff(indices) <= 0) & (np.diff(owner) == 0))
    if disorder.size:
        k = disorder[0]
        this, following = int(indices[k]), int(indices[k + 1])
        fault = "is repeated" if this == following else f"follows {this}: indices must be sorted"
        raise InputError(f"{path}, line {owner[k]}: index {following} {fault}")
    fits = indices.max(initial=0) < _INT32_MAX
    return counts, indices.astype(np.int32 if fits else np.int64), values
