"""A row of the paper's Table 1, in numbers."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shuffled_sgd.optimum import Optimum
from shuffled_sgd.theory.complexity import complexities, complexities_for
from shuffled_sgd.theory.problem_constants import ProblemConstants

_RESULTS = ("prior", "theorem1", "theorem2", "theorem6", "theorem3", "gradient_descent")
# Relative singular values of a matrix with unit columns. Below the first are those that are zero,
# and below the second those that would be, had the file not been rounded to six digits.
_ZERO, _ROUNDING = 1e-11, 1e-6


def table1_row(
    constants: ProblemConstants, solution: Optimum | None, epsilon: float
) -> pd.DataFrame:
    """No row without a minimiser, and empty cells under the results that do not apply.

    Every count has the factor ‖x*‖². A direction that exists only by rounding would decide that, so
    the counts are for the matrix without it, and `note` says what it changes.
    """
    columns, problem = ["loss", "epsilon", *_RESULTS, "note"], constants.problem
    if solution is None:
        return pd.DataFrame(columns=columns)
    row: dict[str, Any] = complexities_for(constants, solution, epsilon)
    A: Any = problem.matrix
    A = A.toarray() if sparse.issparse(A) else A.astype(float)
    lengths = np.linalg.norm(A, axis=0)
    basis, values, _ = np.linalg.svd(A[:, lengths > 0] / lengths[lengths > 0], full_matrices=False)
    values /= values[0]
    if len(weak := values[(values > _ZERO) & (values < _ROUNDING)]):
        basis = basis[:, values >= _ROUNDING]
        projected = basis @ np.linalg.qr(A.T @ basis).R.T  # rotated, to have full rank
        stored, row = row, dict(complexities(projected, problem.labels, problem.loss.name, epsilon))
        factor = max(stored[key] / (row[key] or 1) for key in row)
        row["note"] = (
            f"The matrix is within a relative {weak.max():.0e} of a lower rank, as rounding in a"
            " file leaves it. The counts are for that lower rank. The file's last digits would move"
            f" the minimiser, and multiply them by up to {factor:.0e}"
        )
    return pd.DataFrame([row | {"loss": problem.loss.name, "epsilon": epsilon}], columns=columns)
