"""A row of the paper's Table 1, in numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.optimum import Optimum
from shuffled_sgd.theory.complexity import complexities, complexities_for
from shuffled_sgd.theory.problem_constants import ProblemConstants

_RESULTS = ("prior", "theorem1", "theorem2", "theorem6", "theorem3", "gradient_descent")
_COLUMNS = ["loss", "epsilon", *_RESULTS, "note"]
# Limits on the singular values of a matrix with unit columns, as shares of the largest.
_ZERO = 1e-11  # below this they are zero, up to float64's rounding
_FILE_ROUNDING = 1e-6  # below this they would be zero, had the file not been rounded to six digits


class _LowerRank(NamedTuple):
    matrix: np.ndarray  # rotated, so that it has full rank
    distance: float  # from the given matrix: the largest relative singular value that was dropped


def table1_row(
    constants: ProblemConstants, solution: Optimum | None, epsilon: float
) -> pd.DataFrame:
    """No row without a minimiser, and empty cells under the results that do not apply.

    Every count has the factor ‖x*‖². A direction that exists only by rounding would decide that, so
    the counts are for the matrix without it, and `note` says what it changes.
    """
    if solution is None:
        return pd.DataFrame(columns=_COLUMNS)
    problem = constants.problem
    counts: Mapping[str, Any] = complexities_for(constants, solution, epsilon)
    row: dict[str, Any] = {"loss": problem.loss.name, "epsilon": epsilon}
    if lower_rank := _without_rounding_directions(problem.matrix):
        as_stored = counts
        counts = complexities(lower_rank.matrix, problem.labels, problem.loss.name, epsilon)
        factor = max(as_stored[key] / (counts[key] or 1) for key in counts)
        row["note"] = (
            f"The matrix is within a relative {lower_rank.distance:.0e} of a lower rank, as"
            " rounding in a file leaves it. The counts are for that lower rank. The file's last"
            f" digits would move the minimiser, and multiply them by up to {factor:.0e}"
        )
    return pd.DataFrame([{**row, **counts}], columns=_COLUMNS)


def _without_rounding_directions(matrix: Any) -> _LowerRank | None:
    """None if no direction of the matrix comes from a file's rounding."""
    A = matrix.toarray() if sparse.issparse(matrix) else matrix.astype(float)
    lengths = np.linalg.norm(A, axis=0)
    unit_columns = A[:, lengths > 0] / lengths[lengths > 0]
    basis, values, _ = np.linalg.svd(unit_columns, full_matrices=False)
    values /= values[0]
    from_rounding = values[(values > _ZERO) & (values < _FILE_ROUNDING)]
    if not len(from_rounding):
        return None
    basis = basis[:, values >= _FILE_ROUNDING]
    projected = basis @ np.linalg.qr(A.T @ basis).R.T
    return _LowerRank(projected, distance=from_rounding.max())
