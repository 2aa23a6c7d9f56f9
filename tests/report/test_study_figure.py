"""A study's figure and caption, from made-up runs."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from report.drawn import band, curves, legend, runs, starts
from report.printed import assert_printable

from shuffled_sgd.paper.report.captions import settings_sentence
from shuffled_sgd.paper.report.study_caption import (
    steps_sentence,
    study_description,
    study_note,
    study_settings,
)
from shuffled_sgd.paper.report.study_figure import study
from shuffled_sgd.paper.report.study_tables import study_curves


def table(*frames):
    return study_curves(pd.concat(frames))


def drawn(*frames, **presentation):
    figure = study(table(*frames), **presentation)
    assert_printable(figure, 5.5)
    return figure


def titles(figure):
    return [axes.get_title().replace("\n", " ") for axes in figure.axes]


def test_a_band_reaches_one_standard_deviation_up_and_the_same_factor_down():
    figure = drawn(runs([0, 0, 0, 12]))  # mean 3 and s.d. 6, so mean − s.d. has no logarithm
    assert band(figure.axes[0], 0) == approx((1, 9))


def test_schedules_share_a_panel_and_the_epoch_as_their_cost():
    figure = drawn(runs(), runs([2, 4], schedule="cosine", step=0.3))
    (axes,) = figure.axes
    assert legend(figure) == ["constant step", "cosine decay"]
    assert [curve[0, 1] for curve in curves(axes)] == [2, 3]
    assert axes.get_xlabel() == "epoch $k$"


def test_methods_of_unequal_cost_are_drawn_against_passes():
    figure = drawn(runs(), runs(cost=3, method="svrg"))
    assert legend(figure) == ["SGD", "SVRG"]
    assert [curve[-1, 0] for curve in curves(figure.axes[0])] == [3, 9]
    assert figure.axes[0].get_xlabel().startswith("passes")


def test_the_caption_says_if_equal_epochs_give_unequal_budgets():
    def description(cost, **length):
        return study_description(table(runs(**length), runs(cost=cost, method="svrg", **length)))

    assert "budgets of gradients differ" in description(cost=3)
    assert "budgets" not in description(cost=1)
    assert "budgets" not in description(cost=3, epochs=None, passes=9)


def test_the_caption_says_what_costs_more_than_one_pass():
    assert "An epoch of SVRG counts as 3 passes" in study_note(table(runs(method="svrg")))
    assert "balanced orders takes one more pass" in study_note(table(runs(scheme="balanced")))
    assert "pass" not in study_note(table(runs(method="saga"), runs(method="own.py:f")))


def test_curves_chooses_what_shares_a_panel():
    frames = [
        runs([start], method=method, ridge=ridge)
        for method, ridge, start in [
            ("sgd", 0.1, 1),
            ("sgd", 1, 2),
            ("saga", 0.1, 3),
            ("saga", 1, 4),
        ]
    ]
    figure = drawn(*frames, curves=["ridge"])
    assert (titles(figure), legend(figure)) == (["SGD", "SAGA"], ["ridge 0.1", "ridge 1"])
    assert starts(figure) == [[1, 2], [3, 4]]
    assert len(legend(drawn(*frames, curves=["method", "ridge"]))) == 4


def test_the_panels_of_one_problem_share_their_axes_and_others_do_not():
    frames = [
        runs([start * (1 + 99 * ridge)], scheme=scheme, ridge=ridge, length=length)
        for ridge in (0, 1)
        for scheme, start, length in [("rr", 1, 3), ("iid", 20, 8)]
    ]
    figure = drawn(*frames, curves=["method"])
    limits = [(axes.get_xlim(), axes.get_ylim()) for axes in figure.axes]
    assert limits[0] == limits[1] != limits[2] == limits[3]
    low, high = limits[0][1]
    assert low < 20 / 2**8 < 20 < high


def test_without_shared_axes_a_small_fall_fills_its_panel():
    frames = runs([1], length=1), runs([1], length=30, scheme="iid")
    small, large = drawn(*frames, curves=["method"], share_axes=False).axes
    assert small.get_ylim()[0] > 0.4
    assert large.get_ylim()[0] < 1e-9


def test_the_caption_names_the_curves_whose_best_step_was_at_the_edge():
    frames = [
        runs(scheme=scheme, method=method, at_edge=method == "saga")
        for scheme in ("rr", "iid")
        for method in ("sgd", "saga")
    ]
    assert "a step beyond it may do better: SAGA." in study_note(table(*frames))
    assert "The best step was at the edge" in study_note(table(*frames[1::2]))
    assert "edge" not in study_note(table(*frames[::2]))


def test_the_caption_says_how_far_apart_the_steps_of_the_sweep_are():
    assert "about 25% apart" in study_note(table(runs()))
    assert "about 25% to 50% apart" in study_note(
        table(runs(dataset="y", step_spacing=1.5), runs())
    )


@pytest.mark.parametrize(
    ("scheme", "output", "has_bound"),
    [("rr", "late", False), ("so", "steps", False), ("rr", "steps", True), ("so", "epochs", True)],
)
def test_the_caption_says_if_a_proved_step_bounds_another_average(scheme, output, has_bound):
    frame = runs(step_rule="guaranteed", basis="proved", scheme=scheme, output=output)
    assert ("not for the one shown" in study_note(table(frame))) != has_bound


def test_a_label_stays_text_and_two_functions_of_one_name_stay_apart():
    frames = [runs(method=name) for name in ("a.py:f", "b.py:f", "c.py:g", "c.py:h")]
    figure = drawn(*frames, labels={"c.py:g": r"$\bad{$", "c.py:h": "_ours"})
    assert legend(figure) == ["a.py:f", "b.py:f", r"\$\bad{\$", " _ours"]


def test_a_step_is_called_proved_only_if_it_is_for_every_curve():
    proved = runs(step_rule="best-bound", basis="proved")
    assert legend(drawn(proved)) == ["step with the lowest bound (proved)"]
    other = runs(step_rule="best-bound", basis="heuristic", method="svrg")
    assert legend(drawn(proved, other, curves=["step"])) == ["step with the lowest bound"]
    assert "cover only SGD at a constant step" in study_note(table(proved, other))
    multiple = runs(step_rule="4*best-bound", basis="heuristic")
    assert legend(drawn(multiple)) == ["4 × step with the lowest bound"]


def test_auto_stands_beside_the_schedules_of_each_step():
    steps = {"step_rule": "tuned"}, {"step_rule": "fixed"}
    others = [runs(schedule=name, **step) for name in ("constant", "linear") for step in steps]
    auto = runs([7, 9], step_rule="auto", basis="steered", step=np.nan, output="late")
    figure = drawn(auto, *others)
    assert starts(figure) == [[2, 2, 8]] * 2
    assert legend(figure) == ["constant step", "linear decay", "automatic step (steered)"]
    measured_at = study_settings(table(auto, *others))["measured at"]
    assert measured_at.startswith("the last iterate, but for the automatic step the average")
    assert "not counted" in study_note(table(auto, *others))


def test_a_gap_is_not_drawn_below_the_error_of_the_infimum():
    frame = runs([8e-9], infimum_error=3e-9)
    (curve,) = curves(drawn(frame).axes[0])
    assert curve[:, 1] == approx([8e-9, 4e-9, 3e-9, 3e-9], abs=0)
    assert "drawn at that error" in study_description(table(frame))


def test_the_caption_says_if_a_curve_lies_on_the_floor():
    assert "drawn at 1e-16" in study_description(table(runs([1e-20], infimum_error=0.0)))
    assert "drawn at 1e-16" in study_description(table(runs([1e-20], infimum=None)))
    assert "1e-16" not in study_description(table(runs([1e-20], infimum_error=1e-14)))
    assert "1e-16" not in study_description(table(runs([-1.0], infimum=None)))


def test_a_negative_loss_is_drawn_as_it_is():
    (axes,) = drawn(runs([-8, -16], loss="m.py:build", infimum=None)).axes
    assert curves(axes)[0][:, 1].tolist() == [-12, -6, -3, -1.5]
    assert (axes.get_yscale(), axes.get_ylabel()) == ("linear", "$f(x_k)$")


def test_the_caption_lists_the_steps_by_the_settings_that_they_depend_on():
    frames = [
        runs(scheme=scheme, method=method, step=step)
        for scheme in ("rr", "iid")
        for method, step in [("sgd", 0.01234), ("saga", 0.5)]
    ]
    assert steps_sentence(table(*frames)) == "The steps are 0.0123 for SGD; 0.5 for SAGA."
    assert steps_sentence(table(*frames[::2])) == "The step is 0.0123."
    assert steps_sentence(table(runs(step_rule="fixed"))) == ""


@pytest.mark.parametrize(
    ("change", "stated"),
    [
        ({"dataset": "y"}, "dataset y"),
        ({"loss": "squared_hinge"}, "loss squared hinge"),
        ({"loss": "net.py:build"}, "model net.py:build"),
        ({"positive": "cat"}, "positive class cat"),
        ({"ridge": 0.001}, "ridge 0.001"),
        ({"scale": "unit-rows"}, "rows have unit length"),
        ({"intercept": True}, "intercept yes"),
        ({"rows": "sorted"}, "rows sorted by label"),
        ({"scheme": "buffer:20"}, "a shuffle buffer of 20"),
        ({"method": "momentum:0.5"}, "method Heavy ball (momentum 0.5)"),
        ({"method": "own.py:f"}, "method Ours;"),
        ({"batch_size": 8}, "batch size 8"),
        ({"step_rule": "fixed", "step": 0.25}, "step 0.25"),
        ({"step_rule": "0.5*tuned"}, "0.5 × step tuned"),
        ({"schedule": "linear"}, "linear decay"),
        ({"epochs": 7}, "epochs 7"),
        ({"epochs": None, "passes": 3.5}, "3.5 passes"),
        ({"output": "steps"}, "the average over all steps"),
        ({"gaps": [1, 2, 3]}, "runs 3"),
        ({"seed": 5}, "seed 5"),
    ],
)
def test_the_caption_states_each_setting(change, stated):
    def caption(frame):
        labels = {"momentum:0.5": "Heavy ball", "own.py:f": "Ours"}
        return settings_sentence(study_settings(table(frame), labels))

    assert stated in caption(runs(**change))
    assert stated not in caption(runs())
