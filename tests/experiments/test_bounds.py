"""The bounds beside the runs, and Table 1, against the formulas written out by hand."""

from dataclasses import replace
from math import sqrt

import numpy as np
import pytest
from experiments import by_hand
from experiments.by_hand import LEAST, NORM, X_STAR, A, L, N, Y, reshuffled, run_seed
from oracles import dense_l_hat, dense_l_tilde
from pytest import approx
from report.printed import assert_printable
from scipy.optimize import minimize

import shuffled_sgd as ss
from shuffled_sgd.paper.experiments.bounds import Comparison
from shuffled_sgd.paper.experiments.table1 import table1_row
from shuffled_sgd.paper.report import columns, run_figures, tables
from shuffled_sgd.paper.report.run_summaries import bound_curves, guarantees
from shuffled_sgd.solver.problem import Problem

EPOCHS, RUNS, SEED = 4, 2, 7
D2 = X_STAR @ X_STAR
SQUARES = (by_hand.gradients(X_STAR) ** 2).sum(axis=1)
VARIANCE, DUALS = SQUARES.mean(), (SQUARES / (A**2).sum(axis=1)).sum() / L


def step_and_noise(scheme, b):
    """Theorem 6 for IG and Theorem 2 for the others, where b divides n."""
    if scheme == "ig":
        l_hat, l_tilde = L * dense_l_hat(A, b=b), L * dense_l_tilde(A, b=b)
        noise = l_tilde / b**2 * min(N * l_hat * DUALS, (N - b) ** 2 * VARIANCE)
    else:
        upper = ss.upper_bounds(A, b)
        l_hat, l_tilde = L * upper.l_hat, L * upper.l_tilde
        noise = l_tilde * VARIANCE * (N - b) * (N + b) / (6 * b**2 * (N - 1))
    balanced = (b * D2 / (2 * N * EPOCHS * noise)) ** (1 / 3)
    return min(b / (N * sqrt(2 * l_hat * l_tilde)), balanced), noise


@pytest.fixture(scope="module")
def comparison():
    return Comparison(Problem.of(A, Y, "logistic"), EPOCHS, RUNS, SEED)


@pytest.fixture(scope="module")
def per_epoch(comparison):
    return comparison.gaps(4).assign(dataset="x")


def test_the_papers_bounds_and_the_gaps_of_the_averaged_iterate(per_epoch):
    frame = per_epoch.query("theory == 'printed' and epoch > 0")
    runs, k = frame.groupby(["batch_size", "scheme", "run"]), np.arange(1, EPOCHS + 1)
    assert runs.ngroups == 2 * (2 * RUNS + 1)
    for (b, scheme, run), rows in runs:
        step, noise = step_and_noise(scheme, b)
        bound = b * D2 / (2 * N * k * step) + step**2 * noise
        assert rows.bound.tolist() == approx(bound, rel=1e-4)
        drawn = reshuffled(run_seed(SEED, run), EPOCHS)
        orders = {"rr": drawn, "so": drawn[:1] * EPOCHS, "ig": [np.arange(N)] * EPOCHS}[scheme]
        averages = by_hand.ends(orders, step, b)[1:].cumsum(axis=0) / k[:, None]
        assert rows.gap.tolist() == approx([by_hand.f(x) - LEAST for x in averages], rel=1e-4)


def at_the_average(step, output):
    """The mean of f over the runs of RR."""
    values = []
    for run in range(RUNS):
        orders = reshuffled(run_seed(SEED, run), EPOCHS)
        ends = by_hand.ends(orders, step)
        steps = by_hand.ends(np.concatenate(orders)[:, None], step)
        x = {"epochs": ends[1:].mean(axis=0), "steps": steps[:-1].mean(axis=0), "last": ends[-1]}
        values.append(by_hand.f(x[output]))
    return np.mean(values)


def against_any_point(step, l_tilde):
    """The least that the paper's smooth bound can be, over all comparators."""
    left = np.arange(1, N + 1)

    def bound(u):
        g = by_hand.gradients(u)
        tails = g.var(axis=0).sum() * (N + 1) / 6 + (g.mean(axis=0) ** 2).sum() * left @ left / N
        return by_hand.f(u) + u @ u / (2 * step * N * EPOCHS) + step**2 * l_tilde * tails

    return minimize(bound, np.zeros(3)).fun


def test_the_table_of_steps_bounds_and_runs(per_epoch):
    table = guarantees(per_epoch).set_index("theory")
    assert table.index.tolist() == ["prior", "printed", "paper", "liu", "ours", "tuned"]
    assert table.output.drop("ours").tolist() == ["epochs"] * 3 + ["steps", "last"]
    for row in table.itertuples():
        assert (row.f_mean, row.f_start) == approx(
            (at_the_average(row.step, row.output), np.log(2))
        )
    assert table.holds.dropna().tolist() == [True] * 5

    l_max, ours = L * NORM, ss.loss_bound(A, Y, "logistic", epochs=EPOCHS)
    caps = 1 / (N * np.sqrt(2 * l_max * np.array([l_max, L * ss.upper_bounds(A).l_hat])))
    step, noise = step_and_noise("rr", 1)
    liu = min(1 / (6 * l_max), sqrt(D2 / (102 * N * EPOCHS * VARIANCE)))
    expected = {
        "prior": (caps[0], against_any_point(caps[0], l_max)),
        "printed": (step, LEAST + D2 / (2 * N * EPOCHS * step) + step**2 * noise),
        "paper": (caps[1], against_any_point(caps[1], l_max)),
        "liu": (liu, LEAST + D2 / (2 * liu * N * EPOCHS) + 51 * liu * VARIANCE),
        "ours": (ours.step, ours.bound),
    }
    for theory, pair in expected.items():
        assert tuple(table.loc[theory, ["step", "f_bound"]]) == approx(pair, rel=1e-2), theory


def test_the_figures_table_ends_at_those_bounds_and_shows_a_violation(per_epoch):
    table, ends = bound_curves(per_epoch), guarantees(per_epoch).set_index("theory")
    assert len(table) == 2 * 3 * EPOCHS
    assert table.holds.all()
    shown = table.query("scheme == 'rr' and batch_size == 1")
    for theory in ("prior", "paper", "ours"):
        last = shown[[f"{theory}_bound", f"{theory}_gap_mean"]].iloc[-1] + LEAST
        assert last.tolist() == approx(ends.loc[theory, ["f_bound", "f_mean"]].tolist())
    u = ss.loss_bound(A, Y, "logistic", epochs=EPOCHS).comparator
    first = min(
        ss.loss_bound(A, Y, "logistic", epochs=1, step=ends.step.ours, comparator=u * k / 10).bound
        for k in range(1, 11)
    )
    assert shown.ours_bound.iloc[0] + LEAST == approx(first)

    broken = per_epoch.assign(bound=per_epoch.bound.where(per_epoch.theory != "ours", 0.0))
    assert (~bound_curves(broken).holds).sum() == EPOCHS
    assert not guarantees(broken).set_index("theory").holds.ours


def test_the_figure_has_the_published_bound(per_epoch):
    published = per_epoch.query("theory == 'printed' and scheme == 'rr' and batch_size == 1")
    drawn = [
        list(line.get_ydata()) for line in run_figures.bounds(bound_curves(per_epoch)).axes[0].lines
    ]
    assert approx(published.query("run == 0 and epoch > 0").bound.tolist()) in drawn


def test_a_bound_that_is_not_below_the_start_has_no_step(per_epoch):
    useless = per_epoch.assign(bound=per_epoch.bound.mask(per_epoch.theory == "ours", 9.0))
    for frame, count in ((per_epoch, 0), (useless, 1)):
        text = tables.markdown(guarantees(frame), columns.GUARANTEES)
        assert text.count("no useful bound |") == count


def test_the_figure_and_the_table_fit_a_page(per_epoch):
    assert_printable(run_figures.bounds(bound_curves(per_epoch)), 5.5)
    assert "Liu, minimiser" in tables.latex(guarantees(per_epoch), columns.GUARANTEES)


def test_without_a_minimiser_the_bounds_against_any_point_remain():
    separable = Comparison(Problem.of(A, np.sign(A[:, 0]), "logistic"), EPOCHS, RUNS, SEED)
    table = bound_curves(separable.gaps(4).assign(dataset="x"))
    assert table.comparator.tolist() == ["any point"] * EPOCHS
    assert table.bound.equals(table.paper_bound)
    assert table.holds.all()
    assert table.ours_bound.iloc[-1] < table.gap_at_start.iloc[0] == approx(np.log(2))
    assert table1_row(separable.constants, separable.solution, 0.01).empty


def test_table_1(comparison):
    epsilon, l_max, own = 0.01, L * NORM, L * dense_l_hat(A)
    (row,) = table1_row(comparison.constants, comparison.solution, epsilon).to_dict("records")
    general = L * ss.upper_bounds(np.linalg.norm(A, axis=1, keepdims=True)).l_hat
    noise = sqrt(N * l_max * VARIANCE / epsilon)
    ordered = sqrt(l_max * min(N * own * DUALS, (N - 1) ** 2 * VARIANCE) / epsilon)
    expected = {
        "prior": N * l_max + noise,
        "theorem1": N * sqrt(general * l_max) + noise,
        "theorem2": N * sqrt(L * ss.upper_bounds(A).l_hat * l_max) + noise,
        "theorem6": N * sqrt(own * l_max) + ordered,
        "gradient_descent": L * np.linalg.norm(A, 2) ** 2,
    }
    assert {key: row[key] * epsilon / D2 for key in expected} == approx(expected, rel=1e-3)
    assert np.isnan(row["theorem3"])


def test_the_reference_optimums_error_is_added_to_each_bound_against_a_minimiser():
    def last_bounds(error):
        comparison = Comparison(Problem.of(A, Y, "logistic"), EPOCHS, 1, SEED)
        comparison.solution = replace(comparison.solution, error=error)
        return comparison.gaps(1).groupby("theory").bound.last()[["printed", "liu"]]

    assert (last_bounds(0.25) - last_bounds(0.0)).tolist() == approx([0.25, 0.25])
