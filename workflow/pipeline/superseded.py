"""Tables and figures of other settings move to results/superseded/, with those settings."""

import filecmp
import shutil
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path

from shuffled_sgd.atomic import atomic


def record_settings(text: str, path: Path, results: Collection[Path]) -> Path | None:
    """Write the settings to `path`. If `results` were made with others, set them aside first.

    Returns the folder to which they went, if any.
    """
    # Snakemake has deleted `path` before this job. Its flag update() would prevent that, but fails
    # with a storage provider. So the earlier settings come from a hidden copy.
    copy = path.with_name(f".{path.name}")
    earlier = copy.read_text(encoding="utf-8") if copy.exists() else None
    folder = None
    if results and earlier != text:
        root = path.parents[1]
        files = {file.relative_to(root): file for file in results}
        folder = _folder_for(files, root / "superseded")
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        if earlier:
            shutil.copyfile(copy, folder / path.relative_to(root))
        for name, file in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.replace(folder / name)
    for destination in (copy, path):
        with atomic(destination) as partial:
            partial.write_text(text, encoding="utf-8")
    return folder


def _folder_for(files: Mapping[Path, Path], parent: Path) -> Path:
    """A folder that already holds these very files, or else a new one that is named by the date.

    So going back and forth between two configs adds no folders.
    """
    for folder in sorted(parent.glob("*/")):
        if all(_are_equal(folder / name, file) for name, file in files.items()):
            return folder
    now = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    names = (f"{now}_{k}" if k else now for k in count())
    return next(parent / name for name in names if not (parent / name).exists())


def _are_equal(first: Path, second: Path) -> bool:
    return first.is_file() and filecmp.cmp(first, second, shallow=False)
