"""The table of packages in docs/development.md is complete, and the imports follow it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "shuffled_sgd"


def table():
    """For each package: its row's number, and the modules that the row names."""
    text = (ROOT / "docs/development.md").read_text(encoding="utf-8")
    rows = text.partition("| Package | Job | Start with |\n")[2].partition("\n\n")[0].splitlines()
    cells = [[re.findall(r"`(\w+)`", cell) for cell in row.split("|")] for row in rows]
    return {name: (k, set(row[3])) for k, row in enumerate(cells) for name in row[1]}


def modules(folder):
    paths = [*folder.glob("*.py"), *(path.parent for path in folder.glob("*/__init__.py"))]
    return {path.stem for path in paths} - {"__init__"}


def test_every_package_has_its_row():
    assert table().keys() == modules(PACKAGE)
    assert [name for name, (_, named) in table().items() if named - modules(PACKAGE / name)] == []


def test_imports_run_one_way():
    rows, upwards = table(), []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = Path(path.relative_to(PACKAGE).parts[0]).stem
        source = path.read_text(encoding="utf-8")
        assert not re.search(r"^\s*(from \.|(from|import) (snakemake|pipeline))", source, re.M)
        imported = re.findall(r"(?:from|import) shuffled_sgd(?:\.| import )(\w+)", source)
        others = set(imported) - {own, "__version__"}
        upwards += [(path.name, other) for other in others if rows[other][0] >= rows[own][0]]
    assert upwards == []
