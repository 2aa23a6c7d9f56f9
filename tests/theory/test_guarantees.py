"""Each bound against the exact mean over all orders of small problems."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import Literal, all_orders
from oracles import dense_l_hat, dense_l_tilde

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.guarantee import guarantee_for
from shuffled_sgd.theory.problem_constants import ProblemConstants

pytestmark = pytest.mark.filterwarnings("ignore:the run")

SCALAR = [name for name, loss in LOSSES.items() if loss.labels != "multiclass"]
SMOOTH = [name for name in SCALAR if LOSSES[name].smooth]
CASES = [(name, 0.0) for name in SCALAR] + [(name, 0.2) for name in SMOOTH]


def example(seed, n, loss, ridge):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, 2)) * rng.uniform(0.3, 2, (n, 1))
    y = rng.choice([-1.0, 1.0], n) if LOSSES[loss].classification else rng.standard_normal(n)
    if loss == "logistic":  # rows that no direction separates
        A[2] = -(y[0] * A[0] + 2 * y[1] * A[1]) * y[2]
    least = ss.reference_optimum(A, y, loss, ridge=ridge).value
    return A, y, int(rng.integers(n)) + 1, least


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_ig_for_every_order_and_so_on_average(loss, ridge, seed):
    A, y, b, least = example(seed, 4, loss, ridge)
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
    literal, sequences = Literal(A, y, loss, ridge), product(all_orders(3), repeat=3)
    gaps = [literal.at_average(orders, found.steps, b, "epochs") - least for orders in sequences]
    assert np.mean(gaps) <= found.bound[-1]


@given(st.integers(0, 999), st.sampled_from(SMOOTH))
def test_a_step_from_each_epochs_order(seed, loss):
    A, y, b, least = example(seed, 6, loss, 0.0)
    options = {"epochs": 12, "batch_size": b, "seed": seed}
    found = ss.guarantee(A, y, loss, per_order=True, **options)
    assert found.statement.startswith("Our bound")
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


@pytest.mark.parametrize("scheme", ["ig", "so"])
def test_a_long_run_needs_the_noise_term(scheme):
    """At a constant step, a fixed order settles beside the minimiser."""
    A, y, _, least = example(1, 4, "squared", 0.0)
    literal, best = Literal(A, y, "squared"), ss.reference_optimum(A, y, "squared").x
    variance, upper = (literal.gradients(best) ** 2).sum() / 4, ss.upper_bounds(A)
    steps = np.full(1500, 1 / (4 * np.sqrt(2 * upper.l_hat * upper.l_tilde)))
    orders, noise = all_orders(4), formulas.noise_shuffled(4, 1, upper.l_tilde, variance)
    if scheme == "ig":
        duals = np.sum((A @ best - y) ** 2)
        noise = formulas.noise_ordered(4, 1, upper.l_hat, upper.l_tilde, variance, duals)
    ends = [ss.sgd(A, y, "squared", steps, 1500, "ig", order=order).x_average for order in orders]
    gaps = np.array([literal.f(x) - least for x in ends])
    gap = gaps.max() if scheme == "ig" else gaps.mean()
    with_noise, without = (
        formulas.bound_smooth(4, 1, np.linalg.norm(best), steps, each)[-1] for each in (noise, 0)
    )
    assert without < gap <= with_noise


def test_from_the_minimiser_the_bound_is_all_noise():
    centres = np.array([-3.0, 1.0, 2.0])
    found = ss.guarantee_finite_sum(np.ones(3), abs(centres), 0.0, epochs=50, scheme="ig")
    run = ss.sgd_finite_sum(
        lambda i, x: x - centres[i], lambda x: x[0] ** 2 / 2, 3, [0.0],
        step=found.steps, epochs=50, scheme="ig", average_objective=True,
    )  # fmt: skip
    assert 0 < run.objective_average[-1] <= found.bound[-1]


@pytest.mark.parametrize("scheme", ["flipflop", "buffer:3", "blocks:2"])
def test_other_schemes_get_the_bound_of_their_own_orders(scheme):
    A, y, b, least = example(0, 6, "squared", 0.0)
    options = {"epochs": 12, "batch_size": b, "scheme": scheme}
    found = ss.guarantee(A, y, "squared", **options)
    run = ss.sgd(A, y, "squared", found.steps, average_objective=True, **options)
    assert found.statement == "Our bound for any sequence of orders, for this run's orders."
    assert (run.objective_average[1:] - least <= found.bound).all()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"loss": "logistic"}, "no minimiser"),
        ({"loss": "squared", "scheme": "iid"}, "with replacement"),
        ({"loss": "squared", "scheme": "balanced"}, "known in advance"),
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


def test_the_error_of_an_inexact_minimiser_is_part_of_the_bound():
    A, y, _, least = example(0, 6, "squared", 0.0)
    problem, exact = Problem.of(A, y, "squared"), ss.reference_optimum(A, y, "squared")
    x = exact.x / 1000
    inexact = replace(exact, x=x, error=Literal(A, y, "squared").f(x) - least)
    found = guarantee_for(ProblemConstants(problem), inexact, Plan.of(6, 5, "ig"))
    run = ss.sgd(A, y, "squared", found.steps, 5, "ig", average_objective=True)
    assert inexact.error / 2 < run.objective_average[-1] - least <= found.bound[-1]
