"""Snakemake does not notice an edit to an imported module. It does notice a changed parameter."""

import hashlib
import re
from functools import cache
from pathlib import Path

import shuffled_sgd

_PACKAGE = Path(shuffled_sgd.__file__).parent
# The only form in which the library and the scripts import from the library.
_IMPORT = re.compile(r"^\s*from shuffled_sgd([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def fingerprint(*scripts: Path) -> str:
    """A hash of every module of the library that the scripts import, directly or not."""
    reached: set[Path] = set()
    pending = set(scripts)
    while pending:
        new = _imports(pending.pop()) - reached
        reached |= new
        pending |= new
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(reached))).hexdigest()


@cache
def _imports(path: Path) -> set[Path]:
    candidates = set()
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        base = _PACKAGE.joinpath(*module.split("."))
        candidates |= {base, *(base / name for name in re.findall(r"\w+", names))}
    return {file for path in candidates if (file := path.with_suffix(".py")).is_file()}
