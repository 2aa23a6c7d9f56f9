"""A hash of the code that a job runs. Snakemake does not notice an edit to an imported module."""

import ast
import hashlib
import os
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from pipeline import ROOT
from shuffled_sgd import errors

SCRIPTS = ROOT / "scripts"
LIBRARY = Path(errors.__file__).parent
_EXPERIMENTS = ("preprocess", "constants*", "gaussian_*", "measure_*", "run_*")
_RULES_OF_EXPERIMENTS = ("constants", "gaussian", "convergence")
_HASHED_AT = "SHUFFLED_SGD_HASHED_AT"  # an environment variable, which jobs inherit


@cache
def code_hash(script: str) -> str:
    """The hash of a file in scripts/, and of all that it imports."""
    return hash_of(with_imports([SCRIPTS / script]))


@cache
def numerical_code_hash() -> str:
    """The hash of the experiments: their rules, their scripts, and all that those import."""
    scripts = [file for pattern in _EXPERIMENTS for file in SCRIPTS.glob(f"{pattern}.py")]
    rules = [ROOT / f"workflow/rules/{name}.smk" for name in _RULES_OF_EXPERIMENTS]
    return hash_of([*with_imports(scripts), *rules])


def users_code_hash(files: Iterable[str]) -> str:
    """The hash of a user's Python files, and of all that they import."""
    given = {Path(file).absolute() for file in files}
    reached, folders = with_imports(given), {file.parent for file in given}
    beside: dict[str, Path] = {}
    for file in sorted(reached - given):
        if file.parent in folders and (other := beside.setdefault(file.name, file)) != file:
            raise errors.InputError(f"Python can import only one of {other} and {file}; rename one")
    return hash_of(reached)


def note_the_time() -> None:
    """The Snakefile calls this before it takes any hash. A cluster's job keeps the run's time."""
    os.environ.setdefault(_HASHED_AT, str(time.time()))


def library_was_edited() -> bool:
    """Whether a module that this job has imported was written after the hashes were taken."""
    modules = [module for name, module in sys.modules.items() if name.startswith(LIBRARY.name)]
    written = [Path(module.__file__).stat().st_mtime for module in modules if module.__file__]
    return any(float(os.environ.get(_HASHED_AT, "inf")) < then <= time.time() for then in written)


def hash_of(files: Iterable[Path]) -> str:
    digests = sorted(hashlib.sha256(_source(file)).digest() for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def with_imports(files: Iterable[Path]) -> set[Path]:
    """The files and all that they import, directly or not, except other installed packages."""
    reached = new = {file.absolute() for file in files}
    folders = (*sorted({file.parent for file in reached}), *_folders_on_path())
    while new := set().union(*(_imported(file, folders) for file in new)) - reached:
        reached = reached | new
    return reached


@cache
def _imported(file: Path, folders: tuple[Path, ...]) -> set[Path]:
    """The files that `file` imports. The library's own files import nothing from `folders`."""
    found: set[Path] = set()
    folders = () if file.is_relative_to(LIBRARY) else folders
    for dots, module, name in _imports(file):
        if module[:1] == (LIBRARY.name,):
            found.update(_in_library(module[1:], name))
            continue
        for folder in [file.parents[dots - 1]] if dots else folders:
            found.update(_module_files(folder, (*module, name) if name else module))
    return found


@cache
def _in_library(module: tuple[str, ...], name: str | None) -> list[Path]:
    """The library imports its public names on first use. Its stub says where they are."""
    files = _module_files(LIBRARY, (*module, name) if name else module)
    uses_public_names = name is None or not files
    return [*files, LIBRARY / "__init__.pyi"] if uses_public_names else files


@cache
def _module_files(folder: Path, parts: tuple[str, ...]) -> list[Path]:
    """The files that Python runs to import a dotted name from `folder`, with its packages."""
    files = []
    for part in parts:
        folder /= part
        files += [file for file in (folder / "__init__.py", Path(f"{folder}.py")) if file.is_file()]
    return files


@cache
def _imports(file: Path) -> set[tuple[int, tuple[str, ...], str | None]]:
    """`from ..a.b import c` gives (2, ("a", "b"), "c"), and `import a` (0, ("a",), None)."""
    try:
        nodes: list[ast.AST] = [ast.parse(_source(file))]
    except (SyntaxError, ValueError):  # the job that runs the file names the line
        return set()
    found: set[tuple[int, tuple[str, ...], str | None]] = set()
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import):
            found |= {(0, tuple(alias.name.split(".")), None) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = tuple(node.module.split(".")) if node.module else ()
            found |= {(node.level, module, alias.name) for alias in node.names}
        elif not isinstance(node, ast.expr):  # an expression holds no import
            nodes += ast.iter_child_nodes(node)
    return found


def _folders_on_path() -> Iterator[Path]:
    """The folders on Python's path that hold neither Python's own modules nor installed ones."""
    yield ROOT / "workflow"
    for folder in map(Path.cwd().joinpath, sys.path):
        is_standard = folder.is_relative_to(sysconfig.get_path("stdlib"))
        if not is_standard and {"site-packages", "dist-packages"}.isdisjoint(folder.parts):
            yield folder


_source = cache(Path.read_bytes)
