"""A small file, and how the tests call the command."""

import numpy as np
from click.testing import CliRunner

from shuffled_sgd.tools.cli.main import COMPILING, main

RNG = np.random.default_rng(0)
A, Y = RNG.random((25, 3)), RNG.choice([-1.0, 1.0], 25)
FILE = "=données 5%_$x$.csv"
PLAIN = ["--loss=squared", "--no-intercept", "--scale=none"]  # the problem of `ss.sgd`


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    result.stderr_bytes = result.stderr_bytes.replace(f"{COMPILING}\n".encode(), b"")
    assert result.exit_code == status, result.output
    return result
