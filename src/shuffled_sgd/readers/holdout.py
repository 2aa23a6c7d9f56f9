"""The rows that are set aside for testing. They are chosen before any cell is interpreted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES
from shuffled_sgd.inputs.scratch import take_rows
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import arrays
from shuffled_sgd.readers.cells import MISSING
from shuffled_sgd.readers.features import Encoded
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.table import Table
from shuffled_sgd.words import number

_SPLIT = 2**40  # the random order of this number splits the rows; no epoch gets that far


def held_out_rows(rows: Table | Dataset, how: Reading, share: float, seed: int) -> np.ndarray:
    """For each row, whether it is held out. One row of each class stays for training."""
    from shuffled_sgd.orders import permutation  # it loads numba

    if isinstance(rows, Table):
        labels = rows.frame.get(rows.named_columns()[0])
    else:
        k = arrays.named_columns(rows, how)[0]
        labels = rows.labels if k is None else arrays.column(rows.matrix, k)
    if labels is None or how.no_target:
        raise InputError(f"{how.path}: has no labels; name them with ", Option("target"))
    (codes, distinct), marks = pd.factorize(labels), how.marks or MISSING
    n, shuffled = len(codes), permutation(len(codes), seed, _SPLIT)
    count = round(share * n) if 0 < share < 1 else 0
    named = len(distinct) <= FEW_CLASSES or number(str(distinct[0])) is None
    if how.labels == "classes" or (how.labels is None and named and len(distinct) <= n - count):
        # Its last row in this order, so that a held-out label seldom changes the choice.
        is_gap = np.array([*(str(label).lower() in marks for label in distinct), True])
        codes = codes[shuffled]
        shuffled = shuffled[pd.Series(codes).duplicated(keep="last") | is_gap[codes]]
    if not 0 < count <= min(len(shuffled), n - 1):
        fault = f" of {n} rows leaves too few for training or for testing"
        raise InputError(f"{how.path}: ", Option("holdout", share), fault)
    return np.isin(np.arange(n), shuffled[:count])


def rows_of(dataset: Encoded, mask: np.ndarray) -> Encoded:
    matrix = take_rows(dataset.matrix, np.flatnonzero(mask))
    return replace(dataset, matrix=matrix, labels=np.asarray(dataset.labels)[mask])
