"""What each file was made from, and whether it still is what was made.

A job leaves a receipt for each file that it writes: its recipe (the rule's params, with the hash of
its code), the checksums of its inputs, and the file's own checksum. Receipts travel with results/
and resources/, and decide what is redone.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pipeline.checksums import checksum_of
from shuffled_sgd import __version__
from shuffled_sgd.atomic import atomic
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import File, files, load_catalogue

FORMAT_VERSION = 1

CODE = ("code", "numerical_code")  # the params that are hashes of code

Receipt = dict[str, Any]
Recipe = Mapping[str, Any]


def recipe_of(params: Any) -> Recipe:
    """What a job's result depends on, besides its inputs."""
    named = dict(params.items())
    return _download_recipe(File(*named["download"])) if "download" in named else named


def _download_recipe(file: File) -> Recipe:
    """A pinned file is the same from any address or mirror."""
    return {"sha256": file.sha256} if file.sha256 else {"addresses": file.places}


def draft(recipe: Recipe, inputs: Iterable[str]) -> Receipt:
    """Take this before the work, so that an input which changes meanwhile is noticed later."""
    checksums = {path: checksum_of(path) for path in inputs}
    return {"format_version": FORMAT_VERSION, "recipe": _plain(recipe), "inputs": checksums}


def sign(receipt: Receipt, outputs: Iterable[str]) -> None:
    for path in outputs:
        _write(_place(path), receipt | {"sha256": checksum_of(path), "release": __version__})


def read(path: str) -> Receipt | None:
    """Returns None for a receipt that is missing, damaged or of a later release."""
    try:
        receipt = json.loads(_place(path).read_bytes())
        whole = {"recipe", "inputs", "sha256"} <= receipt.keys()
        return receipt if whole and receipt["format_version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, AttributeError):
        return None


def discard(path: str) -> None:
    _place(path).unlink(missing_ok=True)


def fault(
    path: str, recipe: Recipe, inputs: Sequence[str], ignoring: Collection[str] = ()
) -> str | None:
    """Why the result at `path`, or what was built on it if it was deleted, must be redone."""
    if (receipt := read(path)) is None:
        return "no receipt says what it was made from" if Path(path).exists() else None
    old, new = receipt["recipe"], _plain(recipe)
    changed = [key for key in old | new if old.get(key) != new.get(key) and key not in ignoring]
    if "function" in changed:  # a key that only the recipes of earlier releases have
        return "an earlier release made it"
    if settings := [key for key in changed if key not in CODE]:
        return f"it was made with other values of: {', '.join(settings)}"
    if list(receipt["inputs"]) != list(dict.fromkeys(map(str, inputs))):
        return "it was made from other files"
    if is_damaged(path):
        return "it was damaged or edited"
    for source, then in receipt["inputs"].items():
        if not _unchanged(source, then):
            return f"{source} has changed"
    return "its code has changed" if changed else None


def is_damaged(path: str) -> bool:
    """A raw file that differs from its receipt is not damaged: the user has put it there."""
    receipt = read(path) if Path(path).exists() and not _is_raw(path) else None
    return receipt is not None and checksum_of(path) != receipt["sha256"]


def accept(path: str, recipe: Recipe) -> bool:
    """Put the present code in a receipt, if it names other code. `made_by` keeps that."""
    if (receipt := read(path)) is None or receipt["recipe"] == _plain(recipe):
        return False
    made_by = receipt.get("made_by", receipt["recipe"]["code"])
    _write(_place(path), receipt | {"recipe": _plain(recipe), "made_by": made_by})
    return True


def record_touch(accepted: Sequence[str]) -> None:
    """Add to the record that provenance shows."""
    for place in {_touches_place(path) for path in accepted}:
        paths = sorted(path for path in accepted if _touches_place(path) == place)
        time = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        _write(place, [*touches(paths[0]), {"time": time, "files": paths}])


def touches(path: str) -> list[dict[str, Any]]:
    """Each time that --touch accepted files in the results folder that holds `path`."""
    place = _touches_place(path)
    try:
        return json.loads(place.read_bytes()) if place.exists() else []
    except ValueError:
        raise SystemExit(f"Error: {place} is damaged; restore it or delete it.") from None


def is_download(path: str) -> bool:
    """False for a raw file that was put there by hand."""
    receipt = read(path) if _is_raw(path) else None
    return receipt is not None and receipt["sha256"] == checksum_of(path)


def download_fault(path: str, file: File, entry: Mapping[str, Any]) -> str | None:
    """Why a download must be repeated."""
    if not (is_download(path) and (receipt := read(path))):
        return None
    if receipt["sha256"] != file.sha256 and receipt["recipe"] != _plain(_download_recipe(file)):
        return "its source has changed"
    return "the last run refused it" if receipt.get("refused_as") == _plain(entry) else None


@contextmanager
def refusing(paths: Iterable[str], entry: Mapping[str, Any]) -> Iterator[None]:
    """If the block cannot use the downloads, the next run with this entry repeats them."""
    try:
        yield
    except InputError:
        for path in paths:
            if is_download(path) and (receipt := read(path)):
                _write(_place(path), receipt | {"refused_as": _plain(entry)})
        raise


def is_of_this_release(path: str) -> bool:
    return (read(path) or {}).get("release") == __version__


def holds_dataset(path: str, entry: Mapping[str, Any], raw: Sequence[str]) -> bool:
    """Whether the store at `path` is whole and holds this entry's dataset, by any code."""
    if not Path(path).exists():
        return False
    if receipt := read(path):
        old = receipt["recipe"]
        # A later catalogue may pin a file that the store was made from, or list other addresses.
        pinned = entry.get("sha256") in receipt["inputs"].values()
        free = dict.fromkeys(("file", "sha256") if pinned else ()) | {"declared_width": None}
        same = old.get("options", old).get("entry", {}) | free == _plain(entry) | free
        return same and not fault(path, old, raw)
    # The first release left no receipts. Its store names its raw files, but no reading options.
    if entry != load_catalogue()["paper"].get(Path(path).stem):
        return False
    from shuffled_sgd.datasets.store import describe  # it loads NumPy

    try:
        seen = describe(Path(path))["sha256"]
    except InputError:
        return False
    return all(
        file.name in seen and file.sha256 in (None, seen[file.name]) for file in files(entry)
    )


def _unchanged(path: str, then: str) -> bool:
    """Files may be deleted to save room: raw ones, and results that leave their receipt."""
    if Path(path).exists():
        return checksum_of(path) == then
    receipt = read(path)
    return receipt["sha256"] == then if receipt else _is_raw(path)


def _is_raw(path: str) -> bool:
    return Path(path).parts[-3:-2] == ("resources",)


def _folder(path: str) -> Path:
    """The resources/ or results/ that holds a file. An importing workflow may add a prefix."""
    if _is_raw(path):
        return Path(path).parents[1]
    return next((up for up in Path(path).parents if up.name == "results"), Path(path).parent)


def _place(path: str) -> Path:
    return _folder(path) / ".receipts" / Path(f"{path}.json").relative_to(_folder(path))


def _touches_place(path: str) -> Path:
    return _folder(path) / ".receipts" / "touches.json"


def _write(place: Path, content: object) -> None:
    with atomic(place) as partial:
        partial.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    """As it comes back from JSON."""
    return json.loads(json.dumps(value, default=repr))
