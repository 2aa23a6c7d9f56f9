import json
import re
import shlex

import pandas as pd
import pytest
from cli.commands import FILE, A, Y, run

import shuffled_sgd as ss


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


@pytest.mark.parametrize("command", ["analyze", "orders"])
def test_a_plot_replaces_a_file_only_by_force_and_never_the_input(command, tmp_path):
    (plot := tmp_path / "x.svg").write_text("mine")
    arguments = [command, FILE, "--target=y", "--epochs=2", "--plot=x.svg"]
    assert "--force" in run(*arguments, status=1).stderr
    assert plot.read_text() == "mine"
    run(*arguments, "--force")
    assert "<svg" in plot.read_text()
    (tmp_path / "y.svg").hardlink_to(FILE)
    assert "the input" in run(*arguments, "--plot=y.svg", "--force", status=1).stderr


def test_labels_that_are_words_get_a_command_that_trains():
    pd.DataFrame({"a": A[:, 0], "y": [*"abcde"] * 5}).to_csv("words.csv", index=False)
    text = run("analyze", "words.csv", "--target=y").stdout
    assert "softmax" in run(*shlex.split(re.search("`shuffled-sgd (train .*)`", text)[1])).stdout
    for options in (["--no-target"], ["--target=y", "--loss=huber"]):
        assert "Training needs labels" in run("analyze", "words.csv", *options).stdout


def test_a_spreadsheets_unicode_text_needs_its_encoding():
    pd.DataFrame({"é": A[:, 0], "y": Y}).to_csv("wide.tsv", sep="\t", encoding="utf-16")
    arguments = "analyze", "wide.tsv", "--target=y"
    assert "--encoding" in run(*arguments, status=1).stderr
    assert "25 rows, 1 column" in run(*arguments, "--encoding=utf-16").stdout
