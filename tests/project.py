"""A copy of the workflow, run on tiny data in a folder of its own."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
RNG = np.random.default_rng(0)
A, Y = RNG.random((30, 4)).round(3), RNG.choice([1, 2], 30)
LIBSVM = "".join(
    f"{label} " + " ".join(f"{j + 1}:{value}" for j, value in enumerate(row)) + "\n"
    for label, row in zip(Y, A, strict=True)
)


def copy_of_the_code(folder):
    for part in ("Snakefile", "config.yaml", "envs", "profiles", "scripts", "src", "workflow"):
        (shutil.copytree if (ROOT / part).is_dir() else shutil.copy2)(ROOT / part, folder / part)
    return folder


def allow_ctrl_c():
    """A shell starts its background jobs deaf to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Project:
    def __init__(self, code, folder, server):
        self.code, self.folder, self.server = code, folder, server

    def command(self, *arguments):
        return [sys.executable, "-m", "snakemake", "-s", self.code / "Snakefile", "-c2", *arguments]

    def run(self, *arguments, fails=False, **options):
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def planned(self, *arguments):
        """The rules that would run, and the datasets that they name."""
        text = self.run("--dry-run", *arguments)
        rules = set(re.findall(r"^ *(?:local)?rule (\w+):", text, re.MULTILINE))
        return rules, set(re.findall(r"wildcards: dataset=([^,\n]+)", text))

    def read(self, path):
        return (self.folder / "results" / path).read_bytes()

    @contextmanager
    def edited(self, module, addition=b"EDITED = True\n"):
        """`module` is a path in the library, or an absolute one."""
        path = self.code / "src" / "shuffled_sgd" / module
        original = path.read_bytes()
        path.write_bytes(original + addition)
        try:
            yield
        finally:
            path.write_bytes(original)
