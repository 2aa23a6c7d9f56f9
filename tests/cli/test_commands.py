import json
import resource
import subprocess
import sys
import warnings
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from literal import example
from pytest import approx
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss

import shuffled_sgd as ss
from shuffled_sgd.cli.main import main
from shuffled_sgd.definitions.schemes import SCHEMES
from shuffled_sgd.definitions.step_rules import STEP_RULE_NAMES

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
    expected = [ss.analyze(A, Y, "logistic", batch_size=b, tune=True).batches[0] for b in (2, 5)]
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
    assert "--step best-bound" in run(*arguments).stdout
    weights = pd.read_csv("trained/weights.csv", index_col="feature")
    own = weights.loc[1:]
    predictions = (A - own.offset.to_numpy()) / own.divisor.to_numpy() @ own.weight
    curve = pd.read_csv("trained/curve.csv")
    assert curve.objective[30] == approx(np.mean((predictions + weights.weight[0] - Y) ** 2) / 2)
    step = json.loads((tmp_path / "trained/run.json").read_text())["step"]
    assert step == ss.analyze(A, scale="standardise", intercept=True).step_guaranteed
    assert "--force" in run(*arguments, status=1).stderr


def saved(name="run.json"):
    return json.loads(Path("trained", name).read_text())


def test_best_bound_saves_the_average_that_the_bound_is_about():
    A, y = example(0, 400, "squared")
    np.savez("many.npz", A=A, y=(y := y + A[:, 0]))
    run("train", "many.npz", "--step", "best-bound")
    bound, record = ss.loss_bound(A, y, "squared", epochs=30), saved()
    assert (record["average"], record["model"]) == ("steps", "weight_average")
    assert [record["step"], record["loss_bound"]] == approx([bound.step, bound.bound])
    expected = ss.sgd(A, y, "squared", bound.step, 30, average="steps").x_average
    assert pd.read_csv("trained/weights.csv").weight_average.to_numpy() == approx(expected)


@pytest.mark.parametrize(("rule", "scheme"), list(zip(cycle(STEP_RULE_NAMES), [*SCHEMES, "rr"])))
def test_every_rule_and_scheme_trains(rule, scheme):
    scheme = scheme.replace("SIZE", "4")
    run("train", FILE, "--target=y", "--step", rule, "--scheme", scheme, "--epochs=2")
    with warnings.catch_warnings(action="ignore"):
        expected = ss.sgd(A, Y, "squared", saved()["step"], 2, scheme).x
    assert pd.read_csv("trained/weights.csv").weight.to_numpy() == approx(expected)


def test_a_run_that_ends_above_its_start_warns():
    assert "above its start" in run("train", FILE, "--target=y", "--loss=hinge", "--step=9").stderr


def ordinary_table():
    flowers = load_iris(as_frame=True).frame.sample(frac=1, random_state=0)
    flowers.columns = ["a", "b", "c", "d", "kind"]
    flowers["kind"] = flowers.kind.map({0: "setosa", 1: "versicolor", 2: "virginica"})
    flowers["soil"], flowers["record"] = np.resize(["clay", "sand"], 150), 1000 + flowers.index
    flowers.iloc[::17, 1] = np.nan
    return flowers


TABLE_OPTIONS = ["--target=kind", "--drop=record", "--one-hot", "--missing=mean", "--loss=softmax"]
TABLE_OPTIONS += ["--scale=standardise", "--intercept", "--step=measured"]


def test_an_ordinary_table_goes_to_a_held_out_accuracy_in_one_command():
    ordinary_table().to_csv("flowers.csv", index=False)
    assert (
        "On 30 held-out rows" in run("train", "flowers.csv", *TABLE_OPTIONS, "--holdout=0.2").stdout
    )
    assert saved()["held_out"]["accuracy"] >= 0.9


def test_what_is_saved_reproduces_the_test_scores():
    train, test = (table := ordinary_table())[:100], table[100:]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    run("train", "train.csv", *TABLE_OPTIONS, "--test=test.csv")
    record, weights = saved(), pd.read_csv("trained/weights.csv")
    assert record["classes"] == ["setosa", "versicolor", "virginica"]

    features = pd.get_dummies(test.fillna({"b": train.b.mean()}), prefix_sep="=", columns=["soil"])
    features["intercept"] = 1
    z = np.transpose(
        [
            (features[own.name].to_numpy(float) - own.offset.to_numpy())
            @ (own.weight / own.divisor)
            for _, own in weights.groupby("class")
        ]
    )
    accuracy = np.mean(np.array(record["classes"])[z.argmax(axis=1)] == test.kind)
    expected = {"rows": 50, "loss": log_loss(test.kind, softmax(z, axis=1)), "accuracy": accuracy}
    assert record["held_out"] == approx(expected)


def test_held_out_rows_are_not_trained_on(tmp_path):
    """Each row has a feature of its own, so a held-out one is predicted as zero."""
    (tmp_path / "own").write_text("".join(f"{k % 2} {k + 1}:1\n" for k in range(20)))
    run("train", "own", "--loss=logistic", "--holdout=0.25", "--step=1")
    assert (saved()["held_out"]["loss"], saved()["positive"]) == (approx(np.log(2)), "1")
    assert np.count_nonzero(pd.read_csv("trained/weights.csv").weight) == 15


def test_on_a_full_disk_the_old_run_stays_whole(tmp_path):
    np.save("wide.npy", RNG.random((5, 5000)))
    run("train", FILE, "--target=y")
    before = {path: path.read_bytes() for path in Path("trained").iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        for folder in ("trained", "new"):
            failed = run("train", "wide.npy", "--target=1", "--force", "--output", folder, status=1)
            assert "File too large" in failed.stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in Path("trained").iterdir()} == before
    assert not Path("new").exists()


def test_orders_tells_a_sorted_file_from_a_shuffled_one():
    A, y = example(0, 600, "logistic")
    A, by_label = np.c_[A + y[:, None] / 2, np.ones(600)], np.argsort(y)
    np.savez("shuffled.npz", A=A, y=y)
    np.savez("sorted.npz", A=A[by_label], y=y[by_label])
    options = ["--loss=logistic", "--epochs=2", "--buffers=10,600"]
    fine, bad = (run("orders", file, *options).stdout for file in ("shuffled.npz", "sorted.npz"))
    assert "given order ends no higher" in fine and "needs no buffer" in fine
    assert "given order hurts" in bad and "holds 600 rows" in bad

    found = json.loads(run("orders", "sorted.npz", *options, "--json", "--plot=x.pdf").stdout)
    rows = {row["scheme"]: row for row in found["schemes"]}
    assert list(rows) == ["ig", "so", "rr", "buffer:10", "buffer:600", "balanced"]
    assert (found["smallest_buffer"], found["given_order_hurts"]) == (600, True)
    assert rows["balanced"]["drift"] < rows["rr"]["drift"] < 12 < rows["ig"]["drift"]
    assert rows["ig"]["l_hat"] == approx(ss.l_hat(A[by_label]) / 4)
    for step, key in (
        (found["rr_step"], "loss_at_rr_step"),
        (rows["ig"]["own_step"], "loss_at_own_step"),
    ):
        given = ss.sgd(A[by_label], y[by_label], "logistic", step, 2, "ig")
        assert rows["ig"][key] == approx(given.objective[-1])
    assert Path("x.pdf").read_bytes().startswith(b"%PDF")


def test_a_bug_is_not_the_users_fault(monkeypatch):
    monkeypatch.setattr(
        "shuffled_sgd.analysis.summary.analyze", lambda *_, **__: np.ones(2) + np.ones(3)
    )
    with pytest.raises(ValueError, match="broadcast"):
        run("analyze", FILE, "--target=y")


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
    code = "import sys, shuffled_sgd.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
