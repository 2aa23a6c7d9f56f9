"""Columns that name or count their rows. In a sorted file, such a column gives the label away."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from shuffled_sgd.messages import Option
from shuffled_sgd.readers.questions import Answer, Question
from shuffled_sgd.words import INDEX_NAME

FIRST_ROWS = 16  # they rule out nearly every column, without a pass over the matrix
_MORE_ROWS = 1000
_ID_NAME = re.compile(r"(?i:(\b|_|user|customer|patient|row)id\b|^id_)|[a-z\d]I[dD]$")
_NEARLY_ALL = 0.9
_MOST = 0.7  # in place of _NEARLY_ALL for the first rows, which may be untypical
_FEWEST_ROWS = 8  # fewer may differ, or count up, by chance
_WIDEST_RANGE = 1.25  # times the file's rows, since some may have been deleted
_P_VALUE = 0.01
# Limits on the regressions of `predicts_label`, which keep them quick.
_MOST_ROWS, _MOST_COLUMNS = 5000, 50


def names_its_rows(text: pd.Series) -> bool:
    """Whether over half the rows hold a value that occurs once."""
    return 2 * (text.value_counts() == 1).sum() > len(text)


def is_named_id(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column is named as an id, and its whole numbers or texts nearly all differ."""
    if not (INDEX_NAME.fullmatch(name) or _ID_NAME.search(name)):
        return False
    if name.startswith("Unnamed: "):  # pandas' index, which repeats where frames were joined
        return True
    values = frame[name].dropna()
    has_fractions = values.dtype.kind == "f" and (values % 1).any()
    return not has_fractions and values.nunique() >= _NEARLY_ALL * len(values)


def find_counters(
    first_rows: np.ndarray, column: Callable[[int], np.ndarray], file_rows: int, labelled: bool
) -> list[int]:
    """The columns of whole numbers that nearly all differ, and nearly fill a range or are sorted.

    Such a column may be a counter or a year. Without labels nothing could show that a sorted
    column is a feature, so only those that fill a range are found.
    """

    @np.errstate(all="ignore")
    def are_counters(rows: np.ndarray, share: float) -> np.ndarray:
        rows = rows.astype(float)
        count = (~np.isnan(rows)).sum(axis=0)
        are_whole = ~(rows % 1 > 0).any(axis=0)
        distinct = (np.diff(np.sort(rows, axis=0), axis=0) > 0).sum(axis=0) + 1
        fill_range = np.fmax.reduce(rows) - np.fmin.reduce(rows) + 1 < _WIDEST_RANGE * file_rows
        steps = np.diff(rows, axis=0)
        rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        are_sorted = np.maximum(rises, falls) >= share * (rises + falls)
        differ = (count >= _FEWEST_ROWS) & (distinct >= share * count)
        return are_whole & differ & (fill_range | (are_sorted & labelled))

    if len(first_rows) < _FEWEST_ROWS:
        return []
    likely = np.flatnonzero(are_counters(first_rows, _MOST)).tolist()
    found = []
    for k in likely:
        values = column(k)
        # A second look at the start saves sorting a long column of few values, such as a pixel.
        if are_counters(values[:_MORE_ROWS], _MOST) and are_counters(values, _NEARLY_ALL):
            found.append(k)
    return found


def sample_rows(count: int) -> slice:
    """Evenly spaced rows, enough for `predicts_label`."""
    return slice(None, None, -(-count // _MOST_ROWS))


def control_columns(count: int, counters: list[int]) -> list[int]:
    """The other features that `predicts_label` takes into account."""
    return np.setdiff1d(np.arange(count), counters)[:_MOST_COLUMNS].tolist()


def predicts_label(counter: np.ndarray, labels: np.ndarray, controls: np.ndarray) -> bool:
    """Whether an F-test finds the column related to the labels, alone or given other features."""
    present = np.isfinite(counter)
    counter, labels = counter[present].astype(float), labels[present]
    controls = _standardised(controls[present])
    ones = np.ones((len(counter), 1))

    designs = []
    if labels.dtype.kind == "f":
        designs.append(_standardised(labels[:, None]))
    classes = pd.Series(labels).value_counts().index
    if labels.dtype.kind != "f" or 2 < len(classes) <= _MOST_COLUMNS:
        designs.append(np.column_stack([labels == each for each in classes[:_MOST_COLUMNS]]))
    return any(
        _f_test(counter - counter.mean(), base, design) < _P_VALUE
        for design in designs
        for base in (ones, np.c_[ones, controls])
    )


@np.errstate(all="ignore")
def _standardised(matrix: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and size 1. A gap gets the mean."""
    frame = pd.DataFrame(matrix, dtype=float)
    centred = frame - frame.mean()
    return np.nan_to_num((centred / centred.abs().max()).to_numpy(), posinf=0, neginf=0)


def _f_test(response: np.ndarray, base: np.ndarray, added: np.ndarray) -> float:
    """The p-value of the `added` columns in a linear regression on them and the `base` columns."""
    from scipy.special import fdtrc

    def regress(design: np.ndarray) -> tuple[float, int]:
        weights, _, rank, _ = np.linalg.lstsq(design, response)
        return float(np.sum((response - design @ weights) ** 2)), int(rank)

    before, base_rank = regress(base)
    after, rank = regress(np.c_[base, added])
    tested, left = rank - base_rank, len(response) - rank
    rounding = 1e-12 * float(response @ response)
    if not tested or not left or before - after <= rounding:
        return 1.0
    return float(fdtrc(tested, left, ((before - after) / tested) / (max(after, rounding) / left)))


def counter_question(place: str, keep: Option, drop: Option) -> Question:
    fault = "its whole numbers look like a count of the rows, yet they predict the label"
    as_counter = Answer("if it is a counter or an id, in a file sorted by label", drop)
    as_feature = Answer("if it is a feature, such as a year", keep)
    return Question(place, fault, [as_counter, as_feature])
