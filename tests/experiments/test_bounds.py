"""The bounds beside the runs, and Table 1, against the formulas written out by hand."""

from math import sqrt

import numpy as np
from experiments import by_hand
from experiments.by_hand import LEAST, NORM, X_STAR, A, L, N, Y, reshuffled, run_seed
from oracles import dense_l_hat, dense_l_tilde
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.experiments.bounds import bound_against_gap, complexity_row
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


def test_the_papers_bounds_and_the_gaps_of_the_averaged_iterate():
    frame = bound_against_gap(Problem.of(A, Y, "logistic"), 4, EPOCHS, RUNS, SEED)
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


def test_table_1():
    epsilon, l_max, own = 0.01, L * NORM, L * dense_l_hat(A)
    (row,) = complexity_row(Problem.of(A, Y, "logistic"), epsilon).to_dict("records")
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
    assert row["theorem3"] is None
