"""What the commands share."""

import json
import re
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest
from cli.commands import FILE, run
from click.testing import CliRunner

from shuffled_sgd.errors import InputError
from shuffled_sgd.tools.cli.main import COMPILING, main


def test_huge_feature_indices_cost_nothing(tmp_path):
    (tmp_path / "hashed").write_text(f"1 5:1 {10**14}:2\n-1 {10**14}:3\n")
    assert json.loads(run("analyze", "hashed", "--json", "--tune").stdout)["l_max"] == 9
    run("train", "hashed", "--no-intercept")
    assert pd.read_csv("trained/weights.csv").feature.tolist() == [5, 10**14]


def test_a_bug_is_not_the_users_fault(monkeypatch):
    monkeypatch.setattr(
        "shuffled_sgd.tools.analysis.summary.analyze", lambda *_, **__: np.ones(2) + np.ones(3)
    )
    with pytest.raises(ValueError, match="broadcast"):
        run("analyze", FILE, "--target=y")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze", "--target"),
        ("analyze --no-target --tune", "no labels"),
        ("analyze --target a --loss hinge", "name the positive class"),
        ("analyze --target y --batch-size 26", "only 25 rows"),
        ("analyze --target y --ridge nan", "ridge"),
        ("train --target y --loss hinge --step guaranteed", "no guaranteed step"),
        ("train --target y --step -1", "positive number"),
        ("train --target y --holdout 1", "too few"),
        ("train --target y --step best-bound --scheme iid", "with replacement"),
        ("orders --no-target", "no labels"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    (line,) = run(*arguments.split(), FILE, status=1).stderr.splitlines()
    assert cause in line
    assert FILE in line


def test_help_imports_nothing_heavy():
    code = "import sys, shuffled_sgd.tools.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_command_says_that_it_compiles(monkeypatch):
    def compiling_read(*_, **__):
        numba.njit(lambda: 0)()
        raise InputError("enough")

    monkeypatch.setattr("shuffled_sgd.readers.read._cells", compiling_read)
    result = CliRunner().invoke(main, ["train", FILE])
    assert result.stderr.splitlines() == [COMPILING, "Error: enough"]


def test_the_help_is_whole():
    assert "..." not in run("--help").stdout.partition("Commands:")[2]
    for command in main.commands.values():
        assert command.short_help
        assert all(each.help for each in command.params if each.param_type_name == "option")


def test_one_of_a_kind_is_singular():
    assert "25 rows, 1 column of" in run("analyze", FILE, "--target=y", "--drop=1,2").stdout
    printed = run("analyze", FILE, "--target=y", "--epochs=1", "--permutations=1").stdout
    assert not re.search(r"\b1\s+(epochs|random\s+orders)", printed)
