"""A study's summary, from made-up runs whose gaps halve in each epoch."""

import shutil
import subprocess
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from report.drawn import N, runs

from shuffled_sgd.paper.report.study_tables import study_summary, write_summary
from shuffled_sgd.tidy import read_csv


def summary(*frames):
    return study_summary(pd.concat(frames)).set_index("method", drop=False).rename_axis(None)


def written(folder, *frames, **presentation):
    """The text of each file, by its ending."""
    md, tex, csv = (folder / f"s.{ending}" for ending in ("md", "tex", "csv"))
    write_summary(study_summary(pd.concat(frames)), [md, tex], csv=csv, **presentation)
    return {path.suffix[1:]: path.read_text(encoding="utf-8") for path in (md, tex, csv)}


def test_the_mean_and_its_standard_error():
    row = summary(runs([8, 16, 48])).loc["sgd"]
    assert row.gap_mean == 3
    assert row.gap_se == approx(np.sqrt((4 + 1 + 9) / 2 / 3))
    assert (row.f_mean, row.step, row.gradients, row.runs) == (4, 0.1, 3 * N, 3)
    assert np.isnan(summary(runs([8])).gap_se.item())


def test_unequal_epochs_are_compared_at_the_smallest_budget(tmp_path):
    frames = [runs([64], length=7, epochs=7), runs([64], 3, length=7, epochs=7, method="svrg")]
    ends = summary(*frames)
    assert ends.gradients.tolist() == [7 * N, 6 * N]
    assert ends.gap_mean.tolist() == [0.5, 16]
    assert "compared at the smallest budget, 7 passes" in written(tmp_path, *frames)["md"]
    assert "smallest budget" not in written(tmp_path, frames[0])["md"]


def test_each_dataset_has_a_budget_of_its_own():
    larger = runs(dataset="y", cost=10, n=10 * N)
    assert summary(runs(), larger).epoch.tolist() == [3, 3]


def test_with_passes_each_run_counts_at_its_own_end():
    budget = {"epochs": None, "passes": 7}
    short, long = runs([64], 3, 2, **budget), runs([64], 1, 7, first_run=1, **budget)
    row = summary(short, long).loc["sgd"]
    assert (row.gap_mean, row.gradients, row.budget) == ((16 + 0.5) / 2, 6.5 * N, 7 * N)


@pytest.mark.parametrize("length", [0, 2])
def test_a_diverged_run_spoils_its_own_curve_and_no_other(tmp_path, length):
    lucky = runs([1e-9, 1e-9], method="saga")
    diverged = runs([1e-9], length=length, first_run=2, method="saga", status="diverged")
    ends = summary(runs([8, 8]), lucky, diverged)
    assert ends.gap_mean.tolist() == [1, np.inf]
    assert ends.f_mean.saga == np.inf
    assert np.isnan(ends.gap_se.saga)
    files = written(tmp_path, runs([8, 8]), lucky, diverged)
    assert "1 of 3 diverged" in files["md"]
    assert "e-10" not in files["md"]


def test_a_study_in_which_everything_diverged_has_a_summary(tmp_path):
    assert "2 of 2 diverged" in written(tmp_path, runs(length=1, status="diverged"))["md"]


def test_a_gap_within_the_error_of_the_infimum_is_printed_as_a_bound(tmp_path):
    tex = written(tmp_path, runs([-8e-16, -8e-16], infimum_error=1.2e-14))["tex"]
    assert r"\textless{} 3e-14" in tex
    assert "e-16" not in tex


def test_without_an_infimum_the_summary_has_the_loss(tmp_path):
    frame = runs([8, 24], infimum=None, infimum_error=None, loss="net.py:build")
    row = summary(frame).loc["sgd"]
    assert (row.f_mean, row.gap_se) == (2, 1)
    assert np.isnan(row.gap_mean)
    assert "Loss" in written(tmp_path, frame)["md"].splitlines()[0]


def test_a_label_stays_text(tmp_path):
    label = r"=1+1 | $\bad{ 5% <b>"
    files = written(tmp_path, runs(), runs(method="a.py:f"), labels={"a.py:f": label})
    assert read_csv(tmp_path / "s.csv").label.tolist() == ["SGD", label]
    assert "\n'=1+1" in files["csv"]
    assert r"=1+1 \| \$\\bad{ 5% \<b\>" in files["md"]
    assert r"\$\textbackslash{}bad\{ 5\%" in files["tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_summary_with_many_settings_fits_the_page(tmp_path):
    cases = product(["rr", "blocks:100+buffer:1000"], ["sgd", "momentum:0.9"], ["tuned", "4*paper"])
    frames = [
        runs(scheme=scheme, method=method, step_rule=rule, ridge=ridge, step=1.23e-5, status=status)
        for scheme, method, rule in cases
        for ridge, status in [(0.001, "finished"), (0.1, "diverged")]
    ]
    written(tmp_path, *frames)
    page = r"\documentclass{article}\usepackage{booktabs}\textwidth=5.5in\begin{document}"
    (tmp_path / "page.tex").write_text(page + r"\input{s}\end{document}")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "page.tex"]
    assert b"Overfull \\hbox" not in subprocess.check_output(command, cwd=tmp_path)
