"""The file formats and the options for reading them. Light enough for `--help` to import."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shuffled_sgd.data.text import OPENERS
from shuffled_sgd.errors import InputError


class Format(NamedTuple):
    endings: tuple[str, ...]
    options: tuple[str, ...] = ()  # that it takes, besides format and no_target


_ARRAY = ("target", "drop")
_FRAME = (*_ARRAY, "one_hot", "missing")
_SHEET = (*_FRAME, "header", "decimal")
FORMATS = {
    "libsvm": Format((), ("header",)),
    "csv": Format(("csv",), (*_SHEET, "separator")),
    "tsv": Format(("tsv", "tab"), (*_SHEET, "separator")),
    "excel": Format(("xlsx", "xlsm", "xls", "ods"), _SHEET),
    "parquet": Format(("parquet", "pq"), _FRAME),
    "arff": Format(("arff",), _FRAME),
    "npy": Format(("npy",), _ARRAY),
    "npz": Format(("npz",), _ARRAY),
    "mat": Format(("mat",), _ARRAY),
    "mtx": Format(("mtx", "mm"), _ARRAY),
    "idx": Format(("idx",), ("target",)),
    "images": Format(()),
    "hdf5": Format(("h5", "hdf5")),
}
_BY_ENDING = {ending: name for name, format in FORMATS.items() for ending in format.endings}
_TABLE_OR_LIBSVM = ("data", "txt", "dat")
_FOREIGN = ("feather", "json", "pkl", "pt", "zip")


class Option(NamedTuple):
    # A flag is off unless given. A switch is on, off, or left for the reader to work out.
    kind: Literal["text", "columns", "flag", "switch"]
    help: str
    choices: tuple[str, ...] = ()
    metavar: str | None = None


def _option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    return field(default=default, metadata={"option": Option(*arguments, **keywords)})


@dataclass(frozen=True)
class Reading:
    """How to read a file. Each field is a flag of the commands and a key under `sources`."""

    format: str | None = _option(None, "text", "If the ending does not tell.", tuple(FORMATS))
    target: str | None = _option(
        None, "text", "The labels: a name, or a number from 1.", metavar="COLUMN"
    )
    no_target: bool = _option(False, "flag", "The file has no labels.")
    drop: tuple[str, ...] = _option(
        (), "columns", "Leave out these names or numbers, such as id,3.", metavar="COLUMNS"
    )
    one_hot: bool = _option(False, "flag", "Give each category of a text column a 0/1 column.")
    missing: str | None = _option(
        None, "text", "Drop the rows with missing values, or fill in means.", ("drop", "mean")
    )
    header: bool | None = _option(None, "switch", "Whether the first row is a header, or data.")
    separator: str | None = _option(
        None, "text", "Between cells: one character, tab or space.", metavar="CHARACTER"
    )
    decimal: str | None = _option(None, "text", "The decimal mark.", (".", ","))


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Reading)}


def flag(option: str) -> str:
    """The option as the command line spells it."""
    return f"--{option.replace('_', '-')}"


def format_of(path: Path, given: set[str]) -> str | None:
    """The format that the name tells, under any compression, with the `given` options.

    LIBSVM files have no fixed ending, so None stands for them too.
    """
    if path.is_dir():
        return "images"
    name = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    ending = name.suffix.lower().removeprefix(".")
    if ending in _FOREIGN:
        raise InputError(f"{path}: .{ending} files are not read; save the data as CSV or .npz")
    if re.search(r"idx\d-ubyte$", name.name):
        return "idx"
    if ending in _TABLE_OR_LIBSVM and given - {"no_target", *FORMATS["libsvm"].options}:
        return "csv"
    return _BY_ENDING.get(ending)
