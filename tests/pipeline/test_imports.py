"""A job imports no slow package that it does not use."""

import ast
import subprocess
import sys

import pytest
from project import ROOT

SLOW = {"numba", "seaborn", "scipy.stats", "sklearn"}


def imports_of(script):
    nodes = ast.parse(script.read_text(encoding="utf-8")).body
    return [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def kind_of(script):
    computes = script.stem.startswith(("run_", "gaussian_", "measure_", "constants_chunk"))
    return "numba" if computes else None


@pytest.mark.slow
@pytest.mark.parametrize("allowed", ["numba", None])
def test_scripts_import_only_what_they_use(allowed):
    scripts = [path for path in (ROOT / "scripts").glob("*.py") if kind_of(path) == allowed]
    lines = [line for script in scripts for line in imports_of(script)]
    program = "\n".join([*lines, "import sys", "print(*sys.modules)"])
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "workflow")
    assert SLOW & set(loaded.decode().split()) == {allowed} - {None}
