"""One rule for record numbers, timestamps and unscaled columns: do they make up L_max?"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs.matrix import squared_norms

_NEARLY_ALL = 0.9


@np.errstate(all="ignore")
def dominance_notes(
    matrix: Any, name_of: Callable[[int], object], drop: str, scale: str
) -> list[str]:
    """A warning if one column is nearly all of the longest row, and L_max halves without it.

    `drop` and `scale` say how the user can do either.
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
    return [
        f"Warning: column {name_of(k)!r} makes up {share:.0%} of L_max, and so sets every step."
        f" If it is an identifier, leave it out with {drop}; otherwise {scale}."
    ]
