"""The compiled code on disk, which many jobs share."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core import caching

from shuffled_sgd.kernels.jit import kernel

PROGRAM = """
import os, sys, time
from pathlib import Path
import numpy as np
from shuffled_sgd.kernels.jit import kernel

@kernel
def last(x):
    return x[-1]

def wait_for(name):
    deadline = time.monotonic() + 120
    while not Path(name).exists() and time.monotonic() < deadline:
        time.sleep(0.01)

def in_turns(source, target, replace=os.replace):
    # Both have read the cache before either writes, and u1 writes between the two writes of f8.
    Path(own).touch()
    wait_for(other)
    time.sleep(0.3 * (own == "u1"))
    if target.endswith(".nbc") and own == "f8":
        wait_for("u1 saved")
    replace(source, target)
    if target.endswith(".nbc"):
        Path(own + " saved").touch()

if sys.argv[1:]:
    own, other = sys.argv[1:]
    os.replace = in_turns
    last(np.ones(1, own))
else:
    print([last(np.arange(9, dtype=t)) for t in ("f8", "u1")], last.stats.cache_hits.total())
"""


@pytest.mark.slow
def test_two_processes_may_compile_different_signatures_at_once(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "program.py"]
    place = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    both = [subprocess.Popen([*command, *types], **place) for types in (("f8", "u1"), ("u1", "f8"))]
    assert [process.wait() for process in both] == [0, 0]
    assert subprocess.check_output(command, text=True, **place) == "[8.0, 8] 2\n"


@pytest.mark.slow
def test_only_the_first_run_says_that_it_compiles(tmp_path):
    program = """
import numpy as np
from shuffled_sgd.kernels import on_first_compilation
from shuffled_sgd.kernels.lanczos import normalise

with on_first_compilation(lambda: print("compiling")):
    print([normalise(np.ones(4, dtype)) for dtype in ("f4", "f8")])
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for expected in ("compiling\n[2.0, 2.0]\n", "[2.0, 2.0]\n"):
        assert (
            subprocess.check_output([sys.executable, "-c", program], text=True, env=env) == expected
        )


def refuse(*_):
    raise OSError("read-only file system")


def test_kernels_run_where_nothing_is_writable(monkeypatch):
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x[-1])(np.arange(3.0)) == 2


def test_kernels_run_where_the_disk_is_full(monkeypatch):
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert kernel(lambda x: x[1])(np.arange(3.0)) == 1


@pytest.mark.parametrize("command", ["analyze", "train", "orders"])
def test_a_command_refuses_to_run_without_the_compiler(command, tmp_path):
    (tmp_path / "rows.svm").write_text("1 1:2\n-1 1:1\n")
    program = [sys.executable, "-c", "from shuffled_sgd.tools.cli.main import main; main()"]
    place = {"cwd": tmp_path, "env": os.environ | {"NUMBA_DISABLE_JIT": "1"}}
    done = subprocess.run([*program, command, "rows.svm"], capture_output=True, text=True, **place)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.endswith("unset NUMBA_DISABLE_JIT")
