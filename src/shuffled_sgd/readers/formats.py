"""The file formats and the options for reading them. Light enough for `--help` to import."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shuffled_sgd.datasets.text_files import OPENERS
from shuffled_sgd.errors import InputError
from shuffled_sgd.words import number


class Format(NamedTuple):
    endings: tuple[str, ...]
    options: tuple[str, ...] = ()  # that it takes, besides format and no_target


_ARRAY = ("target", "drop", "keep")
_FRAME = (*_ARRAY, "one_hot", "missing", "na")
_SHEET = (*_FRAME, "header", "decimal")
FORMATS = {
    "libsvm": Format(("svm", "libsvm"), ("header", "encoding")),
    "csv": Format(("csv",), (*_SHEET, "separator", "encoding")),
    "tsv": Format(("tsv", "tab"), (*_SHEET, "separator", "encoding")),
    "excel": Format(("xlsx", "xlsm", "xls", "ods"), (*_SHEET, "sheet")),
    "parquet": Format(("parquet", "pq"), _FRAME),
    "arff": Format(("arff",), (*_FRAME, "encoding")),
    "npy": Format(("npy",), _ARRAY),
    "npz": Format(("npz",), _ARRAY),
    "mat": Format(("mat",), _ARRAY),
    "mtx": Format(("mtx", "mm"), (*_ARRAY, "encoding")),
    "idx": Format(("idx",), ("target",)),
    "images": Format(()),
    "hdf5": Format(("h5", "hdf5")),
}
_BY_ENDING = {ending: name for name, format in FORMATS.items() for ending in format.endings}
_TABLE_OR_LIBSVM = ("data", "txt", "dat")
_FOREIGN = ("feather", "json", "pkl", "pt", "zip")
IMAGE_ENDINGS: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
IMAGE_ENDINGS += (".pbm", ".pgm", ".ppm", ".pnm")
_SPLIT = re.compile(r"(?<![a-z])(train|test|val|dev)(?:ing|id|idation)?(?![a-z])", re.IGNORECASE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
# What the labels are for. None leaves that to their values, and rows to predict need none.
Labels = Literal["classes", "numbers", "unread"] | None


class OptionForm(NamedTuple):
    """How the command line and the config take an option."""

    # "columns" is a list of texts. A flag is off unless given. A switch is on, off, or unset.
    kind: Literal["text", "columns", "flag", "switch"]
    help: str
    choices: tuple[str, ...] = ()
    metavar: str | None = None


@dataclass(frozen=True)
class Training:
    """Marks a file that `train` fits a model to. Wild values in it are refused."""

    needs_loss: bool  # the user named none, so the labels must show it
    allows_wild_labels: bool  # the loss is robust to them


def _option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    return field(default=default, metadata={"option": OptionForm(*arguments, **keywords)})


@dataclass(frozen=True)
class Reading:
    """How to read a file. Each option is a flag of the commands and a key under `sources`."""

    path: Path
    format: str = _option(
        "", "text", "The file's format, if its ending does not tell.", tuple(FORMATS)
    )
    target: str | None = _option(
        None, "text", "The labels: a column's name or number, or a .npy file.", metavar="COLUMN"
    )
    no_target: bool = _option(False, "flag", "The file has no labels.")
    drop: tuple[str, ...] = _option(
        (), "columns", "Leave out these columns, by name or number, as in id,3.", metavar="COLUMNS"
    )
    keep: tuple[str, ...] = _option(
        (),
        "columns",
        "Keep these columns whole, even if they look like ids or faults.",
        metavar="COLUMNS",
    )
    one_hot: bool = _option(True, "switch", "Give each category a 0/1 column, or refuse text.")
    missing: str = _option(
        "mean", "text", "What to do with a gap. The default fills it.", ("mean", "drop", "refuse")
    )
    na: tuple[str, ...] = _option(
        (), "columns", "Marks of a gap, such as -999, in place of NA, ? and so on.", metavar="MARKS"
    )
    header: bool | None = _option(None, "switch", "Whether the first row is a header, or data.")
    separator: str | None = _option(
        None, "text", "What separates the cells: one character, tab or space.", metavar="CHARACTER"
    )
    decimal: str | None = _option(
        None, "text", "The decimal mark. The other one separates thousands.", (".", ",")
    )
    encoding: str | None = _option(
        None, "text", "The text's encoding if it is not UTF-8, such as cp1252.", metavar="NAME"
    )
    sheet: str | None = _option(
        None,
        "text",
        "A workbook's sheet, by name or number, if not the first visible.",
        metavar="NAME",
    )

    labels: Labels = None
    training: Training | None = None
    copy: tuple[str, ...] = ()  # columns whose text is wanted as it is
    inherits_encoding: bool = False  # `encoding` is the training file's, and may not be this one's

    @property
    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults. Of a file of labels, only the name."""
        values = {name: getattr(self, name) for name in OPTIONS}
        given = {name: value for name, value in values.items() if value != getattr(Reading, name)}
        labels = self.target and labels_file(self.path, self.format, self.target)
        return given | {"target": labels.name} if labels else given

    @property
    def is_array(self) -> bool:
        return self.format in ("npy", "npz", "mat", "mtx")

    @property
    def reads_labels(self) -> bool:
        return not self.no_target and self.labels != "unread"

    @property
    def marks(self) -> frozenset[str] | None:
        """The marks that `na` lists, in lower case. None leaves the format's usual ones."""
        listed = [mark.strip().lower() for text in self.na for mark in text.split(",")]
        return frozenset(["", *listed]) if listed else None

    @property
    def missing_codes(self) -> list[float]:
        """The marks that are numbers, so that -999 also stands for -999.0."""
        return [code for code in map(number, self.marks or ()) if code is not None]


OPTIONS: dict[str, OptionForm] = {
    each.name: each.metadata["option"] for each in fields(Reading) if each.metadata
}


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that are set, in their proper types. A config may give a column as a number."""
    given: dict[str, Any] = {}
    for name, value in options.items():
        if (option := OPTIONS.get(name)) is None:
            raise InputError(f"unknown option {name!r}: choose from {', '.join(OPTIONS)}")
        value = "" if name == "na" and value == [] else value
        if value is None or value in ((), []) or (option.kind == "flag" and not value):
            continue
        if option.kind == "columns":
            value = list(map(str, value if isinstance(value, list | tuple) else [value]))
        elif option.kind == "text":
            value = str(value).lower() if option.choices else str(value)
        if option.choices and value not in option.choices:
            raise InputError(f"unknown {name} {value!r}: choose from {', '.join(option.choices)}")
        given[name] = value
    if "separator" in given:
        mark = given["separator"] = _SEPARATOR_NAMES.get(given["separator"], given["separator"])
        if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
            raise InputError(f"the separator must be one character, tab or space, not {mark!r}")
    try:
        "a".encode(given.get("encoding", "utf-8"))
    except (LookupError, ValueError):
        usual = "usual ones are cp1252, latin-1 and utf-16"
        raise InputError(f"unknown encoding {given['encoding']!r}; {usual}") from None
    return given


def format_of(path: Path, given: set[str]) -> str | None:
    """The format that the file's ending tells, or None. LIBSVM files have no fixed ending.

    An ending such as .txt means a table if one of the `given` options is only for tables.
    """
    if path.is_dir():
        files = (name.lower() for _, _, names in os.walk(path, followlinks=True) for name in names)
        has_images = any(name.endswith(IMAGE_ENDINGS) for name in files)
        return "parquet" if not has_images and parquet_parts(path) else "images"
    name = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    ending = name.suffix.lower().removeprefix(".")
    if ending in _FOREIGN:
        raise InputError(f"{path}: .{ending} files are not read; save the data as CSV or .npz")
    if re.search(r"idx\d-ubyte$", name.name):
        return "idx"
    if ending in _TABLE_OR_LIBSVM and given - {"no_target", *FORMATS["libsvm"].options}:
        return "csv"
    return _BY_ENDING.get(ending)


def is_labels_file(target: str | None) -> bool:
    """Whether an array's target names a file of labels, and not a column."""
    return bool(target and target.lower().endswith(".npy"))


def labels_file(path: Path, format: str | None, target: str | None) -> Path | None:
    """The second file that a source reads, if any. MNIST's has a twin of the images' name."""
    if target:
        return Path(target) if format == "idx" or is_labels_file(target) else None
    twin = path.parent / path.name.replace("images", "labels").replace("idx3", "idx1")
    return twin if format == "idx" and twin != path and twin.exists() else None


def parquet_parts(folder: Path) -> list[Path]:
    """The Parquet files under a folder, with part-10 after part-9.

    Names that start with a dot or an underscore are the writer's bookkeeping.
    """
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower()[1:] in FORMATS["parquet"].endings
        and path.is_file()
        and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), str(path)))


def splits_among(names: Iterable[str]) -> list[str]:
    """The first name of each split, with the training split first, if there are several."""
    first: dict[str, str] = {}
    for name in names:
        if match := _SPLIT.search(name):
            first.setdefault(match[1].lower(), name)
    return [first[split] for split in sorted(first, key="train".__ne__)] if len(first) > 1 else []
