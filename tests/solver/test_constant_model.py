"""The best constant, and the problem that starts there, against the literal definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import FORMULAS, Literal, example
from pytest import approx
from scipy import sparse

from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.solver.constant_model import best_constant
from shuffled_sgd.solver.plan import Plan
from shuffled_sgd.solver.problem import Problem
from shuffled_sgd.solver.sgd import solve
from shuffled_sgd.solver.sweep import sweep


@pytest.mark.parametrize("loss", LOSSES)
@given(st.integers(0, 999), st.integers(3, 12))
def test_no_other_constant_has_a_lower_loss(loss, seed, n):
    A, y = example(seed, n, loss)
    rng = np.random.default_rng(seed)
    y, weights = y if LOSSES[loss].classification else 5 * y, rng.uniform(0.1, 3, n)
    best = best_constant(Problem.of(A, y, loss, sample_weight=weights))

    def mean_loss(constant):
        return weights @ FORMULAS[loss](np.tile(constant, (n, 1)).squeeze(), y)

    others = best + rng.standard_normal((50, len(best))) * np.geomspace(1e-3, 10, 50)[:, None]
    assert mean_loss(best) <= min(map(mean_loss, others)) + 1e-12


@pytest.mark.parametrize(
    ("loss", "y", "expected"),
    [
        ("hinge", [1, -1], 0),
        ("absolute", [1, 2, 4, 9], 3),
        ("absolute", [0.1] * 3, 0.1),
        ("huber", [5, 5, 5, 5, 1e30], 5.25),
    ],
)
def test_ties_and_outliers(loss, y, expected):
    assert best_constant(Problem.of(np.ones((len(y), 1)), y, loss)) == approx([expected], 1e-12)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_shifted_run_starts_at_the_constant_and_is_drawn_towards_it(loss, storage):
    A, y = example(0, 9, loss)
    literal = Literal(np.c_[A, np.ones(9)], y, loss)
    problem = Problem.of(storage(A), y, loss, 0.5, intercept=True)
    constant = np.array([0.3, -0.5, 0.7])[: problem.outputs]
    x = centre = literal.zero.copy()
    centre[-1] = constant.squeeze()
    for i in [*range(9)] * 2:
        x = x - 0.1 * (literal.gradient(i, x) + 0.5 * (x - centre))
    f = literal.f(x) + 0.25 * np.sum((x - centre) ** 2)

    problem, plan = problem.shifted(constant), Plan.of(9, 2, "ig")
    run = solve(problem, plan, 0.1)
    assert run.x + centre == approx(x)
    assert [run.objective[-1], sweep(problem, plan, np.array([1, 0.1]))[1]] == approx([f, f])
