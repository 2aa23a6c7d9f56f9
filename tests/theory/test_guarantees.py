"""Each bound against the exact mean over all orders of small problems."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import dense_l_hat, dense_l_tilde

import shuffled_sgd as ss
from shuffled_sgd.solver.losses import LOSSES
from shuffled_sgd.solver.problem import Problem

SMOOTH = [name for name, loss in LOSSES.items() if loss.smooth]
CASES = [(name, 0.0) for name in LOSSES] + [(name, 0.2) for name in SMOOTH]


def example(seed, n, loss, ridge):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, 2)) * rng.uniform(0.3, 2, (n, 1))
    y = rng.choice([-1.0, 1.0], n) if LOSSES[loss].classification else rng.standard_normal(n)
    if loss == "logistic":  # rows that no direction separates
        A[2] = -(y[0] * A[0] + 2 * y[1] * A[1]) * y[2]
    least = ss.reference_optimum(A, y, loss, ridge=ridge).value
    return A, y, int(rng.integers(n)) + 1, least


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("seed", range(3))
def test_ig_for_every_order_and_so_on_average(loss, ridge, seed):
    A, y, b, least = example(seed, 4 + seed // 2, loss, ridge)
    options = {"epochs": 25, "batch_size": b, "ridge": ridge}

    def gaps(steps, order):
        run = ss.sgd(A, y, loss, steps, scheme="ig", order=order, average_objective=True, **options)
        return run.objective_average[1:] - least

    orders = [list(order) for order in permutations(range(len(A)))]
    for order in orders:
        found = ss.guarantee(A, y, loss, scheme="ig", order=order, **options)
        assert (gaps(found.steps, order) <= found.bound).all()
    found = ss.guarantee(A, y, loss, scheme="so", **options)
    assert found.basis == "proved"
    assert (np.mean([gaps(found.steps, order) for order in orders], axis=0) <= found.bound).all()


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("seed", range(3))
def test_rr_on_average_over_every_sequence_of_orders(loss, ridge, seed):
    A, y, b, least = example(seed, 3, loss, ridge)
    found = ss.guarantee(A, y, loss, epochs=3, batch_size=b, ridge=ridge)
    problem, gaps = Problem.of(A, y, loss, ridge), []
    for sequence in product(permutations(range(3)), repeat=3):
        x, total = np.zeros(2), np.zeros(2)
        for order in sequence:
            problem.epoch(np.array(order), b, found.steps[:1], x)
            total += x
        gaps.append(problem.objective(total / 3) - least)
    assert np.mean(gaps) <= found.bound[-1]


@given(st.integers(0, 999), st.sampled_from(SMOOTH))
def test_a_step_from_each_epochs_order(seed, loss):
    A, y, b, least = example(seed, 6, loss, 0.0)
    options = {"epochs": 12, "batch_size": b, "seed": seed}
    found = ss.guarantee(A, y, loss, per_order=True, **options)
    run = ss.sgd(A, y, loss, found.steps, average_objective=True, **options)
    assert (run.objective_average[1:] - least <= found.bound).all()

    weights = np.full(6, LOSSES[loss].constant)

    def cap(order):
        both = dense_l_hat(A, order, b, weights) * dense_l_tilde(A, order, b, weights)
        return b / (6 * np.sqrt(2 * both))

    assert (found.steps <= ss.sgd(A, y, loss, cap, **options).steps).all()


@pytest.mark.parametrize("b", [1, 2, 3])
def test_a_general_finite_sum(b):
    """f_i(x) = (x − c_i)ᵀ diag(h_i) (x − c_i) / 2."""
    rng = np.random.default_rng(b)
    h, c = rng.uniform(0.1, 3, (4, 3)), rng.standard_normal((4, 3))
    best = (h * c).sum(axis=0) / h.sum(axis=0)
    known = h.max(axis=1), np.linalg.norm(h * (best - c), axis=1), np.linalg.norm(best)
    options = {"epochs": 40, "batch_size": b}

    def excess(x):
        return (h * (x - c) ** 2 - h * (best - c) ** 2).sum() / 8

    def gaps(steps, order):
        return ss.sgd_finite_sum(
            lambda i, x: h[i] * (x - c[i]), excess, 4, np.zeros(3),
            step=steps, scheme="ig", order=order, average_objective=True, **options,
        ).objective_average[1:]  # fmt: skip

    orders = [list(order) for order in permutations(range(4))]
    for order in orders:
        found = ss.guarantee_finite_sum(*known, scheme="ig", order=order, **options)
        assert (gaps(found.steps, order) <= found.bound).all()
    found = ss.guarantee_finite_sum(*known, scheme="so", **options)
    assert found.statement.startswith("Theorem 4")
    assert (np.mean([gaps(found.steps, order) for order in orders], axis=0) <= found.bound).all()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"loss": "logistic"}, "no minimiser"),
        ({"loss": "squared", "scheme": "iid"}, "with replacement"),
        ({"loss": "hinge", "ridge": 1}, "nonsmooth loss with ridge"),
    ],
)
def test_no_theorem_means_no_bound(arguments, reason):
    found = ss.guarantee(np.eye(2), [1, -1], epochs=3, **arguments)
    assert (found.steps, found.bound, found.basis) == (None, None, "none")
    assert reason in found.statement


def test_sampled_constants_give_a_sampled_bound():
    A, y, *_ = example(0, 30, "absolute", 0.0)
    proved, sampled = (ss.guarantee(A, y, "absolute", epochs=5, permutations=k) for k in (None, 50))
    assert sampled.basis == "sampled"
    g_bar = np.sqrt(ss.sample_constants(A, 50).prod(axis=1)).mean()
    distance = np.linalg.norm(ss.reference_optimum(A, y, "absolute").x)
    assert sampled.bound[-1] == pytest.approx(2 * distance * np.sqrt(g_bar / 5), rel=1e-6)
    assert sampled.bound[-1] < proved.bound[-1]


@pytest.mark.parametrize("scale", [1e-120, 1e80])
def test_a_bound_out_of_range_is_refused(scale):
    A, y, *_ = example(0, 30, "squared", 0.0)
    with pytest.raises(ValueError, match="out of float64's range"):
        ss.guarantee(A * scale, y, "squared", epochs=5)
