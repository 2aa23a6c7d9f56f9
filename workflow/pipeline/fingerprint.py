"""A hash of the code that a job runs. Snakemake does not notice an edit to an imported module."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import shuffled_sgd

_PACKAGE = Path(shuffled_sgd.__file__).parent


def fingerprint(files: Iterable[Path]) -> str:
    """Of the files and what they import of the library, less comments, docstrings and layout."""
    reached = pending = set(files)
    while pending := {found for file in pending for found in _parsed(file)[1]} - reached:
        reached = reached | pending
    digests = sorted(_parsed(file)[0] for file in reached)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def numerical_code() -> str:
    """The fingerprint of all that the experiments run."""
    return fingerprint([*(_PACKAGE / "experiments").glob("*.py"), home("data.ingest.ingest")])


def home(name: str) -> Path:
    """The file that defines a name of the library, such as "data.ingest.ingest"."""
    module = f"{_PACKAGE.name}.{name.rpartition('.')[0]}"
    if (file := _file(module)) is None:
        raise ImportError(f"{name}: there is no module {module}")
    return file


@cache
def _parsed(file: Path) -> tuple[bytes, frozenset[Path]]:
    """The hash of a file's own code, and the files that it imports."""
    tree = ast.parse(file.read_bytes(), file)
    imported: set[Path] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported.update(_imported(node, file))
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node, clean=False) is not None :]
    return hashlib.sha256(ast.unparse(tree).encode()).digest(), frozenset(imported)


def _imported(node: ast.Import | ast.ImportFrom, file: Path) -> Iterator[Path]:
    """A name taken from the package itself leads to all of the public interface."""
    for alias in node.names:
        module = alias.name
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            if node.level:
                package = ".".join(file.parent.relative_to(_PACKAGE.parent).parts)
                module = resolve_name("." * node.level + module, package)
            if _file(f"{module}.{alias.name}"):
                module += f".{alias.name}"
        if found := _file(module):
            yield found
            # Importing a module runs its packages too. The outermost only holds the interface.
            inner = found.relative_to(_PACKAGE).parents[:-1]
            yield from (_PACKAGE / folder / "__init__.py" for folder in inner)
        elif module.partition(".")[0] == _PACKAGE.name:
            raise ImportError(f"{file}, line {node.lineno}: there is no module {module}")


def _file(module: str) -> Path | None:
    first, *rest = module.split(".")
    path = _PACKAGE.joinpath(*rest)
    candidates = path / "__init__.py", path.with_suffix(".py")
    return next((file for file in candidates if first == _PACKAGE.name and file.is_file()), None)
