"""The Makefile's pipes, with stand-ins for the programs that they run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[1] / "Makefile"

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def make(target, folder, status):
    """Run as Make 3.81 would, which ignores .SHELLFLAGS. The workflow ends with `status`."""
    for name, code in {"shuffled-sgd": status, "snakemake": status, "gvpr": 0, "dot": 0}.items():
        (folder / name).write_text(f"#!/bin/sh\nexit {code}\n")
        (folder / name).chmod(0o755)
    (folder / "docs").mkdir()
    command = ["make", "-f", MAKEFILE, "-o", ".venv/has-runtime", ".SHELLFLAGS=-c", "BIN=.", target]
    environment = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("target", ["demo", "rulegraph"])
def test_a_target_fails_exactly_if_the_workflow_does(tmp_path, target, status):
    run = make(target, tmp_path, status)
    assert bool(run.returncode) == bool(status)
    assert ("Done" in run.stdout) == (target == "demo" and not status)
