"""The worked example of docs/loaders.md runs, and prints what the page shows."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.commands import run

PAGE = (Path(__file__).parents[2] / "docs/loaders.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def printed_by(block):
    """A block may make its data with `python` before it calls the command."""
    preparation, _, arguments = block.partition("shuffled-sgd ")
    if preparation:
        subprocess.run([sys.executable, *shlex.split(preparation)[1:]], check=True)
    return run(*shlex.split(arguments)).stdout


class ShufflingLoader:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def __iter__(self):
        return ({"row": rows} for rows in np.array_split(self.rng.permutation(1797), 57))


@pytest.mark.slow
def test_the_commands_and_the_recording():
    for command, shown in zip(blocks("sh"), blocks("text"), strict=True):
        assert shown in printed_by(command)
    exec(blocks("python")[0], {"loader": ShufflingLoader()})
    (command,) = blocks("console")
    assert "The recorded orders do as well as RR." in printed_by(command)


def test_the_sampler():
    (block,) = blocks("pycon")
    examples = doctest.DocTestParser().get_doctest(block, {}, "loaders", None, 0)
    assert tuple(doctest.DocTestRunner().run(examples)) == (0, 5)
