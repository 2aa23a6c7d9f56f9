"""The check that a command makes before it writes, so that no file is lost."""

from collections.abc import Iterable
from pathlib import Path

from shuffled_sgd.errors import InputError
from shuffled_sgd.readers.formats import IMAGE_ENDINGS


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | str | None], force: bool
) -> None:
    """Refuse an output that is an input, by any name; and without `force`, any that exists."""
    sources = [Path(each) for each in inputs if each and Path(each).exists()]
    existing = [path for path in outputs if path and path.exists()]
    for path in existing:
        if any(_is_part(path, source) for source in sources):
            raise InputError(f"this would overwrite the input {path}: choose another name")
    if existing and not force:
        raise InputError(f"{existing[0]} exists: choose another name, or pass --force")


def _is_part(path: Path, source: Path) -> bool:
    """Whether reading `source` reads this file. Of a folder, only images and Parquet are read."""
    is_data = path.suffix.lower() in (*IMAGE_ENDINGS, ".parquet", ".pq")
    return path.samefile(source) or (is_data and source.resolve() in path.resolve().parents)
