"""The modules of the user's that a study's schemes and methods import."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shuffled_sgd.errors import InputError


def with_own_modules(files: Iterable[str]) -> list[str]:
    """The files, then what they import, directly or not, from beside them or from Python's path.

    Installed packages are left out, and so is the library, which the hash of the code covers.
    """
    files, here = list(files), Path.cwd()
    on_path = [path for path in map(here.joinpath, sys.path) if not _is_installed(path)]
    folders = [*((here / file).parent for file in files), *on_path]
    reached = [here / file for file in files]
    for file in reached:  # which grows
        reached += sorted({*_imported(file, folders, len(files))} - {*reached})
    found = reached[len(files) :]
    return [*files, *(str(f.relative_to(here) if f.is_relative_to(here) else f) for f in found)]


def _is_installed(folder: Path) -> bool:
    standard = folder.is_relative_to(sysconfig.get_path("stdlib"))
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)


def _imported(file: Path, folders: Sequence[Path], own: int) -> Iterator[Path]:
    """The first `own` of the folders are those of the study's files."""
    for level, parts in _imports(file):
        for end in range(1, len(parts) + 1):  # importing a module runs its packages too
            found = [
                _module(f, parts[:end]) for f in ([file.parents[level - 1]] if level else folders)
            ]
            if len(namesakes := {path.resolve() for path in found[:own] if path}) > 1:
                both = " and ".join(map(str, sorted(namesakes)))
                raise InputError(f"Python can import only one of {both}; rename one")
            yield from [path for path in found if path][:1]


def _imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """Each name that may be a module, with the number of dots before it."""
    with suppress(SyntaxError, ValueError):  # the job names the line
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                for alias in node.names:
                    parts = (f"{module}.{alias.name}" if module else alias.name).split(".")
                    if parts[0] != "shuffled_sgd":
                        yield getattr(node, "level", 0), parts


def _module(folder: Path, parts: Sequence[str]) -> Path | None:
    path = folder.joinpath(*parts)
    return next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f.is_file()), None)
