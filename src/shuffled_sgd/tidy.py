"""Tidy frames as CSV files."""

import re
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from shuffled_sgd.atomic import atomic
from shuffled_sgd.errors import DamagedFileError

# A spreadsheet runs a cell that starts so. An apostrophe in front makes it text.
# A plain number such as -1 is no formula.
_FORMULA = r"(?![-+][0-9]+\.?[0-9]*\Z)'*[=+\-@\t\r]"
_CHECKSUM, _BLANK = "file_crc32", "0" * 10


def write_csv(frame: pd.DataFrame, path: str | Path, dataset: str | None = None) -> None:
    """`dataset`, if given, becomes the first column. An ending such as .gz compresses the file."""
    with atomic(path) as partial:
        _guarded(frame, dataset).to_csv(partial, index=False, lineterminator="\n")


def write_intermediate(frame: pd.DataFrame, path: str | Path, dataset: str | None = None) -> None:
    """`write_csv` for a file that later jobs read. Its last column lets them notice damage.

    That column has the same value in every row: the CRC-32 of the file with zeros in its place.
    """
    if not frame.empty:  # so a header with this column and no rows is a file that was cut
        frame = frame.assign(**{_CHECKSUM: _BLANK})
    blank = _guarded(frame, dataset).to_csv(index=False, lineterminator="\n").encode()
    with atomic(path) as partial:
        partial.write_bytes(_with_last_column(blank, _BLANK.encode(), _checksum(blank)))


def read_csv(*paths: str | Path) -> pd.DataFrame:
    """What `write_csv` or `write_intermediate` wrote, joined into one frame."""
    parts = [_read(path) for path in paths]
    frame = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    return frame.assign(**{name: frame[name].map(unguard) for name in text})


def _guarded(frame: pd.DataFrame, dataset: str | None) -> pd.DataFrame:
    if dataset is not None:
        frame = frame.assign(dataset=dataset)[["dataset", *frame]]
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    guarded = frame.copy(deep=False)
    for name in text:  # `map` would turn whole numbers beside gaps into floats
        guarded[name] = pd.Series(map(_guard, frame[name]), frame.index, object)
    return guarded.rename(columns=_guard)


def _read(path: str | Path) -> pd.DataFrame:
    content = Path(path).read_bytes()
    if not _is_whole(content):
        raise DamagedFileError(path, "is cut short or damaged")
    return pd.read_csv(
        BytesIO(content),
        usecols=lambda name: name != _CHECKSUM,
        dtype={"dataset": str},  # a dataset may be called 007 or NA
        keep_default_na=False,
        na_values=[""],
    )


def _is_whole(content: bytes) -> bool:
    if not content.endswith(b"\n") or b"\0" in content:
        return False
    header = content.partition(b"\n")[0]
    if _CHECKSUM.encode() not in header:
        return True
    stated = content[-len(_BLANK) - 1 : -1]
    return stated == _checksum(_with_last_column(content, stated, _BLANK.encode()))


def _with_last_column(content: bytes, old: bytes, new: bytes) -> bytes:
    return content.replace(b"," + old + b"\n", b"," + new + b"\n")


def _checksum(content: bytes) -> bytes:
    return b"%010d" % zlib.crc32(content)


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def unguard(value: Any) -> Any:
    is_guarded = isinstance(value, str) and re.match(r"'+[=+\-@\t\r]", value)
    return value[1:] if is_guarded else value
