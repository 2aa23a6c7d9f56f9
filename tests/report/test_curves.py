"""From runs to what a figure draws, and what drawing imports."""

import subprocess
import sys

import pandas as pd
from pytest import approx
from report.drawn import band, curves
from report.printed import assert_printable

from shuffled_sgd.paper.report import constants_figures, summaries
from shuffled_sgd.tools import figures as command_figures


def test_the_band_of_a_sampled_ratio_is_a_standard_deviation_too():
    ratios = pd.DataFrame({"n": [10] * 3 + [20] * 3, "l_max": [1.0, 4, 7] * 2, "l_hat": 1.0})
    figure = constants_figures.growth(summaries.square_ratios(ratios))
    assert band(figure.axes[0], 10) == approx((4 * 4 / 7, 7))


def test_the_figure_of_orders_has_each_schemes_sweep():
    schemes = ["buffer:10", "buffer:100", "rr", "ig"]
    rows = [(name, 10.0**-k, k + place) for place, name in enumerate(schemes) for k in (1, 2, 3)]
    sweeps = pd.DataFrame(rows, columns=["label", "step", "objective"])
    sweeps["has_buffer"] = sweeps.label.str.contains("buffer")
    figure = command_figures.orders(sweeps, 0.01, 5.0, 3, "$x{")
    assert [curve[0, 1] for curve in curves(figure.axes[0])[:4]] == [1, 2, 3, 4]
    assert_printable(figure, 5.5)


def test_only_code_that_draws_loads_matplotlib_and_the_training_curve_needs_no_seaborn():
    program = """
import sys, pandas
import shuffled_sgd.tools.cli.main
from shuffled_sgd.paper.report import claims, columns, run_summaries, summaries, tables
assert "matplotlib" not in sys.modules
from shuffled_sgd.tools.figures import training_curve
training_curve(pandas.DataFrame({"epoch": [0], "objective": 1, "objective_average": 1}), "x")
assert "seaborn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
