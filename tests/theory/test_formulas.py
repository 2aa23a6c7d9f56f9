"""Each formula against values worked by hand, and the variance term against its enumeration."""

from itertools import permutations
from math import inf, sqrt
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import shuffled_sgd as ss
from shuffled_sgd.constants.certificate import ConstantPair
from shuffled_sgd.definitions.step_rules import STEP_RULES
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.theory import formulas
from shuffled_sgd.theory.point import TermsAtPoint

# f = ((x − 3)² + (2x − 1)²)/4 has x* = 1, y* = (−2, 1), σ² = 4, Σ y*² = 5 and L_max = 4.
A, T = np.array([[1.0], [2.0]]), np.array([3.0, 1.0])
RISING = (9 + sqrt(65)) / 8  # M = [[1, 2], [2, 8]], over n² = 4


def test_steps():
    plan = SimpleNamespace(n=10, b=2)
    constants = SimpleNamespace(
        l_max=4,
        for_every_order=lambda b: ConstantPair(2, 4),
        for_orders_of=lambda plan: ConstantPair(1, 2),
        sample_means=lambda plan: ConstantPair(1, 4),
        triangle_for=lambda plan: 0.5,
        triangle_for_every_order=lambda b: 1,
    )
    by_hand = {"prior": 0.0353553391, "guaranteed": 0.05, "cap": 0.1, "inverse_l_max": 0.25}
    by_hand |= {"sampled": 0.0707106781, "paper": 0.1, "triangle": 0.2828427125}
    by_hand |= {"triangle-guaranteed": 0.1414213562}
    steps = {name: STEP_RULES[name].step(constants, plan) for name in by_hand}
    assert steps == approx(by_hand)
    assert formulas.step_balanced(10, 2, 4, 0.04, 5) == approx(2)
    assert formulas.step_balanced(10, 2, 4, 0, 5) == inf
    assert formulas.step_nonsmooth(10, 2, 3, 9, 4) == approx(0.05)


def test_bounds():
    assert formulas.variance_factor(12, 3) == approx(9 * 15 / (6 * 9 * 11))
    assert formulas.variance_factor(5, 2) == approx((3 * 2 + 1 * 4) / 40)
    assert formulas.variance_factor(1, 1) == 0
    assert formulas.noise_shuffled(5, 2, 3, 8) == approx(6)
    assert formulas.noise_ordered(10, 2, 3, 8, 1, 2) == approx(2 * 60)
    assert formulas.noise_ordered(10, 2, 3, 8, 1, 3) == approx(2 * 64)
    assert formulas.noise_ordered(10, 3, 3, 9, 1, 9) == approx(81)
    eta = np.array([1.0, 2.0])
    assert formulas.bound_smooth(4, 2, 2, eta, 3) == approx([4, 28 / 3])
    assert formulas.bound_nonsmooth(4, 2, 2, eta, 3) == approx([13, 61 / 3])


@pytest.mark.parametrize(("n", "b"), [(n, b) for n in (2, 5, 6) for b in range(1, n + 1)])
def test_the_variance_term_is_its_mean_over_all_orders(n, b):
    rng = np.random.default_rng(n)
    problem = Problem.of(
        X := rng.standard_normal((n, 3)), t := rng.standard_normal(n), "squared", 0.3
    )
    x = np.linalg.solve(X.T @ X / n + 0.3 * np.eye(3), X.T @ t / n)
    gradients = (X @ x - t)[:, None] * X + 0.3 * x
    totals = [
        sum((gradients[list(order[first:])].sum(axis=0) ** 2).sum() for first in range(0, n, b))
        for order in permutations(range(n))
    ]
    ours = TermsAtPoint(problem, x).variance * formulas.variance_factor(n, b)
    assert ours == approx(np.mean(totals) / (n * b), abs=1e-12)


def test_theorems_2_and_6_from_the_data():
    cap = 1 / (2 * sqrt(8 * RISING))
    for scheme, noise in (("rr", 4 * 4 * 0.5), ("ig", 4 * min(2 * RISING * 5, 4))):
        for epochs in (2, 1000):
            eta = min(cap, (1 / (4 * epochs * noise)) ** (1 / 3))
            found = ss.guarantee(A, T, "squared", epochs=epochs, scheme=scheme)
            assert found.steps == approx(np.full(epochs, eta), rel=2e-3)
            assert found.bound[-1] == approx(1 / (4 * epochs * eta) + eta**2 * noise, rel=2e-3)


def test_theorem_3_from_the_data():
    g_bar = sqrt(4 * RISING)  # x* = 1/2
    found = ss.guarantee(A, T, "absolute", epochs=9, scheme="ig")
    assert found.steps[0] == approx(0.5 / (4 * sqrt(9 * g_bar)), rel=1e-5)
    assert found.bound[-1] == approx(2 * 0.5 * sqrt(g_bar / 9), rel=1e-5)


def test_table_1():
    fast, slow = 2 * sqrt(4 * RISING) / 0.25, sqrt(8) * 2 / 0.125
    assert ss.complexities(A, T, "squared", 0.25) == approx(
        {
            "prior": 8 / 0.25 + slow,
            "theorem1": fast + slow,
            "theorem2": fast + slow,
            "theorem6": fast + min(sqrt(2 * RISING * 4 * 5), 2 * 2) / 0.125,
            "gradient_descent": 5 / 0.25,
        },
        rel=2e-3,
    )
    expected = {"theorem3": 2 * sqrt(4 * RISING) * 0.25 / 0.25**2}
    assert ss.complexities(A, T, "absolute", 0.25) == approx(expected, rel=2e-3)


def test_theorem_1_sees_only_the_norms_of_the_rows():
    counts = ss.complexities(np.eye(50), np.ones(50), "squared", 1.0)
    assert counts["theorem1"] == approx(
        50 * sqrt(ss.estimate_l_hat(np.ones((50, 1)))) * 50, rel=2e-3
    )
    assert counts["theorem2"] == approx(50 * sqrt(1 / 50) * 50, rel=2e-3)
