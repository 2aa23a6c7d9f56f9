"""The proved gap, against its formula, against exact optima, and at the edges of float64."""

import tracemalloc
from decimal import Decimal
from fractions import Fraction

import exact
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from literal import FORMULAS, Literal, example
from pytest import approx
from scipy import optimize, sparse
from scipy.special import xlogy

import shuffled_sgd as ss
from shuffled_sgd.definitions.losses import LOSSES
from shuffled_sgd.errors import InputError
from shuffled_sgd.orders import permutation
from shuffled_sgd.solver import dual_bound
from shuffled_sgd.solver.problem import Problem

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# ℓ*(y) with p = −ty, and whether y is in its domain.
CONJUGATES = {
    "squared": lambda y, t, p: (y**2 / 2 + t * y, True),
    "huber": lambda y, t, p: (y**2 / 2 + t * y, abs(y) <= 1),
    "absolute": lambda y, t, p: (t * y, abs(y) <= 1),
    "logistic": lambda y, t, p: (xlogy(p, p) + xlogy(1 - p, 1 - p), (p >= 0) & (p <= 1)),
    "hinge": lambda y, t, p: (-p, (p >= 0) & (p <= 1)),
    "squared_hinge": lambda y, t, p: (-p + p**2 / 4, p >= 0),
}


def conjugates(loss, y, t):
    if loss == "softmax":
        q = y + np.eye(y.shape[1])[t.astype(int)]
        assert (q >= 0).all() and q.sum(axis=1) == approx(1, abs=1e-14)
        return xlogy(q, q).sum(axis=1)
    values, inside = CONJUGATES[loss](y, t, -t * y)
    assert np.all(inside)
    return values


def bound_of(dual, A, t, loss, ridge, radius):
    c, w = -conjugates(loss, dual, t).mean(), np.linalg.norm(A.T @ dual) / len(t)
    return c - (w**2 / (2 * ridge) if ridge else radius * w)


def derivatives_at(x, A, t, loss):
    z = A @ x
    found = [LOSSES[loss].derivative(z[i], t[i]) for i in range(len(t))]
    return z if loss == "softmax" else np.array(found)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_conjugate_is_the_largest_gap_between_a_line_and_the_loss(loss):
    A, t = example(0, 12, loss)
    x = 2 * np.random.default_rng(0).standard_normal(Literal(A, t, loss).zero.shape)
    z, y = A @ x, derivatives_at(x, A, t, loss)
    touching = (y * z).reshape(12, -1).sum(axis=1) - FORMULAS[loss](z, t)
    assert list(map(LOSSES[loss].conjugate, y, t)) == approx(touching, abs=1e-12)
    assert conjugates(loss, y, t) == approx(touching, abs=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
def test_any_vector_is_moved_into_the_domain_and_a_dual_stays(loss):
    A, t = example(1, 30, loss)
    x = np.random.default_rng(1).standard_normal(Literal(A, t, loss).zero.shape)

    def nearest(y):
        found = list(map(LOSSES[loss].nearest_dual, y := y.copy(), t))
        return y if loss == "softmax" else np.array(found)

    conjugates(loss, nearest(3 * A @ x), t)
    assert nearest(y := derivatives_at(x, A, t, loss)) == approx(y, abs=1e-14)


@pytest.mark.parametrize("ridge", [0, 0.1])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_bound_is_that_of_the_duals_and_leaves_the_run_alone(loss, storage, ridge):
    A, t = example(2, 40, loss)
    options = {"ridge": ridge, "batch_size": 3, "average": "steps"}
    run = ss.sgd(storage(A), t, loss, 0.05, 30, certify=True, **options)
    assert run.radius == (np.inf if ridge else approx(2 * np.linalg.norm(run.x_average)))
    formula = bound_of(run.dual, A, t, loss, ridge, run.radius)
    assert formula - 1e-11 < run.lower_bound < formula - 1e-15
    assert run.gap == approx(Literal(A, t, loss, ridge).f(run.x_average) - formula, abs=1e-11)
    assert run.gap < 0.05 * run.lower_bound
    at_model = derivatives_at(run.x_average, A, t, loss)
    assert formula >= bound_of(at_model, A, t, loss, ridge, run.radius) - 1e-14

    plain = ss.sgd(storage(A), t, loss, 0.05, 30, **options)
    assert (plain.x_average == run.x_average).all() and (plain.objective == run.objective).all()
    assert (plain.gap, plain.lower_bound, plain.radius, plain.dual) == (None,) * 4


@pytest.mark.parametrize("loss", LOSSES)
def test_duals_outside_their_domain_are_moved_before_they_count(loss):
    A, t = example(7, 30, loss)
    problem, weights = Problem.of(A, t, loss, sample_weight=np.arange(30.0)), np.arange(30.0)
    bound = dual_bound.DualBound(problem)
    bound.mean[:] = 50 * np.random.default_rng(0).standard_normal(bound.mean.shape)
    bound.measure(problem.packed_zeros())
    assert not bound.mean[0].any()
    conjugates(loss, (bound.mean[1:] / weights[1:, None]).squeeze(), t[1:])


def late_duals(A, t, steps):
    """Of squared loss without ridge, by RR with seed 0."""
    orders = [permutation(len(t), 0, k) for k in range(len(steps))]
    visited = Literal(A, t, "squared").run(orders, steps, 1)[1].reshape(len(steps), len(t), -1)
    pairs = zip(visited, orders, strict=True)
    duals = [((A[order] * xs).sum(axis=1) - t[order])[np.argsort(order)] for xs, order in pairs]
    return np.average(duals, axis=0, weights=np.arange(1, len(steps) + 1) ** 2 * steps)


def test_the_duals_are_the_late_average_of_the_runs_own():
    A, t = example(3, 300, "squared", d=5)
    steps = np.linspace(0.02, 0.01, 12)
    run = ss.sgd(A, t + A[:, 0], "squared", steps, 12, certify=True)
    assert run.dual == approx(late_duals(A, t + A[:, 0], steps))


def test_coordinate_ascent_tightens_the_bound(monkeypatch):
    A, t = example(4, 300, "hinge", d=5)
    tightened = ss.sgd(A, t, "hinge", "auto", 10, ridge=1 / 300)
    monkeypatch.setattr(dual_bound, "ascend", lambda **_: None)
    assert tightened.gap < 0.8 * ss.sgd(A, t, "hinge", "auto", 10, ridge=1 / 300).gap


def exact_infimum(A, t, loss, ridge):
    """With ridge, a nonsmooth loss of one column has its minimum at a kink or between two."""
    if LOSSES[loss].smooth:
        return exact.infimum(A, t, loss, ridge)
    a, t, ridge = exact.exactly(A[:, 0], loss), exact.exactly(t, loss), Fraction(ridge)
    signs = np.array(np.meshgrid(*[[-1, 0, 1]] * len(t))).reshape(len(t), -1).T.astype(object)
    points = [*(t[a != 0] / a[a != 0]), *(signs @ a / (len(t) * ridge))]
    return min(sum(map(exact.LOSSES[loss], a * x, t)) / len(t) + ridge * x * x / 2 for x in points)


def assert_true(run, A, t, loss, ridge):
    """In exact arithmetic, and with no tolerance."""
    number = Decimal if loss == "logistic" else Fraction
    assert np.isfinite([run.gap, run.lower_bound]).all() and run.lower_bound >= 0
    least = exact_infimum(A, t, loss, ridge)
    assert number(run.lower_bound) <= least
    assert exact.objective(A, t, loss, ridge, run.x_average) - least <= number(run.gap)


@settings(max_examples=250)
@given(
    st.sampled_from(list(exact.LOSSES)),
    st.integers(0, 10**6),
    st.sampled_from(["plain", "zero row", "outlying row", "outlying label", "far start"]),
    st.sampled_from(["auto", 1e-6, 0.1, 1.0, 30.0, 1e9]),
    st.sampled_from(["rr", "ig", "iid", "balanced"]),
    st.sampled_from([1, 2, 4]),
    st.sampled_from([1, 3, 300]),
    st.sampled_from([1e-9, 0.1, 100.0]),
    st.sampled_from([1e-30, 1.0, 1e30]),
    st.sampled_from([1e-30, 1.0, 1e30]),
)
def test_the_bound_is_never_false(loss, seed, fault, step, scheme, b, epochs, ridge, unit, y_unit):
    A, t = example(seed, 4, loss, d=2 if LOSSES[loss].smooth else 1)
    A[0] *= {"zero row": 0, "outlying row": 1e6}.get(fault, 1)
    if not LOSSES[loss].classification:
        t = t * y_unit * [1e8 if fault == "outlying label" else 1, 1, 1, 1]
    A, ridge = A * unit, ridge * unit**2
    start = np.full(A.shape[1], 1e4 / unit) if fault == "far start" else None
    step = step if step == "auto" else step / unit**2
    run = ss.sgd(A, t, loss, step, epochs, scheme, b, seed, ridge=ridge, x0=start, certify=True)
    assert_true(run, A, t, loss, ridge)


@pytest.mark.parametrize("loss", ["squared", "logistic", "huber", "squared_hinge"])
def test_rounding_is_charged_where_nothing_else_is_left_of_the_gap(loss):
    for seed in range(10):
        A, t = example(seed, 4, loss)
        end = ss.sgd(A, t, loss, 0.05, 1500, batch_size=4, ridge=0.5).x
        run = ss.sgd(A, t, loss, 0.05, 1, batch_size=4, ridge=0.5, x0=end, certify=True)
        assert run.gap < 1e-11
        assert_true(run, A, t, loss, 0.5)


def test_the_rounding_of_predictions_is_charged():
    """Weights of ±1e12 cancel in each prediction, which keeps only four digits."""
    for seed in range(10):
        a, t = example(seed, 4, "squared", d=1)
        A, start = np.c_[a, a], [1e12 + 0.3, -1e12]
        run = ss.sgd(A, t, "squared", 1e-30, 1, x0=start, certify=True)
        loss = exact.objective(A, t, "squared", 0.0, run.x_average)
        assert loss <= Fraction(run.gap) + Fraction(run.lower_bound)


def test_the_rounding_of_the_duals_sum_is_charged():
    """1e16 + 1 − 1e16 rounds to 0, so the duals ±1 seem to balance."""
    a, t, ridge = np.array([1e16, 1, 1e16]), np.array([1.0, 1, -1]), 1e-18
    run = ss.sgd(a[:, None], t, "absolute", 1e-300, 1, "ig", ridge=ridge, certify=True)
    a, t, y = (exact.exactly(each, "absolute") for each in (a, t, run.dual))
    assert Fraction(run.lower_bound) <= -(t @ y) / 3 - (a @ y / 3) ** 2 / (2 * Fraction(ridge))


@pytest.mark.parametrize("step", ["auto", 1e-4, 0.3, 1e5])
@pytest.mark.parametrize("scheme", ["rr", "iid"])
@pytest.mark.parametrize("ridge", [0, 1e-3, 1])
def test_the_bound_of_softmax_is_below_a_solvers_minimum(step, scheme, ridge):
    A, t = example(5, 9, "softmax")
    A[0] = 0
    run = ss.sgd(A, t, "softmax", step, 40, scheme, ridge=ridge, certify=True)
    assert run.lower_bound <= bound_of(run.dual, A, t, "softmax", ridge, run.radius)
    ball = [] if ridge else [{"type": "ineq", "fun": lambda x: run.radius**2 - x @ x}]
    f = Literal(A, t, "softmax", ridge).f
    found = optimize.minimize(
        lambda x: f(x.reshape(2, 3)), np.zeros(6), constraints=ball, tol=1e-14
    )
    assert run.lower_bound <= found.fun + 1e-9


def test_without_ridge_the_bound_holds_only_within_its_radius():
    A, t = np.array([[1.0], [-2.0]]), np.array([1.0, -1.0])  # inf f = 0
    run = ss.sgd(A, t, "logistic", 1e-3, 1, certify=True)
    assert 0.69 < run.lower_bound <= Literal(A, t, "logistic").f(np.array([run.radius]))


def test_a_diverged_run_still_has_a_proof():
    A, t = example(6, 4, "squared")
    run = ss.sgd(A, t, "squared", 1e200, 5, ridge=1.0, certify=True)
    assert run.status == "diverged" and run.lower_bound > 0
    assert_true(run, A, t, "squared", 1.0)


def test_weights_whose_length_overflows_prove_nothing():
    run = ss.sgd([[1.0], [-1.0]], [1, -1], "hinge", 1e200, 2, certify=True)
    assert (run.status, run.lower_bound, run.gap) == ("finished", 0, np.inf)


def test_a_proof_takes_two_duals_for_each_row_and_class():
    n, classes = 20_000, 40
    A, t = np.random.default_rng(0).standard_normal((n, 2)), np.arange(n) % classes

    def peak(step):
        tracemalloc.start()
        ss.sgd(A, t, "softmax", step, 2, ridge=0.1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    ss.sgd(A[:80], t[:80], "softmax", "auto", 2, ridge=0.1)  # compiles
    assert peak(0.1) < 0.5 * 8 * n * classes
    assert peak("auto") < 2.5 * 8 * n * classes


def test_too_many_duals_are_refused(monkeypatch):
    monkeypatch.setattr(dual_bound, "MAX_DUALS", 17)
    A, t = example(0, 6, "softmax")
    ss.sgd(A, t, "softmax", 0.1, 1)
    with pytest.raises(InputError, match="at most 17, not 18"):
        ss.sgd(A, t, "softmax", 0.1, 1, certify=True)
