"""Figure 1, the schemes and the sweep over steps, against SGD written out by hand."""

from math import sqrt

import numpy as np
import pandas as pd
import pytest
from experiments.by_hand import LEAST, NORM, A, L, N, Y, gaps, reshuffled, run_seed
from oracles import dense_l_hat, dense_l_triangle
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.paper.experiments.steps import step_sweep
from shuffled_sgd.paper.experiments.study import Study
from shuffled_sgd.solver.problem import Problem

EPOCHS, RUNS, SEED = 4, 2, 7
L_HATS = [dense_l_hat(A, order) for order in reshuffled(0, 5)]
PER_ORDER = pd.DataFrame({"l_max": NORM, "l_hat": L_HATS})
PRIOR = 1 / (sqrt(2) * N * L * NORM)
PAPER = 1 / (N * L * sqrt(np.mean(L_HATS) * NORM))


def cap(l_hat):
    return 1 / (N * L * sqrt(2 * l_hat * NORM))


@pytest.fixture(scope="module")
def problem():
    return Problem.of(A, Y, "logistic")


def test_figure_1(problem):
    assert LEAST > 0.3  # or a forgotten infimum would not show
    steps = {"prior": PRIOR, "sampled": PAPER / sqrt(2), "paper": PAPER}
    frame = Study(problem, ["rr"], list(steps), EPOCHS, RUNS, SEED, per_order=PER_ORDER).gaps()
    runs = frame.groupby(["step_rule", "run"], sort=False)
    assert list(runs.groups) == [(rule, run) for rule in steps for run in range(RUNS)]
    for (rule, run), rows in runs:
        assert rows.step.tolist() == approx([steps[rule]] * (EPOCHS + 1))
        orders = reshuffled(run_seed(SEED, run), EPOCHS)
        assert rows.gap.tolist() == approx(gaps(orders, steps[rule]))


def test_the_schemes(problem):
    names = ["rr", "so", "iid", "ig_given", "ig_best", "ig_worst"]
    frame = Study(problem, names, ["cap", "tuned"], EPOCHS, RUNS, SEED).gaps()
    fixed = {
        "ig_given": np.arange(N),
        "ig_best": ss.best_order(A).order,
        "ig_worst": ss.worst_order(A).order,
    }
    caps = frame[frame.step_rule == "cap"].groupby("scheme").step.first()
    assert caps.ig_best > caps.ig_given > caps.ig_worst >= caps.rr
    expected = {name: cap(dense_l_hat(A, order)) for name, order in fixed.items()}
    expected |= dict.fromkeys(["rr", "so", "iid"], cap(ss.upper_bounds(A).l_hat))
    assert caps.to_dict() == approx(expected, rel=1e-5)

    (tuned,) = frame[frame.step_rule == "tuned"].step.unique()
    last = [gaps(reshuffled(SEED, EPOCHS), tuned * factor)[-1] for factor in (0.1, 1, 10)]
    assert np.argmin(last) == 1

    for (scheme, step, run), rows in frame.groupby(["scheme", "step", "run"]):
        drawn = reshuffled(run_seed(SEED, run), EPOCHS)
        orders = {"rr": drawn, "so": drawn[:1] * EPOCHS} | {
            name: [order] * EPOCHS for name, order in fixed.items()
        }
        if scheme == "iid":
            alone = ss.sgd(A, Y, "logistic", step, EPOCHS, "iid", seed=run_seed(SEED, run))
            assert rows.gap.tolist() == approx(alone.objective - LEAST)
        else:
            assert rows.gap.tolist() == approx(gaps(orders[scheme], step))


def test_the_sweep_over_steps(problem):
    frame = step_sweep(problem, PER_ORDER, epochs=EPOCHS, runs=RUNS, seed=SEED)
    start = np.log(2) - LEAST
    assert frame.gap_at_start.tolist() == approx([start] * len(frame))
    calm = frame[frame.step < 4 / (L * NORM)]  # larger steps magnify rounding
    runs = [reshuffled(run_seed(SEED, run), EPOCHS) for run in range(RUNS)]
    ends = [[gaps(orders, step)[-1] for step in calm.step] for orders in runs]
    expected = np.mean(ends, axis=0)
    assert calm.gap.tolist() == approx(expected)
    assert calm.gap_std.tolist() == approx(np.std(ends, axis=0, ddof=1))

    marks = {name: row.step for row in frame.itertuples() for name in row.marks.split()}
    best = calm.step.iloc[np.argmin(expected)]
    l_triangle = np.mean([dense_l_triangle(A, order) for order in reshuffled(SEED, 100)])
    assert marks == approx(
        {
            "prior": PRIOR,
            "guaranteed": cap(ss.upper_bounds(A).l_hat),
            "paper": PAPER,
            "triangle": 1 / (sqrt(2) * N * L * l_triangle),
            "triangle-guaranteed": 1 / (sqrt(2) * N * L * ss.upper_bounds(A).l_triangle),
            "best-bound": ss.loss_bound(A, Y, "logistic", epochs=EPOCHS).step,
            "inverse_l_max": 1 / (L * NORM),
            "best": best,
            "limit": frame.step[(frame.step > best) & ~(frame.gap < start)].min(),
        },
        rel=1e-5,
    )


def test_a_step_at_the_edge_is_not_called_the_best():
    separable = Problem.of(np.diag([1, 0.1, 0.1]), [1, -1, 1], "logistic")
    frame = step_sweep(separable, PER_ORDER, epochs=1, runs=RUNS, seed=SEED)
    marks = frame.marks.str.split().explode().tolist()
    assert "edge" in marks
    assert "best" not in marks
