import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.cli.main import main
from shuffled_sgd.cli.options import LOSS_NAMES
from shuffled_sgd.solver.losses import LOSSES

RNG = np.random.default_rng(0)
A, Y = RNG.random((25, 3)), RNG.choice([-1.0, 1.0], 25)
FILE = "=données 5%_$x$.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(A, columns=list("abc")).assign(y=Y).to_csv(FILE, index=False)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_json_has_the_librarys_numbers_for_each_batch_size(tmp_path):
    options = [
        "--target=y",
        "--loss=logistic",
        "--batch-size=2,5",
        "--tune",
        "--json",
        "--plot=x.png",
    ]
    printed = json.loads(run("analyze", FILE, *options).stdout)
    expected = [ss.analyze(A, Y, "logistic", batch_size=b, tune=True).to_dict() for b in (2, 5)]
    assert printed["batches"] == expected
    assert printed.items() >= expected[0].items()
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_the_summary_says_what_was_read_and_labels_each_step():
    text = run("analyze", FILE, "--target", "y", "--tune").stdout
    for part in (
        "25 rows, 3 columns",
        "column 'y'",
        "guaranteed",
        "sampled",
        "measured",
        "PyTorch",
    ):
        assert part in text


def test_huge_feature_indices_cost_nothing(tmp_path):
    (tmp_path / "hashed").write_text(f"1 5:1 {10**14}:2\n-1 {10**14}:3\n")
    assert json.loads(run("analyze", "hashed", "--json", "--tune").stdout)["l_max"] == 9
    run("train", "hashed", "--scale", "standardise")
    assert pd.read_csv("trained/weights.csv").feature.tolist() == [5, 10**14]


def test_train_saves_weights_that_reproduce_its_objective(tmp_path):
    arguments = ["train", FILE, "--target", "y", "--scale", "standardise", "--intercept"]
    run(*arguments)
    weights = pd.read_csv("trained/weights.csv", index_col="feature")
    own = weights.loc[1:]
    predictions = (A - own.offset.to_numpy()) / own.divisor.to_numpy() @ own.weight
    curve = pd.read_csv("trained/curve.csv")
    assert curve.objective[30] == approx(np.mean((predictions + weights.weight[0] - Y) ** 2) / 2)
    step = json.loads((tmp_path / "trained/run.json").read_text())["step"]
    assert step == ss.analyze(A, scale="standardise", intercept=True).step_guaranteed
    assert "--force" in run(*arguments, status=1).stderr


def test_a_diverging_run_is_recorded(tmp_path):
    assert "diverged" in run("train", FILE, "--target", "y", "--step", "1e3", status=1).stderr
    assert json.loads((tmp_path / "trained/run.json").read_text())["status"] == "diverged"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze", "--target"),
        ("analyze --no-target --tune", "no labels"),
        ("analyze --target a --loss hinge", "name the positive class"),
        ("analyze --target y --batch-size 26", "only 25 rows"),
        ("analyze --target y --ridge nan", "ridge"),
        ("train --target y --loss hinge", "no guaranteed step"),
        ("train --target y --step -1", "positive number"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    (line,) = run(*arguments.split(), FILE, status=1).stderr.splitlines()
    assert cause in line
    assert FILE in line


def test_help_imports_nothing_heavy():
    code = "import sys, shuffled_sgd.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert tuple(LOSSES) == LOSS_NAMES
