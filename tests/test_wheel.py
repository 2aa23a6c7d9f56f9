import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_works_in_an_empty_folder(tmp_path):
    site, folder = tmp_path / "site-packages", tmp_path / "empty"
    folder.mkdir()
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert (site / "shuffled_sgd/py.typed").exists()
    # As in a read-only installation, and even for root, no cache can be written beside the code.
    (site / "shuffled_sgd/kernels/__pycache__").touch()
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(*arguments, **changes):
        code = (
            f"import shuffled_sgd.tools.cli.main as m; assert {str(site)!r} in m.__file__; m.main()"
        )
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment | changes, text=True)

    no_home = {"XDG_CACHE_HOME": "", "HOME": os.devnull}
    assert "draw_figure1" in run("workflow", "--cores", "2", "--dry-run", "demo", **no_home)
    run("workflow", "--cores", "2", "table2", "--config", "datasets=[iris]", "permutations=5")
    assert "| iris" in (folder / "results/paper/table2.md").read_text(encoding="utf-8")
    assert json.loads(run("analyze", "results/data/iris.h5", "--json"))["n"] == 150
