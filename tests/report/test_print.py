"""The figures and tables of the reference results fit a printed page."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from report.printed import assert_printable

from shuffled_sgd.report import columns, constants_figures, run_figures, study_figure, tables
from shuffled_sgd.report.style import heading, panels, style
from shuffled_sgd.tidy import read_csv

REFERENCE = Path(__file__).parents[2] / "results" / "reference"
FIGURES = {
    "figure1": study_figure.study,
    "figure2": constants_figures.figure2,
    "figure3": constants_figures.figure3,
    "beyond/growth": constants_figures.growth,
    "beyond/orders": constants_figures.orders,
    "beyond/batches": constants_figures.batches,
    "beyond/schemes": study_figure.study,
    "beyond/steps": run_figures.steps,
}
TABLES = {
    "table2": columns.TABLE2,
    "claims": columns.CLAIMS,
    "provenance": columns.PROVENANCE,
    "beyond/table1": columns.TABLE1,
    "beyond/orders": columns.ORDERS,
}


def reference(name):
    return read_csv(REFERENCE / f"{name}.csv").assign(copy="a part of it")


@pytest.mark.parametrize("width", [3.25, 5.5])
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_drawn_at_its_printed_size(name, width):
    assert_printable(FIGURES[name](reference(name), width), width, name == "beyond/orders")


@style()
def test_any_range_gets_three_ticks_and_any_name_fits():
    rng = np.random.default_rng(0)
    figure, grid = panels(24, 3)
    for axes, decades in zip(grid, np.geomspace(0.01, 40, 24), strict=True):
        axes.semilogy([0, 3], 10 ** (rng.uniform(-3, 3) - np.array([0, decades])))
    heading(grid[1], "W" * 100)
    assert_printable(figure, 5.5)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_compile_and_fit_the_page(tmp_path):
    body = "\n\n".join(tables.latex(reference(name), shown) for name, shown in TABLES.items())
    start = r"\documentclass{article}\usepackage{booktabs}\textwidth=5.5in\begin{document}"
    (tmp_path / "page.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "page.tex"]
    assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)
