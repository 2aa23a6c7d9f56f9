"""The file formats and their endings. Light enough for `--help` to import."""

from pathlib import Path

from shuffled_sgd.data.text import OPENERS
from shuffled_sgd.errors import InputError

FORMATS = ("libsvm", "csv", "tsv", "npy", "npz", "mtx", "hdf5")
_ENDINGS = {name: name for name in FORMATS} | {"tab": "tsv", "mm": "mtx", "h5": "hdf5"}
_FOREIGN = {"xlsx", "xls", "ods", "parquet", "feather", "json", "mat", "pkl", "pt", "arff", "zip"}


def format_of(path: Path) -> str:
    """The format that the ending names, under any compression. LIBSVM files have no fixed one."""
    name = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    ending = name.suffix.lower().removeprefix(".")
    if ending in _FOREIGN:
        raise InputError(f"{path}: .{ending} files are not read; save the data as CSV or .npz")
    return _ENDINGS.get(ending, "libsvm")
