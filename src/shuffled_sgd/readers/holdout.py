"""The rows that are set aside for testing, before anything is learnt from the file."""

import numpy as np
import pandas as pd

from shuffled_sgd.datasets.dataset import Dataset
from shuffled_sgd.errors import InputError
from shuffled_sgd.inputs.label_coding import FEW_CLASSES, PADDED
from shuffled_sgd.messages import Option
from shuffled_sgd.readers import arrays, cells
from shuffled_sgd.readers.formats import Reading
from shuffled_sgd.readers.table import Table

_SPLIT_EPOCH = 2**40  # the random order of this epoch splits the rows; no run gets that far


def held_out_rows(rows: Table | Dataset, how: Reading, share: float, seed: int) -> np.ndarray:
    """For each row, whether it is held out."""
    from shuffled_sgd.orders import permutation  # it loads numba

    labels = rows.frame.get(rows.target) if isinstance(rows, Table) else arrays.labels_of(rows, how)
    if labels is None or how.no_target:
        raise InputError(f"{how.path}: has no labels; name them with ", Option("target"))

    codes, distinct = pd.factorize(labels)
    n = len(codes)
    count = round(share * n) if 0 < share < 1 else 0
    candidates = permutation(n, seed, _SPLIT_EPOCH)
    marks = how.marks or cells.MISSING
    texts = [str(label).strip() for label in distinct]
    is_gap = np.array([*(text.lower() in marks for text in texts), True])  # the last is for NaN
    classes = [text for text in texts if text.lower() not in marks]
    if how.labels == "classes" or (_may_be_classes(how, classes) and len(classes) <= n - count):
        # Keep one row of each class for training: the one that would be held out last.
        codes = codes[candidates]
        candidates = candidates[pd.Series(codes).duplicated(keep="last") | is_gap[codes]]
    if not 0 < count <= min(len(candidates), n - 1):
        fault = f" of {n} rows leaves too few for training or for testing"
        raise InputError(f"{how.path}: ", Option("holdout", share), fault)
    return np.isin(np.arange(n), candidates[:count])


def _may_be_classes(how: Reading, labels: list[str]) -> bool:
    if how.labels == "numbers":
        return False
    if how.format == "images" or len(labels) <= FEW_CLASSES or any(map(PADDED.fullmatch, labels)):
        return True
    quantity = cells.split_quantity(labels[0])
    return not cells.is_number(labels[0]) and (quantity is None or quantity.may_be_code)
