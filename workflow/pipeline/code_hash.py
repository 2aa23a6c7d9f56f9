"""A hash of the code that a job runs. Snakemake does not notice an edit to an imported module."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import shuffled_sgd
from pipeline import ROOT

SCRIPTS = ROOT / "scripts"
_PACKAGE = Path(shuffled_sgd.__file__).parent


def code_hash(script: str) -> str:
    """The hash of a file in scripts/, and of all that it imports from there or from the library."""
    return hash_with_imports([SCRIPTS / script])


def numerical_code_hash() -> str:
    """The hash of all the library's code that the experiments run."""
    return hash_with_imports(
        [*_PACKAGE.glob("paper/experiments/*.py"), _PACKAGE / "paper" / "ingest.py"]
    )


def hash_with_imports(files: Iterable[Path]) -> str:
    """Comments, docstrings, layout and the version of Python do not change the hash."""
    reached = pending = set(files)
    while pending := {found for file in pending for found in _parsed(file)[1]} - reached:
        reached = reached | pending
    digests = sorted(_parsed(file)[0] for file in reached)
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _parsed(file: Path) -> tuple[bytes, frozenset[Path]]:
    """The hash of a file's own code, and the files that it imports."""
    imported: set[Path] = set()

    def spelled(node: object) -> str:
        """Unlike ast.dump and ast.unparse, this gives the same text on every Python."""
        if isinstance(node, list):
            return f"[{','.join(map(spelled, node))}]"
        if not isinstance(node, ast.AST):
            return ascii(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported.update(_imported(node, file))
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node, clean=False) is not None :]
        elif isinstance(node, ast.JoinedStr):  # some versions add empty pieces to an f-string
            node.values = [piece for piece in node.values if getattr(piece, "value", None) != ""]
        # Later versions add fields, which are empty in code that all versions accept.
        fields = [(k, v) for k, v in sorted(ast.iter_fields(node)) if v is not None and v != []]
        return f"{type(node).__name__}({','.join(f'{k}={spelled(v)}' for k, v in fields)})"

    text = spelled(ast.parse(file.read_bytes(), file))
    return hashlib.sha256(text.encode()).digest(), frozenset(imported)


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
        elif (
            not file.is_relative_to(_PACKAGE)
            and (beside := file.with_name(f"{module}.py")).exists()
        ):
            yield beside  # a script's own helper
        elif module.partition(".")[0] == _PACKAGE.name:
            raise ImportError(f"{file}, line {node.lineno}: there is no module {module}")


def _file(module: str) -> Path | None:
    first, *rest = module.split(".")
    path = _PACKAGE.joinpath(*rest)
    candidates = path / "__init__.py", path.with_suffix(".py")
    return next((file for file in candidates if first == _PACKAGE.name and file.is_file()), None)
