"""What each file was made from, and whether it still is what was made.

A job leaves a receipt for each file that it writes: its recipe, the checksums of its inputs, and
the file's own checksum. Receipts travel with results/ and resources/, and decide what is redone.
"""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from shuffled_sgd.atomic import atomic
from shuffled_sgd.data.integrity import checksum, members

FORMAT_VERSION = 1

_REMEMBERED = Path(".snakemake/checksums")  # only saves time
_CLOCK_TICK = 2.0  # seconds, on the coarsest file systems

Receipt = dict[str, Any]


def draft(recipe: Mapping[str, Any], inputs: Iterable[str]) -> Receipt:
    """Take this before the work, so that an input which changes meanwhile is noticed later."""
    checksums = {path: _checksum(path) for path in inputs}
    return {"format_version": FORMAT_VERSION, "recipe": _plain(recipe), "inputs": checksums}


def sign(receipt: Receipt, outputs: Iterable[str]) -> None:
    for path in outputs:
        _write(path, receipt | {"sha256": _checksum(path)})


def read(path: str) -> Receipt | None:
    """A receipt that is damaged, or of a later release, vouches for nothing."""
    try:
        receipt = json.loads(_place(path).read_bytes())
        whole = {"recipe", "inputs", "sha256"} <= receipt.keys()
        return receipt if whole and receipt["format_version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, AttributeError):
        return None


def fault(path: str, recipe: Mapping[str, Any], inputs: Sequence[str]) -> str | None:
    """Why the result at `path`, or what was built on it if it was deleted, must be redone."""
    receipt, present = read(path), Path(path).exists()
    if receipt is None:
        return "no receipt says what it was made from" if present else None
    old, new = _flat(receipt["recipe"]), _flat(_plain(recipe))
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        return f"it was made with other values of: {', '.join(changed)}"
    if list(receipt["inputs"]) != list(dict.fromkeys(inputs)):
        return "it was made from other files"
    if present and _checksum(path) != receipt["sha256"]:
        return "it was damaged or edited"
    for source, then in receipt["inputs"].items():
        if not _unchanged(source, then):
            return f"{source} has changed"
    return None


def download_fault(path: str, recipe: Mapping[str, Any], entry: Mapping[str, Any]) -> str | None:
    """Why a raw file must be fetched again. One that was put there by hand never is."""
    if not (receipt := _of_download(path)):
        return None
    if receipt["recipe"] != _plain(recipe):
        return "its source has changed"
    return "the last run refused it" if receipt.get("refused_as") == _plain(entry) else None


def refuse(path: str, entry: Mapping[str, Any]) -> None:
    """Note that a download does not fit the entry. If the entry is mended, the file may yet do."""
    if receipt := _of_download(path):
        _write(path, receipt | {"refused_as": entry})


def _of_download(path: str) -> Receipt | None:
    receipt = read(path) if Path(path).parts[0] == "resources" else None
    return receipt if receipt and receipt["sha256"] == _checksum(path) else None


def _unchanged(path: str, then: str) -> bool:
    """Files may be deleted to save room: raw ones, and results that leave their receipt."""
    if Path(path).exists():
        return _checksum(path) == then
    receipt = read(path)
    return receipt["sha256"] == then if receipt else Path(path).parts[0] == "resources"


def _checksum(name: str) -> str | None:
    """None for what cannot be read. A large file is read again only if it may have changed.

    No copy or move keeps both a file's inode and its change time, as `cp -p` keeps its mtime.
    """
    path = Path(name)
    try:
        stats = {file: (path / file).stat() for file in (members(path) if path.is_dir() else ["."])}
        marks = [(f, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in stats.items()]
        memory, state = _REMEMBERED / _hashed(name), _hashed(marks)
        known = memory.read_text("latin-1").split() if memory.exists() else []
        if known[1:] == [state]:
            return known[0]
        digest = checksum(path)
        # A second change within one tick of the clock would leave the same marks.
        if all(time.time() - stat.st_ctime > _CLOCK_TICK for stat in stats.values()):
            _REMEMBERED.mkdir(parents=True, exist_ok=True)
            memory.write_text(f"{digest} {state}", "latin-1")
        return digest
    except OSError:
        return None


def _place(path: str) -> Path:
    top, *rest = Path(f"{path}.json").parts
    return Path(top, ".receipts", *rest)


def _write(path: str, receipt: Receipt) -> None:
    with atomic(_place(path)) as partial:
        partial.write_text(json.dumps(receipt, indent=1) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    """As it comes back from JSON."""
    return json.loads(json.dumps(value, default=repr))


def _flat(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """An option differs under its own name."""
    options = {f"option {name}": value for name, value in recipe.get("options", {}).items()}
    return {key: value for key, value in recipe.items() if key != "options"} | options


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
