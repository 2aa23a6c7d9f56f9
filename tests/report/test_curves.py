"""From runs to what a figure draws: the bands, and the axes of a study."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from report.printed import assert_printable

from shuffled_sgd.paper.report import constants_figures, study_figure, summaries
from shuffled_sgd.paper.report.run_summaries import study_curves
from shuffled_sgd.tools import figures as command_figures

N = 50


def runs(scales=(1.0, 3.0), cost=1, **case):
    """A run for each scale, whose gap halves in every epoch."""
    defaults = {
        **{"dataset": "x", "loss": "squared", "rows": "given", "batch_size": 1, "output": "last"},
        **{"scheme": "rr", "step_rule": "tuned", "step": 0.1, "status": "finished"},
        **{"schedule": "constant", "method": "sgd", "infimum": 1.0, "l_hat": 1.0, "drift": 1.0},
    }
    rows = [(run, k, scale / 2**k) for run, scale in enumerate(scales) for k in range(4)]
    frame = pd.DataFrame(rows, columns=["run", "epoch", "gap"]).assign(**defaults | case)
    return frame.assign(n=N, gradients=cost * N * frame.epoch)


def drawn(*frames):
    figure = study_figure.study(study_curves(pd.concat(frames)))
    assert_printable(figure, 5.5)
    return figure


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def curves(axes):
    return [line.get_xydata() for line in axes.lines if len(line.get_xdata())]


def band(axes, at):
    x, y = axes.collections[0].get_paths()[0].vertices.T
    return y[x == at].min(), y[x == at].max()


def test_a_band_reaches_one_standard_deviation_up_and_the_same_factor_down():
    figure = drawn(runs([0, 0, 0, 12]))  # mean 3 and s.d. 6, so mean − s.d. has no logarithm
    assert band(figure.axes[0], 0) == approx((1, 9))
    assert "mean of 4 runs" in study_figure.study_note(study_curves(runs([0, 0, 0, 12])))


def test_the_band_of_a_sampled_ratio_is_a_standard_deviation_too():
    ratios = pd.DataFrame({"n": [10] * 3 + [20] * 3, "l_max": [1.0, 4, 7] * 2, "l_hat": 1.0})
    figure = constants_figures.growth(summaries.square_ratios(ratios))
    assert band(figure.axes[0], 10) == approx((4 * 4 / 7, 7))


def test_schedules_share_a_panel_and_the_epoch_as_their_cost():
    figure = drawn(runs(), runs([2, 4], schedule="cosine", step=0.3))
    (axes,) = figure.axes
    assert legend(figure) == ["constant step", "cosine decay"]
    assert [curve[0, 1] for curve in curves(axes)] == [2, 3]
    assert axes.get_xlabel() == "epoch $k$"


def test_methods_of_unequal_cost_are_drawn_against_gradients_per_row():
    frames = runs(), runs(cost=3, method="own.py:svrg")
    assert study_curves(pd.concat(frames)).gradients.tolist()[3:6] == [3 * N, 0, 3 * N]
    figure = drawn(*frames)
    assert legend(figure) == ["SGD", "svrg"]
    assert [curve[-1, 0] for curve in curves(figure.axes[0])] == [3, 9]
    assert figure.axes[0].get_xlabel() == "gradients per row"


def test_two_methods_of_one_name_stay_apart():
    assert legend(drawn(runs(method="a.py:f"), runs(method="b.py:f"))) == ["a.py:f", "b.py:f"]


@pytest.mark.parametrize("case", [{"method": "own.py:momentum"}, {"schedule": "linear"}])
def test_a_step_is_not_called_proved_for_another_method_or_a_decay(case):
    (label,) = legend(drawn(runs(step_rule="best-bound", **case)))
    assert label == "step with the lowest bound"


def test_auto_stands_beside_the_schedules_of_each_step():
    steps = {"step_rule": "tuned"}, {"step_rule": "fixed"}
    others = [runs(schedule=name, **step) for name in ("constant", "linear") for step in steps]
    frames = runs([7, 9], step_rule="auto", step=np.nan, output="steps"), *others
    figure = drawn(*frames)
    assert [[curve[0, 1] for curve in curves(axes)] for axes in figure.axes] == [[2, 2, 8]] * 2
    assert legend(figure) == ["constant step", "linear decay", "automatic step (steered)"]
    note = study_figure.study_note(study_curves(pd.concat(frames)))
    assert "the last iterate, but for auto the average" in note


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
