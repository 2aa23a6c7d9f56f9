"""Warnings about columns that are far larger than others, and so make every step small."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.matrix import as_matrix, compact_columns, squared_norms
from shuffled_sgd.inputs.preparation import Preparation
from shuffled_sgd.messages import Note, Option, Part

_NEARLY_ALL = 0.9  # of a row's squared length
# The ratio of two sizes that counts as a mismatch. For comparison, `scale_mismatch` finds a ratio
# of about 0.2 in standardised columns, and of about 1 in text with unit rows.
_MISMATCH = 10
_OFF_CENTRE = 5  # a column's mean that counts as far from zero
_SAMPLE_ROWS = 1000


@np.errstate(all="ignore")
def dominance_notes(matrix: Any, name_of: Callable[[int], object], *scale: Part) -> list[Note]:
    """A warning if one feature is nearly all of the longest row, and L_max halves without it.

    `scale` says how the user can scale the columns.
    """
    norms = squared_norms(matrix)
    longest = int(norms.argmax())
    if matrix.shape[1] < 2 or not 0 < norms[longest] < np.inf:
        return []
    row = sparse.coo_array(matrix[longest : longest + 1].astype(np.float64))
    k = int(row.col[np.abs(row.data).argmax()])
    column = matrix[:, k : k + 1].astype(np.float64)
    squares = (column.toarray() if sparse.issparse(column) else column).ravel() ** 2
    share = squares[longest] / norms[longest]
    if share < _NEARLY_ALL or (norms - squares).max() > norms[longest] / 2:
        return []
    found = f"column {name_of(k)!r} makes up {share:.0%} of L_max, and so sets every step."
    drop = " If it is an identifier, leave it out with ", Option("drop")
    return [Note(found, *drop, "; otherwise ", *scale, ".", is_warning=True)]


def scale_mismatch(matrix: Any, preparation: Preparation) -> Note | None:
    """A warning if the columns were left in units in which many are hardly learnt.

    It compares the largest root mean square with the lower quartile of the columns' ranges, on
    evenly spaced rows. Unlike a standard deviation, a range is not small for a rare category.
    With an intercept, the columns are also compared with its 1.
    """
    if preparation.scale in ("median", "standardise"):
        return None
    intercept = preparation.intercept
    n, d = matrix.shape
    rows = matrix[:: ceil(n / _SAMPLE_ROWS), : d - intercept]
    if sparse.issparse(rows):
        rows = sparse.csc_array(compact_columns(rows)[0])
        low, high = rows.min(axis=0).toarray(), rows.max(axis=0).toarray()
        squares = rows.power(2).sum(axis=0)
    else:
        low, high = rows.min(axis=0), rows.max(axis=0)
        squares = np.einsum("ij,ij->j", rows, rows, dtype=np.float64)
    ranges = np.subtract(high, low, dtype=np.float64)
    if not ranges.any():
        return None
    size = np.sqrt(squares.max() / rows.shape[0])
    small = np.quantile(ranges[ranges > 0], 0.25, method="lower")
    if size > _MISMATCH * small:
        fault = (
            f"One has values of about {size:.3g}, while a quarter of them vary by {small:.3g} or"
            " less"
        )
    elif intercept and (unlike := _unlike_ones(rows, int(squares.argmax()))):
        fault = f"{unlike}, while the intercept is a column of ones"
    else:
        return None
    found = f"the columns are not scaled. {fault}, so some weights are hardly learnt: pass "
    return Note(found, Option("scale", "median"), is_warning=True)


def _unlike_ones(rows: Any, largest: int) -> str | None:
    """In words, why the columns do not suit an intercept's column of ones; None if they do."""
    means = rows.mean(axis=0, dtype=np.float64)
    if abs(mean := means[np.abs(means).argmax()]) > _OFF_CENTRE:
        return f"One has a mean of {mean:.3g}"
    # A mean absolute value, since a standardised rare category can inflate a sample's squares.
    if (size := abs(rows[:, [largest]].astype(np.float64)).mean()) > _MISMATCH:
        return f"One has values of about {size:.3g}"
    # Smallness is judged by whole rows, since sound text data with unit rows has tiny columns.
    if (longest := np.sqrt(squared_norms(as_matrix(rows)).max())) < 1 / _MISMATCH:
        return f"The rows have lengths of up to about {longest:.3g}"
    return None
