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
    text = script.read_text(encoding="utf-8")
    computes = script.stem.startswith(("run_", "gaussian_", "measure_", "constants_chunk"))
    return "seaborn" if "save_figure" in text else "numba" if computes else None


@pytest.mark.slow
@pytest.mark.parametrize("allowed", ["seaborn", "numba", None])
def test_scripts_import_only_what_they_use(allowed):
    scripts = [path for path in (ROOT / "scripts").glob("*.py") if kind_of(path) == allowed]
    if allowed == "seaborn":
        assert [path for path in scripts if "figure_job" not in path.read_text("utf-8")] == []
    lines = [line for script in scripts for line in imports_of(script)]
    program = "\n".join([*lines, "import sys", "print(*sys.modules)"])
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "workflow")
    assert SLOW & set(loaded.decode().split()) == {allowed} - {None}
