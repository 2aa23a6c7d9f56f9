"""A hash of the code that a job runs. Snakemake does not notice an edit to an imported module."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import shuffled_sgd
from pipeline import ROOT
from shuffled_sgd.errors import InputError

SCRIPTS = ROOT / "scripts"
_PACKAGE = Path(shuffled_sgd.__file__).parent
_PLANNED = "SHUFFLED_SGD_PLANNED_CODE"  # an environment variable, which jobs inherit


def code_hash(script: str, own_code: Iterable[str] = ()) -> str:
    """The hash of a file in scripts/, and of all that it imports from there or from the library.

    `own_code` lists the user's files that the script runs.
    """
    return hash_with_imports([SCRIPTS / script, *map(Path, own_code)])


def numerical_code_hash() -> str:
    """The hash of all the library's code that the experiments run."""
    paper = _PACKAGE / "paper"
    return hash_with_imports([*paper.glob("experiments/*.py"), paper / "ingest.py"])


def hash_with_imports(files: Iterable[Path]) -> str:
    """Comments, docstrings, layout and the version of Python do not change the hash."""
    digests = sorted(_parsed(file)[0] for file in _reached(files))
    return hashlib.sha256(b"".join(digests)).hexdigest()


def change_times() -> dict[Path, int]:
    """When each script and module was last written. Undoing an edit does not undo this."""
    files = sorted([*SCRIPTS.glob("*.py"), *_PACKAGE.rglob("*.py"), *_PACKAGE.glob("*.pyi")])
    return {file: file.stat().st_ctime_ns for file in files if file.exists()}


def note_planned_code() -> None:
    """Call this before taking any hash. It saves a job the hashing if no file is written later."""
    os.environ.setdefault(_PLANNED, _digest(change_times()))


def was_edited(code: str, script: str, own_code: Iterable[str], start: Mapping[Path, int]) -> bool:
    """Whether a job may have run other code than `code`. `start` has the times when it began."""
    if _digest(now := change_times()) == os.environ.get(_PLANNED):
        return False
    files = _reached([SCRIPTS / script, *map(Path, own_code)])
    return hash_with_imports(files) != code or any(now.get(f) != start.get(f) for f in files)


def _digest(times: Mapping[Path, int]) -> str:
    return hashlib.sha256(ascii(times).encode()).hexdigest()


def _reached(files: Iterable[Path]) -> set[Path]:
    reached = pending = set(files)
    while pending := {found for file in pending for found in _parsed(file)[1]} - reached:
        reached = reached | pending
    return reached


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

    try:
        tree: object = ast.parse(file.read_bytes(), file)
    except (SyntaxError, ValueError):  # the job that runs the file names the line
        tree = file.read_bytes()
    text = spelled(tree)
    if file == _PACKAGE / "__init__.py":  # it imports on first use what its stub lists
        imported.add(file.with_suffix(".pyi"))
    return hashlib.sha256(text.encode()).digest(), frozenset(imported)


def _imported(node: ast.Import | ast.ImportFrom, file: Path) -> Iterator[Path]:
    """A name taken from the package itself leads to all of the public interface."""
    for alias in node.names:
        module = alias.name
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            if node.level and file.is_relative_to(_PACKAGE):
                package = ".".join(file.parent.relative_to(_PACKAGE.parent).parts)
                module = resolve_name("." * node.level + module, package)
            if _file(f"{module}.{alias.name}"):
                module += f".{alias.name}"
        if found := _file(module):
            yield found
            if isinstance(node, ast.Import) and not alias.asname:  # which binds the package too
                yield _PACKAGE / "__init__.py"
            # Importing a module runs its packages too. The outermost only holds the interface.
            inner = found.relative_to(_PACKAGE).parents[:-1]
            yield from (_PACKAGE / folder / "__init__.py" for folder in inner)
        elif (
            not file.is_relative_to(_PACKAGE) and (beside := file.parent / f"{module}.py").exists()
        ):
            yield beside  # a script's own helper
        elif module.partition(".")[0] == _PACKAGE.name:
            raise InputError(f"{file}, line {node.lineno}: there is no module {module}")


def _file(module: str) -> Path | None:
    first, *rest = module.split(".")
    path = _PACKAGE.joinpath(*rest)
    candidates = path / "__init__.py", path.with_suffix(".py")
    return next((file for file in candidates if first == _PACKAGE.name and file.is_file()), None)
