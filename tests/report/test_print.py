"""The figures and tables of the reference results fit a printed page."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report.printed import assert_printable

from shuffled_sgd.paper.report import (
    columns,
    constants_figures,
    run_figures,
    stability,
    study_figure,
    tables,
)
from shuffled_sgd.paper.report.study_caption import study_note, study_settings
from shuffled_sgd.paper.report.style import figure_style, panels, set_title
from shuffled_sgd.tidy import read_csv

REFERENCE = Path(__file__).parents[2] / "results" / "reference"
FIGURES = {
    "studies/a9a_orders": study_figure.study,
    "studies/a9a_steps": study_figure.study,
    "beyond/bounds": run_figures.bounds,
    "figure1": study_figure.study,
    "figure2": constants_figures.figure2,
    "figure3": constants_figures.figure3,
    "beyond/growth": constants_figures.growth,
    "beyond/orders": constants_figures.orders,
    "beyond/batches": constants_figures.batches,
    "beyond/schemes": study_figure.study,
    "beyond/steps": run_figures.steps,
    "beyond/stability": stability.stability,
}
TABLES = {
    "beyond/guarantees": columns.GUARANTEES,
    "table2": columns.TABLE2,
    "claims": columns.CLAIMS,
    "provenance": columns.PROVENANCE,
    "beyond/table1": columns.TABLE1,
    "beyond/orders": columns.ORDERS,
    "beyond/triangle": columns.TRIANGLE,
}


def reference(name):
    return read_csv(REFERENCE / f"{name}.csv").assign(copy="a part of it", note="rounded")


@pytest.mark.slow
@pytest.mark.parametrize("width", [3.25, 5.5])
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_drawn_at_its_printed_size(name, width):
    assert_printable(FIGURES[name](reference(name), width), width, name == "beyond/orders")


def study(**cases):
    """A made-up study with each combination of the cases. The step 9 blows up."""
    cases = {"dataset": ["$x{"], "scheme": ["rr"], "step": [0.1], "rows": ["given"]} | cases
    table = pd.MultiIndex.from_product([*cases.values(), range(6)], names=[*cases, "epoch"])
    table = table.to_frame(index=False).assign(loss="squared", step_rule="fixed", runs=2)
    gaps = table.step**table.epoch * table.index.to_series().add(1000) / 1000
    return table.assign(gap_mean=gaps, gap_std=gaps / 10, diverged=table.step == 9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cases", "panel_count", "curves"),
    [
        ({"step": [0.1, 0.5, 9]}, 1, ["step 0.1", "step 0.5", "step 9", "then diverged"]),
        ({"scheme": ["a.py:f", "b.py:f"], "step": [0.1, 0.5]}, 2, ["a.py:f", "b.py:f"]),
        (
            {"scheme": ["so", "a.py:_f"], "dataset": ["x", "y"], "rows": ["given", "sorted"]},
            4,
            ["one shuffle", "_f"],
        ),
    ],
)
def test_a_study_has_a_curve_for_each_row_of_its_table(cases, panel_count, curves):
    table = study(**cases)
    figure = study_figure.study(table)
    assert len(figure.axes) == panel_count
    assert [text.get_text().strip() for text in figure.legends[0].texts] == curves
    lines = [line for axes in figure.axes for line in axes.lines if line.get_marker() != "x"]
    drawn = sorted(y for line in lines for y in line.get_ydata())
    assert drawn == pytest.approx(sorted(table.gap_mean), rel=1e-12)
    assert_printable(figure, 5.5)


def test_the_figures_say_what_is_sampled_and_what_best_means():
    legend = study_figure.study(reference("figure1")).legends[0]
    assert ["(sampled)" in text.get_text() for text in legend.texts] == [False, True, True]
    note = study_note(reference("beyond/schemes"))
    assert "refer to L̂, not to the loss" in note
    assert "No theorem here covers sampling" in note


def test_a_proved_step_is_not_said_to_bound_the_last_iterate():
    assert "an average, not for the last" in study_note(reference("figure1"))
    averaged = reference("studies/a9a_steps")
    assert study_settings(averaged)["measured at"] == "the average over all steps"
    assert "last iterate" not in study_note(averaged)


@pytest.mark.slow
@figure_style()
def test_any_range_gets_three_ticks_and_any_name_fits():
    rng = np.random.default_rng(0)
    figure, grid = panels(24, 3)
    for axes, decades in zip(grid, [1e-12, *np.geomspace(0.01, 40, 23)], strict=True):
        axes.semilogy([0, 3], 10 ** (rng.uniform(-3, 3) - np.array([0, decades])))
    set_title(grid[1], "W" * 100)
    assert_printable(figure, 5.5)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_compile_and_fit_the_page(tmp_path):
    body = "\n\n".join(tables.latex(reference(name), shown) for name, shown in TABLES.items())
    start = r"\documentclass{article}\usepackage{booktabs}\textwidth=5.5in\begin{document}"
    (tmp_path / "page.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "page.tex"]
    assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)
