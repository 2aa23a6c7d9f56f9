"""The theorem with L△: no run is above its bound, and one is if the cap is too large."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from literal import SMOOTH, Literal, all_orders, example, tail_sums
from oracles import dense_l_tilde, dense_l_triangle
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import theorems
from shuffled_sgd.theory.loss_bound import lowest_bound
from shuffled_sgd.theory.point import TermsAtPoint
from shuffled_sgd.theory.problem_constants import ProblemConstants
from shuffled_sgd.theory.step_choice import choose_step


def random_case(seed, loss):
    """Weighted rows, often nearly parallel, in a random or a sorted order, at any batch size."""
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 12)
    A, y = example(seed, n, loss)
    A, weights = A + rng.choice([0, 5]), rng.uniform(0.2, 2, n)
    scheme, order = [("ig", np.argsort(y)), ("flipflop", None), ("buffer:3", None)][seed % 3]
    plan = Plan.of(n, rng.choice([1, 4, 20]), scheme, rng.integers(1, n + 1), seed, order)
    constants = ProblemConstants(Problem.of(A, y, loss, sample_weight=weights))
    return constants, plan, Literal(A, y, loss, weights=weights)


def runs_above_the_bound(loss):
    """At the cap, against the start and against the comparator with the lowest bound."""
    for seed in range(25):
        constants, plan, literal = random_case(seed, loss)
        _, theorem = theorems.theorems_for(constants, plan)
        step = theorem.cap if LOSSES[loss].smooth else theorem.initial_guess / (1 + seed)
        reached = literal.at_average(list(plan.orders()), step, plan.b, "epochs")
        if not reached <= lowest_bound(constants, plan, step, theorems=[theorem]).bound:
            yield seed


@pytest.mark.parametrize("loss", LOSSES)
def test_no_run_is_above_its_bound(loss):
    assert list(runs_above_the_bound(loss)) == []


@pytest.mark.parametrize(("loss", "factor"), [("squared", 4), ("logistic", 4), ("softmax", 8)])
def test_a_cap_that_is_too_large_is_found_out(monkeypatch, loss, factor):
    cap = theorems.step_cap
    monkeypatch.setattr(theorems, "step_cap", lambda *arguments: factor * cap(*arguments))
    assert next(runs_above_the_bound(loss), None) is not None


@pytest.mark.parametrize("loss", LOSSES)
def test_the_cap_is_the_worst_orders_and_nothing_is_worse_than_in_the_paper(loss):
    for seed in range(10):
        constants, plan, literal = random_case(seed, loss)
        papers, ours = theorems.theorems_for(constants, plan)
        u = np.random.default_rng(seed).standard_normal(literal.zero.shape)
        at, step = TermsAtPoint(constants.problem, u), papers.initial_guess
        if LOSSES[loss].smooth:
            L = LOSSES[loss].constant * literal.weights
            largest = max(dense_l_triangle(literal.A, order, plan.b, L) for order in plan.orders())
            assert ours.cap == approx(plan.b / (np.sqrt(2) * plan.n * largest), rel=2e-6)
        assert ours.cap >= papers.cap * (1 - 1e-12)
        assert ours.bound_at(at)(step) <= papers.bound_at(at)(step) * (1 + 1e-12)


@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_the_step_rule_is_proved_only_for_orders_known_in_advance(ridge):
    A, y = example(0, 9, "logistic")
    problem, plan = Problem.of(A, y, "logistic", ridge), Plan.of(9, 6, "flipflop", 2)
    B = np.sqrt((A**2).sum(axis=1, keepdims=True) / 4 + ridge) if ridge else A / 2
    random = replace(plan, scheme=Plan.of(9, 1).scheme, epochs=100)
    own, drawn = ([dense_l_triangle(B, o, 2) for o in p.orders()] for p in (plan, random))
    for chosen, basis, constant in (
        (choose_step(problem, plan, "triangle"), "proved", max(own)),
        (choose_step(problem, plan, "triangle", for_any_order=True), "sampled", np.mean(drawn)),
        (choose_step(problem, random, "triangle"), "sampled", np.mean(drawn)),
    ):
        assert (chosen.basis, chosen.step) == (basis, approx(2 / (np.sqrt(2) * 9 * constant), 2e-6))


def test_a_bound_for_any_order_takes_the_certificate():
    A, y = example(0, 200, "logistic", d=30)
    y, plan = A[:, 0] > 0, Plan.of(200, 5, "flipflop")
    own, shared = (
        choose_step(Problem.of(A, y, "logistic"), plan, "best-bound", for_any_order=any_order).bound
        for any_order in (False, True)
    )
    assert own.l_triangle < shared.l_triangle == ss.upper_bounds(A, weights=0.25).l_triangle
    assert (own.sense, shared.sense) == ("for this run's orders", "for any orders")


CASES = [(name, 0.0) for name in LOSSES] + [(name, 0.05) for name in SMOOTH]


def at_the_cap_for_every_order(seed, loss, ridge, scheme, epochs):
    """Four nearly parallel rows, the bound of the triangle theorem alone, and its step."""
    A, y = example(seed, 4, loss)
    A, b = A + 3, 1 + seed % 2
    constants = ProblemConstants(Problem.of(A, y, loss, ridge))
    plan = Plan.of(4, epochs, scheme, b)
    *_, theorem = theorems.theorems_for(constants, plan)
    assert theorem.l_triangle
    step = theorem.cap if LOSSES[loss].smooth else theorem.initial_guess / 5
    found = lowest_bound(constants, plan, step, theorems=[theorem])
    return Literal(A, y, loss, ridge), b, found


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_the_exact_expectation_is_below_the_bound(loss, ridge, seed):
    orders = all_orders(4)
    for scheme, sequences in (
        ("rr", list(product(orders, repeat=2))),
        ("so", [[order] * 25 for order in orders]),
    ):
        epochs = len(sequences[0])
        literal, b, found = at_the_cap_for_every_order(seed, loss, ridge, scheme, epochs)
        ends = [literal.at_average(each, found.step, b, "epochs") for each in sequences]
        assert np.mean(ends) <= found.bound


@pytest.mark.parametrize(("loss", "ridge"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_orders_chosen_to_harm_the_run_stay_below_the_bound(loss, ridge, seed):
    literal, b, found = at_the_cap_for_every_order(seed, loss, ridge, "balanced", epochs=15)
    ends = [literal.zero]
    for _ in range(15):
        each = [literal.run([order], found.step, b, ends[-1])[0][0] for order in all_orders(4)]
        ends.append(max(each, key=literal.f))
    assert literal.f(np.mean(ends[1:], axis=0)) <= found.bound


@pytest.mark.parametrize(("b", "u"), [(1, [0.3, -0.2]), (2, [3.0, 2.0])])
@pytest.mark.parametrize(
    ("scheme", "ridge"), [("so", 0.0), ("so", 0.05), ("ig", 0.05), ("balanced", 0.0)]
)
def test_each_term_of_the_bound_above_the_papers_cap(scheme, ridge, b, u):
    n, epochs = 6, 3
    A, y = example(0, n, "squared")
    A, u = A + 3, np.array(u)
    literal = Literal(A, y, "squared", ridge)
    B = np.sqrt((A**2).sum(axis=1, keepdims=True) + ridge) if ridge else A
    upper, gradients = ss.upper_bounds(B, b), literal.gradients(u)
    if scheme == "ig":
        l_triangle, l_tilde = dense_l_triangle(B, b=b), dense_l_tilde(B, b=b)
        tails = tail_sums(gradients, np.arange(n), b)
    else:
        l_triangle, l_tilde = upper.l_triangle, upper.l_tilde
        tails = np.mean([tail_sums(gradients, order, b) for order in all_orders(n)])
    if scheme == "balanced":
        left, mean = np.arange(n, 0, -b), gradients.mean(axis=0)
        spread = np.sqrt(np.sum((gradients - mean) ** 2) / n * left * (n - left))
        tails = np.sum((left * np.linalg.norm(mean) + spread) ** 2)
    squared_image = b * l_tilde * tails  # at least ‖Uy‖²
    if not ridge:
        squared_image = min(squared_image, (n * l_triangle) ** 2 * np.sum((A @ u - y) ** 2))

    step = 0.9999 * b / (np.sqrt(2) * n * l_triangle)
    options = {"epochs": epochs, "scheme": scheme, "batch_size": b, "ridge": ridge, "comparator": u}
    found = ss.loss_bound(A, y, "squared", step=step, **options)
    expected = literal.f(u) + b * (u @ u) / (2 * step * n * epochs)
    expected += step**2 * squared_image / (n * b**2)
    assert [found.bound, found.l_triangle] == approx([expected, l_triangle], rel=2e-6)
    assert ss.loss_bound(A, y, "squared", step=1.001 * step, **options).bound is None


def test_a_bound_that_is_not_below_the_start_says_so():
    A, y = example(0, 50, "hinge")
    assert ss.loss_bound(A, y, "hinge", epochs=1).statement.startswith("No useful bound")
    assert "useful" not in ss.loss_bound(A, A[:, 0] > 0, "hinge", epochs=500).statement
