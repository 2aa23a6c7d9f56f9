"""Splitting the rows whose weight times ‖a_i‖² is so large that they would limit the step."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from shuffled_sgd.inputs import checks
from shuffled_sgd.inputs.scratch import row_blocks, take_rows
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.tools.fitting.spectrum import cap_for_total

_HEAVY = 10  # times the mean of weight·‖a_i‖²
_EXTRA_PER_ENTRY = 2  # all extra copies hold at most so many times the matrix's non-zeros,
_EXTRA_ANYWAY = 2**20  # or this many, if that is more
_NEGLIGIBLE = 1e-3  # of the total weight


@dataclass(frozen=True)
class Split:
    """A problem without heavy rows, whose loss is nowhere above that of the original."""

    problem: Problem
    has_same_loss: bool = True


def split_heavy_rows(problem: Problem) -> Split:
    """Replace each heavy row by copies that share its weight, which at most doubles the rows.

    This is the importance resampling of Mishchenko, Khaled and Richtárik. A sparse row with very
    many entries gets fewer copies than it needs. If such rows are very few, they also lose the
    weight that their copies cannot carry. That hardly moves the optimum, since so long a row is
    fitted closely even with little weight.
    """
    weights = checks.weights(problem.weights, problem.n)
    sizes = weights * problem.norms
    limit = _HEAVY * sizes.mean()
    if sizes.max() <= limit:
        return Split(problem)
    needed = np.maximum(sizes // sizes.mean(), 1).astype(int)
    copies = 1 + _affordable(needed - 1, _entries_per_row(problem.matrix))
    excess = np.maximum(sizes / copies / limit, 1)
    if weights[excess > 1].sum() > _NEGLIGIBLE * weights.sum():
        excess[:] = 1

    every = np.arange(problem.n)
    rows = np.r_[every, np.repeat(every, copies - 1)]  # the first n keep their row numbers
    shared_weights = (weights / copies / excess)[rows] * (len(rows) / problem.n)
    split = replace(
        problem,
        matrix=take_rows(problem.matrix, rows),
        labels=problem.labels[rows],
        weights=shared_weights,
    )
    return Split(split, has_same_loss=bool(excess.max() == 1))


def _affordable(copies: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """As many of each row's extra copies as fit in memory. The rows that need most get fewer."""
    budget = max(_EXTRA_PER_ENTRY * entries.sum(), _EXTRA_ANYWAY)
    most_for_one_row = cap_for_total(copies * entries, budget)
    return np.minimum(copies, most_for_one_row // np.maximum(entries, 1)).astype(int)


def _entries_per_row(matrix: Any) -> np.ndarray:
    """Non-zeros are counted for dense rows too, so that the storage does not change the model."""
    if sparse.issparse(matrix):
        return (matrix != 0).sum(axis=1)
    return np.concatenate([np.count_nonzero(matrix[rows], axis=1) for rows in row_blocks(matrix)])
