"""Warnings for columns that name their rows. A model learns them, and they predict nothing new."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from shuffled_sgd.words import quote

_FEWEST_ROWS = 8  # fewer may differ, or count up, by chance
_FIRST_ROWS = 16  # they rule out nearly every column, without a pass over the matrix
_LONGEST_COUNT = 1.25  # times the rows, since some may have been deleted
_MANY_CATEGORIES = 50


def counter_warnings(matrix: np.ndarray, names: Sequence[str]) -> Iterator[str]:
    """For each column of distinct whole numbers with few gaps between them, in any order."""
    if (n := len(matrix)) < _FEWEST_ROWS:
        return
    for k in np.flatnonzero(_are_counts(matrix[:_FIRST_ROWS], n)).tolist():
        if _are_counts(matrix[:, k], n):
            yield (
                f"Warning: column {quote(names[k])} counts the rows. In a file sorted by class it"
                " gives the label away; unless it is a feature, leave it out with --drop."
            )


@np.errstate(all="ignore")
def _are_counts(values: np.ndarray, n: int) -> np.ndarray:
    ordered = np.sort(values, axis=0)
    short = ordered[-1] - ordered[0] < _LONGEST_COUNT * n - 1
    return short & (ordered[1:] > ordered[:-1]).all(axis=0) & (ordered % 1 == 0).all(axis=0)


def identifier_warnings(column: pd.Series) -> Iterator[str]:
    """For a column of text with a category for each row, or for most."""
    rows, categories = column.count(), column.nunique()
    if categories == rows >= _FEWEST_ROWS:
        fact = "differs in every row"
    elif categories >= max(_MANY_CATEGORIES, rows / 2):
        fact = f"has {categories:,} categories in {rows:,} rows"
    else:
        return
    yield (
        f"Warning: column {quote(column.name)} {fact}. If it is an identifier, leave it out"
        " with --drop."
    )
