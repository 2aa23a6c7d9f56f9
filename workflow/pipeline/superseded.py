"""Where a table or figure goes when it no longer fits the config: results/superseded/."""

import filecmp
from collections.abc import Collection
from datetime import datetime
from itertools import count
from pathlib import Path


def set_aside(files: Collection[Path], results: Path) -> Path:
    """Move files under `results` into one folder, in their sub-folders, and return that folder.

    An earlier folder is used again if it holds the same results, so that going back and forth
    between two configs adds no folders.
    """
    moved = {file.relative_to(results): file for file in files}
    parent, now = results / "superseded", datetime.now().strftime("%Y-%m-%d_%H%M%S")
    same = (folder for folder in sorted(parent.glob("*/")) if _holds_the_same(folder, moved))
    new = (path for k in count() if not (path := parent / (f"{now}_{k}" if k else now)).exists())
    folder = next(same, None) or next(new)
    for name, file in moved.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.replace(folder / name)
    return folder


def _holds_the_same(folder: Path, moved: dict[Path, Path]) -> bool:
    """Whether one of the two sets of files contains the other, byte for byte."""
    held = {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
    filecmp.clear_cache()
    return (held <= moved.keys() or held >= moved.keys()) and all(
        filecmp.cmp(folder / name, moved[name], shallow=False) for name in held & moved.keys()
    )
