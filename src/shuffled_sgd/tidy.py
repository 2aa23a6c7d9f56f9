"""Tidy frames as CSV files."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.atomic import atomic

# A spreadsheet runs a cell that starts so. An apostrophe in front makes it text.
# A plain number such as -1 is no formula.
_FORMULA = r"(?![-+][0-9]+\.?[0-9]*\Z)'*[=+\-@\t\r]"


def write_csv(frame: pd.DataFrame, path: str | Path, dataset: str | None = None) -> None:
    """`dataset`, if given, becomes the first column."""
    if dataset is not None:
        frame = frame.assign(dataset=dataset)[["dataset", *frame]]
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    guarded = frame.copy(deep=False)
    for name in text:  # `map` would turn whole numbers beside gaps into floats
        guarded[name] = pd.Series(map(_guard, frame[name]), frame.index, object)
    with atomic(path) as partial:
        guarded.rename(columns=_guard).to_csv(partial, index=False, lineterminator="\n")


def read_csv(*paths: str | Path) -> pd.DataFrame:
    """What `write_csv` wrote. A dataset may be called 007 or NA."""
    options = {"keep_default_na": False, "na_values": [""]}
    parts = [pd.read_csv(path, dtype={"dataset": str}, **options) for path in paths]
    frame = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    return frame.assign(**{name: frame[name].map(unguard) for name in text})


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def unguard(value: Any) -> Any:
    is_guarded = isinstance(value, str) and re.match(r"'+[=+\-@\t\r]", value)
    return value[1:] if is_guarded else value
