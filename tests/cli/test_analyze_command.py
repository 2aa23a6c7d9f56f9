import json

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
