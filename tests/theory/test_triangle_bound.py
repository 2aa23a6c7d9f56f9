"""The theorem with L△: no run is above its bound, and one is if the cap is too large."""

from dataclasses import replace

import numpy as np
import pytest
from literal import Literal, example
from oracles import dense_l_triangle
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


def test_a_bound_for_any_order_or_with_ridge_does_not_rest_on_the_triangle():
    A, y = example(0, 200, "logistic", d=30)
    y, plan = A[:, 0] > 0, Plan.of(200, 5, "flipflop")
    own, shared = (
        choose_step(Problem.of(A, y, "logistic"), plan, "best-bound", for_any_order=any_order)
        for any_order in (False, True)
    )
    assert own.bound.l_triangle
    assert own.step > 2 * shared.step
    assert (shared.bound.l_triangle, shared.bound.sense) == (None, "for any orders")
    assert ss.loss_bound(A, y, "logistic", epochs=5, scheme="ig", ridge=0.1).l_triangle is None


def test_a_bound_that_is_not_below_the_start_says_so():
    A, y = example(0, 50, "hinge")
    assert ss.loss_bound(A, y, "hinge", epochs=1).statement.startswith("No useful bound")
    assert "useful" not in ss.loss_bound(A, A[:, 0] > 0, "hinge", epochs=500).statement
